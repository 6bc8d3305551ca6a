package flintwheel.kit.write;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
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

  private Statement(long id) {
    this.id = id;
  }

  /** Null outside any. */
  static Statement current() {
    return namedBy("spark.sql.execution.id");
  }

  /** From Spark 3.4 on, a CREATE TABLE AS runs its write as a statement within itself. */
  static Statement outermost() {
    Statement root = namedBy("spark.sql.execution.root.id");
    return root == null ? current() : root;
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
    return HELD.entrySet().stream().anyMatch(held -> held.getValue().id == id && held.getKey().hasTurnAmong(writers));
  }

  private boolean hasEnded() {
    return SQLExecution.getQueryExecution(id) == null;
  }

  private static Statement namedBy(String property) {
    String id = SparkSession.active().sparkContext().getLocalProperty(property);
    return id == null ? null : new Statement(Long.parseLong(id));
  }
}
