package dev.flintwheel.local;

import static org.apache.livy.rsc.driver.StatementState.Available;
import static org.apache.livy.rsc.driver.StatementState.Cancelled;
import static org.apache.livy.rsc.driver.StatementState.Cancelling;
import static org.apache.livy.rsc.driver.StatementState.Running;
import static org.apache.livy.rsc.driver.StatementState.Waiting;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.livy.rsc.RSCConf;
import org.apache.livy.rsc.driver.SparkEntries;
import org.apache.livy.rsc.driver.Statement;

/** Runs a session's statements one at a time, in order, and remembers the latest of them. */
final class StatementQueue {
  // Jars that Livy adds to a session go to the class loader of the driver's main thread.
  private final ClassLoader classLoader = Thread.currentThread().getContextClassLoader();
  private final ScheduledExecutorService runner = singleThread("statements");
  private final ScheduledExecutorService canceller = singleThread("statement-cancels");
  private final TreeMap<Integer, Statement> retained = new TreeMap<>();
  private final SparkEntries spark;
  private final RSCConf conf;
  private final Consumer<String> announce;
  // Null if Python did not start. As in Livy, the session then lives, and its statements fail.
  private final PythonShell shell;
  private int nextId;
  private int unfinished;
  private volatile boolean shellDied;

  StatementQueue(SparkEntries spark, RSCConf conf, Consumer<String> announce) throws Exception {
    this.spark = spark;
    this.conf = conf;
    this.announce = announce;
    // The gateway's threads inherit being daemons from the thread that starts them.
    this.shell = runner.submit(this::startShell).get();
  }

  private PythonShell startShell() {
    try {
      return new PythonShell(spark);
    } catch (IOException error) {
      error.printStackTrace();
      return null;
    }
  }

  synchronized int submit(String code) {
    Statement statement = new Statement(nextId++, code, Waiting, null);
    retained.put(statement.id, statement);
    if (retained.size() > conf.getInt(RSCConf.Entry.RETAINED_STATEMENTS)) retained.pollFirstEntry();
    if (unfinished++ == 0 && !shellDied) announce.accept("busy");
    runner.execute(() -> run(statement));
    return statement.id;
  }

  synchronized Statement[] list(int from, int size) {
    return retained.tailMap(from).values().stream()
        .takeWhile(statement -> statement.id - from < size)
        .toArray(Statement[]::new);
  }

  /** Stops the statement's Spark jobs. As in Livy, its Python code is not interrupted. */
  synchronized void cancel(int id) {
    Statement statement = retained.get(id);
    if (statement == null || statement.compareAndTransit(Waiting, Cancelled)) return;
    if (statement.compareAndTransit(Running, Cancelling)) {
      long timeoutMs = conf.getTimeAsMs(RSCConf.Entry.JOB_CANCEL_TIMEOUT);
      canceller.execute(() -> cancelJobs(statement));
      canceller.schedule(
          () -> statement.compareAndTransit(Cancelling, Cancelled),
          timeoutMs,
          TimeUnit.MILLISECONDS);
    }
  }

  void close() {
    runner.shutdownNow();
    canceller.shutdownNow();
    if (shell != null) shell.close();
  }

  /** Repeats, since the statement may start further jobs. */
  private void cancelJobs(Statement statement) {
    if (statement.state.get() != Cancelling) return;
    spark.sc().cancelJobGroup(statement.id.toString());
    long intervalMs = conf.getTimeAsMs(RSCConf.Entry.JOB_CANCEL_TRIGGER_INTERVAL);
    canceller.schedule(() -> cancelJobs(statement), intervalMs, TimeUnit.MILLISECONDS);
  }

  private void run(Statement statement) {
    if (statement.compareAndTransit(Waiting, Running)) {
      statement.started = System.currentTimeMillis();
      statement.output = execute(statement).put("execution_count", statement.id).toString();
    }
    finish(statement);
  }

  private synchronized void finish(Statement statement) {
    statement.completed = System.currentTimeMillis();
    statement.progress = 1;
    statement.compareAndTransit(Running, Available);
    statement.compareAndTransit(Cancelling, Cancelled);
    if (shellDied) announce.accept("error");
    else if (--unfinished == 0) announce.accept("idle");
  }

  private ObjectNode execute(Statement statement) {
    if (shell == null) return failure("InterpreterError", "Fail to start interpreter");
    try {
      return shell.execute(statement.id, statement.code);
    } catch (IOException error) {
      shellDied = true;
      return failure("Error", "Interpreter died:\n" + error.getMessage());
    }
  }

  private static ObjectNode failure(String name, String message) {
    ObjectNode output = JsonNodeFactory.instance.objectNode();
    output.put("status", "error").put("ename", name).put("evalue", message).putArray("traceback");
    return output;
  }

  private ScheduledExecutorService singleThread(String name) {
    return Executors.newSingleThreadScheduledExecutor(
        task -> {
          Thread thread = new Thread(task, name);
          thread.setDaemon(true);
          thread.setContextClassLoader(classLoader);
          return thread;
        });
  }
}
