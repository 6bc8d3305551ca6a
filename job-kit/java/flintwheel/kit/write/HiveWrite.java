package flintwheel.kit.write;

import java.io.IOException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * A write through a Hive SerDe, which Spark stages by itself and then has Hive load. Only the turn for that
 * load is added, and a mark by which the next writer knows whose folder it is.
 */
final class HiveWrite {
  static final String STAGING_PREFIX = ".hive-staging";

  private final Statement statement = Statement.current();
  private final Writers writers;
  private final Claim claim;

  HiveWrite(FileSystem fileSystem, Path output) throws IOException, InterruptedException {
    Path staging = output.getParent();
    Path table = staging.getParent();
    writers = Writers.of(fileSystem, table);
    writers.clearAwayTheDead();
    claim = writers.claimIn(table);
    statement.holdToTheEnd(claim);
    claim.mark(staging.getName());
  }

  static boolean isHivesStaging(Path output) {
    return !output.isRoot() && output.getParent().getName().startsWith(STAGING_PREFIX);
  }

  void takeTurnToLoad() throws IOException, InterruptedException {
    if (!statement.hasTurnAmong(writers)) claim.takeTurn();
  }

  void abandon() {
    claim.abandon();
  }
}
