package flintwheel.kit.write;

import java.io.IOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** A claim as others see it in a listing. */
final class Writer {
  final Path staging;
  /** A digest of what it writes. */
  final String key;
  final String attempt;
  /** By suffix. */
  final Map<String, FileStatus> entries = new HashMap<>();
  boolean isDead;

  Writer(Path staging, String key, String attempt) {
    this.staging = staging;
    this.key = key;
    this.attempt = attempt;
  }

  boolean hasTurn() {
    return entries.containsKey(Claim.TURN);
  }

  /** An object store makes up the time of a folder, or gives 0, so that counts only if there is no file. */
  boolean wasSeenSince(long epochMs) {
    boolean hasFile = entries.values().stream().anyMatch(FileStatus::isFile);
    return entries.values().stream()
        .filter(entry -> entry.isFile() || !hasFile)
        .anyMatch(entry -> entry.getModificationTime() >= epochMs || entry.getModificationTime() == 0);
  }

  static void remove(FileSystem fileSystem, Path staging, Collection<String> suffixes) throws IOException {
    // First, so that a driver that was only taken for dead cannot publish what remains.
    fileSystem.delete(Swap.oldFolderOf(staging), true);
    fileSystem.delete(staging, true);
    for (String suffix : suffixes) {
      if (suffix.startsWith(HiveWrite.STAGING_PREFIX)) fileSystem.delete(new Path(staging.getParent(), suffix), true);
      if (!suffix.isEmpty()) fileSystem.delete(staging.suffix(suffix), false);
    }
  }
}
