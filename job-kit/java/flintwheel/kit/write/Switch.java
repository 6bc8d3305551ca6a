package flintwheel.kit.write;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Changes a table in its turn, so that those who read it by name see all of the change or none. Files
 * move only where the metastore sends no reader, and one call to the metastore then shows them.
 *
 * <p>An overwritten partition of a managed table gets a new folder. All else must end at its own path,
 * since others read it there, and since Spark remembers the location of a table without partitions and
 * would go on writing to the old one. Meanwhile its readers are sent to a copy of the old rows.
 */
final class Switch {
  /** An append would otherwise cost as much as the table is large. */
  private static final long MOST_COPIED_FOR_AN_APPEND = 128L << 20;
  private static final List<String> STORES_THAT_RENAME = Arrays.asList("file", "hdfs", "viewfs");
  /** For a reader that has just been told the old location, and is about to list it. */
  private static final String PAUSE = "spark.flintwheel.readerPause";
  /** Makes a read of the table's folder fail in any format, where it would miss the partitions that moved. */
  private static final String SIGNPOST = "read-this-table-by-name/its-partitions-have-moved.gz";

  private final HiveTable table;
  private final FileSystem fileSystem;
  private final Path staging;
  private final Change change;
  private final Retired retired;
  private final long pauseMs;
  private final String id = UUID.randomUUID().toString();
  private final List<Move> moves = new ArrayList<>();

  Switch(HiveTable table, Path staging, Change change) {
    this.table = table;
    this.fileSystem = table.fileSystem;
    this.staging = staging;
    this.change = change;
    this.retired = new Retired(table);
    pauseMs = Durations.msOf(PAUSE, STORES_THAT_RENAME.contains(fileSystem.getUri().getScheme()) ? "200ms" : "2s");
  }

  /** `receipt`, if there is one, is a file that is made if and only if the change takes effect. */
  void perform(Path receipt) throws IOException, InterruptedException {
    plan();
    retired.tidy(moves.stream().map(move -> move.partition).collect(Collectors.toList()));
    Map<Move, Map<String, FileStatus>> copied = readersToSendAway();
    boolean movesAny = !copied.isEmpty() || moves.stream().anyMatch(move -> move.from != null && move.isSwitched());
    for (Move move : moves) {
      // Partitions cannot be added and moved in one call, so new ones begin as empty.
      if (copied.containsKey(move) || (movesAny && move.from == null)) move.via = hidden(Folders.COPY, move.partition);
    }
    Unfinished unfinished = new Unfinished(table, staging, moves, receipt);
    unfinished.record();
    sendReadersAway(copied);
    swapFiles();
    unfinished.markSwapped();

    Map<String, Path> places = new HashMap<>();
    for (Move move : moves) if (move.isSwitched()) places.put(move.partition, move.to);
    if (movesAny) table.move(places);
    else table.add(places);
    if (moves.stream().anyMatch(Move::leavesUsualFolder)) Thread.sleep(pauseMs);
    unfinished.finish();
  }

  private void plan() throws IOException {
    Map<String, Path> locations = table.locations(change.prefixes());
    Set<String> partitions = new TreeSet<>(change.incoming.keySet());
    locations.keySet().stream().filter(change::replaces).forEach(partitions::add);
    for (String partition : partitions) {
      Path from = table.isPartitioned() ? locations.get(partition) : table.root;
      Path own = from == null ? Folders.below(table.root, partition) : from;
      boolean leaves = mayMovePartitions() && (from == null
          ? retired.holdsReplacedRows(own)
          : change.replaces(partition) && Folders.isInside(table.root, from));
      boolean isDropped = !change.incoming.containsKey(partition);
      moves.add(new Move(partition, from, null, leaves ? hidden(Folders.ROWS, partition) : own, isDropped));
    }
  }

  private boolean mayMovePartitions() {
    return table.isManaged() && table.isPartitioned();
  }

  /** The partitions that change in place, with their files, unless one rename does it all. */
  private Map<Move, Map<String, FileStatus>> readersToSendAway() throws IOException {
    Map<Move, Map<String, FileStatus>> copied = new LinkedHashMap<>();
    if (change.replaced.isEmpty() && moves.size() == 1 && countIncomingFiles() <= 1) return copied;
    long appendedToBytes = 0;
    for (Move move : moves) {
      boolean isAppend = !change.replaces(move.partition);
      if (!move.to.equals(move.from) || (isAppend && appendedToBytes > MOST_COPIED_FOR_AN_APPEND)) continue;
      copied.put(move, Folders.filesIn(fileSystem, move.from));
      if (isAppend) appendedToBytes += copied.get(move).values().stream().mapToLong(FileStatus::getLen).sum();
    }
    if (appendedToBytes > MOST_COPIED_FOR_AN_APPEND) copied.keySet().removeIf(move -> !change.replaces(move.partition));
    return copied;
  }

  private int countIncomingFiles() throws IOException {
    int count = 0;
    for (List<Path> folders : change.incoming.values()) {
      for (Path folder : folders) count += Folders.filesIn(fileSystem, folder).size();
    }
    return count;
  }

  private void sendReadersAway(Map<Move, Map<String, FileStatus>> copied) throws IOException, InterruptedException {
    Map<Path, FileStatus> sourceOf = new HashMap<>();
    Map<String, Path> existing = new HashMap<>();
    Map<String, Path> added = new HashMap<>();
    for (Move move : moves) {
      if (move.via == null) continue;
      Map<String, FileStatus> files = copied.getOrDefault(move, Collections.emptyMap());
      retired.note(move.partition, move.via, files.keySet());
      fileSystem.mkdirs(move.via);
      files.forEach((name, file) -> sourceOf.put(Folders.fileIn(move.via, name), file));
      (move.from == null ? added : existing).put(move.partition, move.via);
    }
    Copies.make(fileSystem, sourceOf);
    table.add(added);
    table.move(existing);
    if (!existing.isEmpty()) Thread.sleep(pauseMs);
  }

  private void swapFiles() throws IOException {
    List<Path> replaced = new ArrayList<>();
    if (!mayMovePartitions()) change.replaced.forEach(prefix -> replaced.add(Folders.below(table.root, prefix)));
    Map<Path, Path> placeOf = new LinkedHashMap<>();
    for (Move move : moves) {
      if (change.replaces(move.partition)) replaced.add(move.to);
      for (Path folder : change.incoming.getOrDefault(move.partition, Collections.emptyList())) {
        placeOf.put(folder, move.to);
      }
    }
    new Swap(fileSystem, staging).perform(replaced, placeOf);
    boolean leavesItsFolder = false;
    for (Move move : moves) {
      if (!move.isDropped && change.incoming.get(move.partition).isEmpty()) fileSystem.mkdirs(move.to);
      leavesItsFolder |= move.to.equals(hidden(Folders.ROWS, move.partition));
    }
    Path signpost = new Path(table.root, SIGNPOST);
    if (leavesItsFolder && !fileSystem.exists(signpost)) {
      Records.write(fileSystem, signpost, Collections.singleton("Read this table through the metastore, by its name."));
    }
  }

  private Path hidden(String kind, String partition) {
    return Folders.hidden(table.root, kind + id, partition);
  }
}
