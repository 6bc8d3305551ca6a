package flintwheel.kit.write;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.spark.SparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;

/** A SQL statement or DataFrame action that this thread is running. */
final class Statement {
  private static final long WATCH_MS = 20;
  private static final Map<Claim, Statement> HELD = new ConcurrentHashMap<>();

  static {
    // Spark's listeners may miss an end, when their queue is full.
    Background.every(WATCH_MS, TimeUnit.MILLISECONDS, () -> HELD.forEach((claim, statement) -> {
      if (statement.hasEnded() && HELD.remove(claim) != null) claim.close();
    }));
  }

  private final long id;
  private final long outermostId;

  private Statement(long id, long outermostId) {
    this.id = id;
    this.outermostId = outermostId;
  }

  /** Null outside any. */
  static Statement current() {
    SparkContext context = SparkSession.active().sparkContext();
    String id = context.getLocalProperty("spark.sql.execution.id");
    String outermostId = context.getLocalProperty("spark.sql.execution.root.id");
    if (id == null) return null;
    return new Statement(Long.parseLong(id), Long.parseLong(outermostId == null ? id : outermostId));
  }

  /** From Spark 3.4 on, a command that creates a table runs its write as a statement within itself. */
  Statement outermost() {
    return new Statement(outermostId, outermostId);
  }

  static InsertIntoHadoopFsRelationCommand currentInsert() {
    Statement current = current();
    Object plan = current == null ? null : current.plan();
    return plan instanceof InsertIntoHadoopFsRelationCommand ? (InsertIntoHadoopFsRelationCommand) plan : null;
  }

  /** As it is being carried out; null once it has ended. */
  Object plan() {
    QueryExecution execution = SQLExecution.getQueryExecution(id);
    return execution == null ? null : execution.optimizedPlan();
  }

  void holdToTheEnd(Claim claim) {
    HELD.put(claim, this);
  }

  /** A statement must not wait for itself. */
  boolean hasTurnAmong(Writers writers) {
    return HELD.entrySet().stream().anyMatch(held -> contains(held.getValue()) && held.getKey().hasTurnAmong(writers));
  }

  private boolean contains(Statement other) {
    return other.id == id || other.outermostId == id;
  }

  private boolean hasEnded() {
    return SQLExecution.getQueryExecution(id) == null;
  }
}
