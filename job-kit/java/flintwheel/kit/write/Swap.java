package flintwheel.kit.write;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * The renames that publish a write, made in its turn. A journal comes first, so that any writer can undo
 * them. The write is committed when the journal is deleted.
 */
final class Swap {
  /** Where other writers keep unfinished files, which an overwrite must leave alone. */
  private static final List<String> OTHERS_WORK =
      Arrays.asList(".flintwheel-", "_temporary", ".spark-staging-", HiveWrite.STAGING_PREFIX);

  private final FileSystem fileSystem;
  private final Path old;
  private final Path journal;

  Swap(FileSystem fileSystem, Path staging) {
    this.fileSystem = fileSystem;
    this.old = oldFolderOf(staging);
    this.journal = new Path(staging, "journal");
  }

  /** Made with the staging folder and never again, so that its absence shows a deletion. */
  static Path oldFolderOf(Path staging) {
    return new Path(staging, "old");
  }

  /** `placeOf` has the place of each staged folder. */
  void perform(List<Path> replaced, Map<Path, Path> placeOf) throws IOException {
    if (!fileSystem.exists(old)) throw removed();
    List<Path> outgoing = contentsOf(replaced);
    List<Path> staged = new ArrayList<>();
    List<Path> placed = new ArrayList<>();
    for (Map.Entry<Path, Path> folder : placeOf.entrySet()) {
      Folders.filesIn(fileSystem, folder.getKey()).forEach((name, file) -> {
        staged.add(file.getPath());
        placed.add(Folders.fileIn(folder.getValue(), name));
      });
    }
    Records.write(fileSystem, journal,
        Records.texts(replaced), Records.texts(outgoing), Records.texts(staged), Records.texts(placed));
    for (int index = 0; index < outgoing.size(); index++) move(fileSystem, outgoing.get(index), aside(index));
    for (Map.Entry<Path, Path> folder : placeOf.entrySet()) {
      Path place = folder.getValue();
      if (!fileSystem.exists(place)) fileSystem.mkdirs(place.getParent());
      merge(folder.getKey(), place);
    }
  }

  /** False if it had no journal any more. */
  boolean commit() throws IOException {
    return fileSystem.delete(journal, false);
  }

  boolean isUnfinished() throws IOException {
    return fileSystem.exists(journal);
  }

  /** Takes back an unfinished swap: returns the new files to where they were staged, and puts the old ones back. */
  void undo() throws IOException {
    List<List<String>> lists = Records.read(fileSystem, journal);
    if (lists == null) return;
    List<Path> replaced = Records.paths(lists.get(0));
    List<Path> outgoing = Records.paths(lists.get(1));
    List<Path> staged = Records.paths(lists.get(2));
    List<Path> placed = Records.paths(lists.get(3));
    for (int index = 0; index < placed.size(); index++) takeOut(placed.get(index), staged.get(index));
    // Files that an object store has put back look newly written.
    Path undoing = journal.suffix("-undoing");
    if (!list(fileSystem, old).isEmpty() && !fileSystem.exists(undoing)) {
      refuseIfWrittenSince(replaced);
      fileSystem.create(undoing).close();
    }
    for (int index = 0; index < outgoing.size(); index++) {
      if (fileSystem.exists(aside(index))) putBack(fileSystem.getFileStatus(aside(index)), outgoing.get(index));
    }
    delete(journal);
  }

  /** Held rows are staged only once, so they must not be lost. */
  private void takeOut(Path placed, Path staged) throws IOException {
    if (!fileSystem.isFile(placed)) return;
    // An object store copies a file before it deletes it.
    if (fileSystem.exists(staged)) {
      delete(placed);
    } else {
      fileSystem.mkdirs(staged.getParent());
      move(fileSystem, placed, staged);
    }
  }

  /** Nobody can tell whether a writer that took no turn meant to add to the old rows, or to replace them. */
  private void refuseIfWrittenSince(List<Path> places) throws IOException {
    long begunMs = fileSystem.getFileStatus(journal).getModificationTime();
    for (Path place : places) {
      if (!holdsRowsNewerThan(begunMs, place)) continue;
      throw new IOException("An overwrite of " + place + " broke off, and something without the job kit has "
          + "written there since. The rows from before are in " + old + ". Move back those that you need, "
          + "delete " + journal + ", and run the job again.");
    }
  }

  /** An object store renames a folder file by file, so a part of it may never have left. */
  private void putBack(FileStatus aside, Path place) throws IOException {
    if (!fileSystem.exists(place)) {
      fileSystem.mkdirs(place.getParent());
      move(fileSystem, aside.getPath(), place);
    } else if (aside.isDirectory()) {
      for (FileStatus child : fileSystem.listStatus(aside.getPath())) {
        putBack(child, place.suffix("/" + child.getPath().getName()));
      }
    }
  }

  /** A folder goes whole, unless some writer works in it. */
  private List<Path> contentsOf(List<Path> places) throws IOException {
    Set<Path> outgoing = new LinkedHashSet<>();
    for (Path place : places) {
      List<FileStatus> children = list(fileSystem, place);
      if (children.stream().anyMatch(Swap::isWork)) {
        children.stream().filter(child -> !isWork(child)).forEach(child -> outgoing.add(child.getPath()));
      } else if (!children.isEmpty()) {
        outgoing.add(place);
      }
    }
    List<Path> outermost = new ArrayList<>();
    for (Path path : outgoing) {
      Path outer = path.getParent();
      while (outer != null && !outgoing.contains(outer)) outer = outer.getParent();
      if (outer == null) outermost.add(path);
    }
    return outermost;
  }

  private void merge(Path staged, Path place) throws IOException {
    if (!fileSystem.exists(place)) {
      move(fileSystem, staged, place);
      // If somebody has just made the folder, the rename went into it.
      staged = new Path(place, staged.getName());
      if (!fileSystem.exists(staged)) return;
    }
    FileStatus[] children = fileSystem.listStatus(staged);
    // So that _SUCCESS comes last.
    Arrays.sort(children, Comparator.comparing(Swap::isMarker));
    for (FileStatus child : children) {
      Path childsPlace = new Path(place, child.getPath().getName());
      if (isMarker(child)) fileSystem.delete(childsPlace, false);
      if (child.isDirectory()) merge(child.getPath(), childsPlace);
      else move(fileSystem, child.getPath(), childsPlace);
    }
    if (staged.getParent().equals(place)) delete(staged);
  }

  private boolean holdsRowsNewerThan(long epochMs, Path path) throws IOException {
    for (FileStatus child : list(fileSystem, path)) {
      if (isWork(child) || isMarker(child)) continue;
      boolean isNewer =
          child.isDirectory() ? holdsRowsNewerThan(epochMs, child.getPath()) : child.getModificationTime() > epochMs;
      if (isNewer) return true;
    }
    return false;
  }

  /** Whether the path holds nothing that any writer has finished. */
  static boolean isVacant(FileSystem fileSystem, Path path) throws IOException {
    return list(fileSystem, path).stream().allMatch(Swap::isWork);
  }

  private Path aside(int index) {
    return new Path(old, Integer.toString(index));
  }

  private void delete(Path path) throws IOException {
    if (!fileSystem.delete(path, true) && fileSystem.exists(path)) {
      throw new IOException(path + " could not be deleted.");
    }
  }

  IOException removed() {
    return new IOException("The staging folder " + old.getParent() + " was removed during the write, as by a "
        + "DROP TABLE or by an overwrite without the job kit, so the write was given up. Run the job again.");
  }

  private static boolean isWork(FileStatus entry) {
    return OTHERS_WORK.stream().anyMatch(entry.getPath().getName()::startsWith);
  }

  private static boolean isMarker(FileStatus entry) {
    return entry.isFile() && entry.getPath().getName().startsWith("_");
  }

  static void move(FileSystem fileSystem, Path from, Path to) throws IOException {
    if (!fileSystem.rename(from, to)) throw new IOException(from + " could not be renamed to " + to + ".");
  }

  /** What is in a folder; for a file, the file; and nothing for a path that does not exist. */
  static List<FileStatus> list(FileSystem fileSystem, Path path) throws IOException {
    try {
      return Arrays.asList(fileSystem.listStatus(path));
    } catch (FileNotFoundException absent) {
      return new ArrayList<>();
    }
  }
}
