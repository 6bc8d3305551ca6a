package flintwheel.kit.write;

import java.io.IOException;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * A table's folders. A partition is named by its usual folder, such as `a=1/b=2`, and a table without
 * partitions has the one partition "". A prefix, such as `a=1`, stands for the partitions below it.
 */
final class Folders {
  /** Holds the old rows for readers, while the usual folder is being changed. */
  static final String COPY = ".flintwheel-copy-";
  /** Holds new rows for good. */
  static final String ROWS = ".flintwheel-rows-";
  /** Readers skip a hidden folder even if they are sent to it, but not one below it. */
  private static final String WHOLE = "table";
  private static final Pattern OWN = Pattern.compile(".*/\\.flintwheel-(?:copy|rows)-[0-9a-f-]{36}/(.+)");

  private Folders() {}

  static Path below(Path folder, String partition) {
    return partition.isEmpty() ? folder : new Path(folder, partition);
  }

  static Path hidden(Path root, String name, String partition) {
    return new Path(new Path(root, name), partition.isEmpty() ? WHOLE : partition);
  }

  /** Spark gives the location that a table had when it looked, which may have been a copy's. */
  static Path rootOf(Path location) {
    return WHOLE.equals(partitionInHidden(location)) ? location.getParent().getParent() : location;
  }

  /** Null for a folder that `hidden` has not named. */
  static String partitionInHidden(Path folder) {
    Matcher own = OWN.matcher(folder.toUri().getPath());
    return own.matches() ? own.group(1) : null;
  }

  static boolean covers(String prefix, String partition) {
    return prefix.isEmpty() || (partition + "/").startsWith(prefix + "/");
  }

  static boolean isInside(Path root, Path path) {
    return !path.equals(root) && path.toString().startsWith(root.toString().replaceFirst("/?$", "/"));
  }

  static String relative(Path root, Path path) {
    return root.toUri().relativize(path.toUri()).getPath();
  }

  /** The files that readers take for rows, by their path in the folder. */
  static SortedMap<String, FileStatus> filesIn(FileSystem fileSystem, Path folder) throws IOException {
    SortedMap<String, FileStatus> files = new TreeMap<>();
    for (FileStatus child : Swap.list(fileSystem, folder)) {
      String name = child.getPath().getName();
      if (name.startsWith(".") || (name.startsWith("_") && !name.contains("="))) continue;
      if (child.isFile()) files.put(name, child);
      else filesIn(fileSystem, child.getPath()).forEach((inner, file) -> files.put(name + "/" + inner, file));
    }
    return files;
  }

  /** The partitions that a write has left in its output folder. */
  static Map<String, Path> partitionsIn(FileSystem fileSystem, Path folder, int depth) throws IOException {
    Map<String, Path> found = new TreeMap<>();
    if (depth == 0) found.put("", folder);
    for (FileStatus child : depth == 0 ? new FileStatus[0] : fileSystem.listStatus(folder)) {
      String name = child.getPath().getName();
      if (!child.isDirectory() || !name.contains("=")) continue;
      partitionsIn(fileSystem, child.getPath(), depth - 1)
          .forEach((inner, path) -> found.put(inner.isEmpty() ? name : name + "/" + inner, path));
    }
    return found;
  }

  /** A name with a colon would otherwise be read as a URI. */
  static Path fileIn(Path folder, String name) {
    return folder.suffix("/" + name);
  }
}
