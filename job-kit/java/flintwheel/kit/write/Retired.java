package flintwheel.kit.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * The folders from which a table has moved on. They stay for a grace, since queries may still be reading
 * them. Each has a note with the names of its files. All of this needs the table's turn.
 */
final class Retired {
  private static final String GRACE = "spark.flintwheel.oldRowsGrace";
  /**
   * Lies among the replaced rows in a partition's usual folder, and fails a read in any format. They would
   * otherwise pass for current with whoever reads that path, or adds the partition again after a drop.
   */
  private static final String WARNING = "these-rows-were-replaced-read-the-table-by-name.gz";

  private final HiveTable table;
  private final FileSystem fileSystem;
  private final Path notes;

  Retired(HiveTable table) {
    this.table = table;
    this.fileSystem = table.fileSystem;
    this.notes = new Path(table.root, ".flintwheel-retired");
  }

  void note(String partition, Path folder, Collection<String> files) throws IOException {
    List<String> subject = Arrays.asList(partition, Folders.relative(table.root, folder));
    Records.write(fileSystem, noteOn(partition, folder), subject, files);
  }

  /** For a folder that the metastore no longer names. */
  void retire(Move move) throws IOException {
    boolean isUsual = move.leavesUsualFolder();
    if (isUsual && move.isDropped) {
      delete(move.from);
      return;
    }
    if (isUsual) Records.write(fileSystem, new Path(move.from, WARNING), Collections.singleton(WARNING));
    note(move.partition, move.from, Folders.filesIn(fileSystem, move.from).keySet());
  }

  boolean holdsReplacedRows(Path usualFolder) throws IOException {
    return fileSystem.exists(new Path(usualFolder, WARNING));
  }

  /** Whether a writer that takes no turns has deleted some of its files. */
  boolean wasOverwritten(String partition, Path folder) throws IOException {
    List<List<String>> note = Records.read(fileSystem, noteOn(partition, folder));
    return note != null && !Folders.filesIn(fileSystem, folder).keySet().containsAll(note.get(1));
  }

  /** Deletes the folders whose grace is over. Those of `changing` are also searched for rows that came late. */
  void tidy(Collection<String> changing) throws IOException {
    Set<String> keys = changing.stream().map(Retired::keyOf).collect(Collectors.toSet());
    long dueBeforeMs = System.currentTimeMillis() - Durations.msOf(GRACE, "1h");
    for (FileStatus note : Swap.list(fileSystem, notes)) {
      boolean isDue = note.getModificationTime() <= dueBeforeMs;
      if (isDue || keys.contains(note.getPath().getName().split("\\.")[0])) tidy(note.getPath(), isDue);
    }
  }

  /** For a statement that takes in whatever lies in the usual folders, which replaced rows would make unreadable. */
  void clearUsualFolders() throws IOException {
    for (FileStatus note : Swap.list(fileSystem, notes)) {
      List<List<String>> lists = Records.read(fileSystem, note.getPath());
      if (lists != null && !lists.get(0).get(1).startsWith(".")) tidy(note.getPath(), true);
    }
  }

  private void tidy(Path note, boolean isDue) throws IOException {
    List<List<String>> lists = Records.read(fileSystem, note);
    Path folder = lists == null ? table.root : new Path(table.root, lists.get(0).get(1));
    if (Folders.isInside(table.root, folder)) {
      String partition = lists.get(0).get(0);
      Map<String, FileStatus> files = Folders.filesIn(fileSystem, folder);
      boolean isIntact = files.keySet().containsAll(lists.get(1));
      files.keySet().removeAll(new HashSet<>(lists.get(1)));
      boolean isWarnedOf = holdsReplacedRows(folder);
      if (!isDue && files.isEmpty() && !isWarnedOf) return;
      Path current = table.locations(Collections.singleton(partition)).get(partition);
      if (!folder.equals(current)) {
        if (adopt(files, isIntact ? current : null) && isDue) delete(folder);
      } else if (isWarnedOf) {
        // Another writer has added the partition again. The warning goes last, so that this can be repeated.
        for (String name : lists.get(1)) {
          if (!name.equals(WARNING)) fileSystem.delete(Folders.fileIn(folder, name), false);
        }
        fileSystem.delete(new Path(folder, WARNING), false);
      }
    }
    if (isDue) delete(note);
  }

  /** A writer that takes no turns may have been sent to the folder just before the table moved on. */
  private boolean adopt(Map<String, FileStatus> late, Path current) throws IOException {
    for (Map.Entry<String, FileStatus> file : late.entrySet()) {
      Path path = file.getValue().getPath();
      if (current == null) {
        Background.log(path.getParent() + " is kept: a writer without the job kit has put files there, "
            + "which are not part of " + table.meta.qualifiedName() + ".");
        return false;
      }
      Path place = Folders.fileIn(current, file.getKey());
      fileSystem.mkdirs(place.getParent());
      Swap.move(fileSystem, path, place);
    }
    return true;
  }

  private void delete(Path path) throws IOException {
    fileSystem.delete(path, true);
    for (Path outer = path.getParent(); Folders.isInside(table.root, outer); outer = outer.getParent()) {
      if (!Swap.list(fileSystem, outer).isEmpty()) return;
      fileSystem.delete(outer, false);
    }
  }

  private Path noteOn(String partition, Path folder) {
    return new Path(notes, keyOf(partition) + "." + keyOf(Folders.relative(table.root, folder)));
  }

  private static String keyOf(String text) {
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
  }
}
