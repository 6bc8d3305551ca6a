package flintwheel.kit.write;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * A switch that has begun. It is recorded first, so that whoever next has the turn can end it: the metastore
 * tells whether it took effect, and it is then finished or taken back. Every step here can be repeated.
 */
final class Unfinished {
  private static final String RECORD = "switch";
  private static final String SWAPPED = "swapped";

  private final HiveTable table;
  private final FileSystem fileSystem;
  private final Path staging;
  private final List<Move> moves;
  private final Path receipt;

  Unfinished(HiveTable table, Path staging, List<Move> moves, Path receipt) {
    this.table = table;
    this.fileSystem = table.fileSystem;
    this.staging = staging;
    this.moves = moves;
    this.receipt = receipt;
  }

  static boolean isIn(FileSystem fileSystem, Path staging) throws IOException {
    return new Swap(fileSystem, staging).isUnfinished() || fileSystem.exists(new Path(staging, RECORD));
  }

  /** Ends whatever a writer was publishing from this folder. */
  static void endIn(FileSystem fileSystem, Path staging) throws IOException {
    List<List<String>> lists = Records.read(fileSystem, new Path(staging, RECORD));
    HiveTable table = lists == null ? null : HiveTable.find(fileSystem, lists.get(0).get(0), lists.get(0).get(1));
    List<Path> paths = lists == null ? null : Records.paths(lists.get(1));
    if (table == null || !table.root.equals(paths.get(0))) {
      new Swap(fileSystem, staging).undo();
      return;
    }
    List<Path> from = Records.paths(lists.get(3));
    List<Path> via = Records.paths(lists.get(4));
    List<Path> to = Records.paths(lists.get(5));
    List<Move> moves = new ArrayList<>();
    for (int index = 0; index < to.size(); index++) {
      boolean isDropped = Boolean.parseBoolean(lists.get(6).get(index));
      moves.add(new Move(lists.get(2).get(index), from.get(index), via.get(index), to.get(index), isDropped));
    }
    new Unfinished(table, staging, moves, paths.get(1)).end();
  }

  void record() throws IOException {
    if (!fileSystem.exists(Swap.oldFolderOf(staging))) throw new Swap(fileSystem, staging).removed();
    Records.write(fileSystem, new Path(staging, RECORD),
        Arrays.asList(table.meta.database(), table.name()),
        Records.texts(Arrays.asList(table.root, receipt)),
        each(move -> move.partition),
        Records.texts(each(move -> move.from)),
        Records.texts(each(move -> move.via)),
        Records.texts(each(move -> move.to)),
        each(move -> String.valueOf(move.isDropped)));
  }

  /** From here on, a partition that is at its final place shows that the change took effect. */
  void markSwapped() throws IOException {
    if (!new Swap(fileSystem, staging).isUnfinished()) throw new Swap(fileSystem, staging).removed();
    fileSystem.create(new Path(staging, SWAPPED)).close();
  }

  void finish() throws IOException {
    if (receipt != null) fileSystem.create(receipt).close();
    // Without its journal, the swap is never undone.
    new Swap(fileSystem, staging).commit();
    table.drop(moves.stream().filter(move -> move.isDropped).map(move -> move.partition).collect(Collectors.toList()));
    Retired retired = new Retired(table);
    for (Move move : moves) {
      if (move.from != null && !move.from.equals(move.to)) retired.retire(move);
    }
    fileSystem.delete(new Path(staging, RECORD), false);
  }

  private void end() throws IOException {
    Map<String, Path> locations = table.locations(each(move -> move.partition));
    boolean isShown = moves.stream().noneMatch(Move::isSwitched)
        || moves.stream().anyMatch(move -> move.isSwitched() && move.to.equals(locations.get(move.partition)));
    boolean isSwapped = fileSystem.exists(new Path(staging, SWAPPED));
    boolean hasJournal = new Swap(fileSystem, staging).isUnfinished();
    if (!isSwapped || (hasJournal && !isShown)) {
      takeBack(locations);
      return;
    }
    // It may have been another writer that added one of the new partitions, and so showed its rows.
    Map<String, Path> missing = new HashMap<>();
    for (Move move : moves) {
      if (move.from == null && !locations.containsKey(move.partition)) missing.put(move.partition, move.to);
    }
    if (hasJournal) table.add(missing);
    finish();
  }

  private void takeBack(Map<String, Path> locations) throws IOException {
    Map<String, Path> returning = new HashMap<>();
    List<String> added = new ArrayList<>();
    for (Move move : moves) {
      if (move.via == null || !move.via.equals(locations.get(move.partition))) continue;
      refuseIfOverwritten(move);
      if (move.from == null && Folders.filesIn(fileSystem, move.via).isEmpty()) added.add(move.partition);
      else returning.put(move.partition, move.from == null ? move.to : move.from);
    }
    fileSystem.delete(new Path(staging, SWAPPED), false);
    new Swap(fileSystem, staging).undo();
    table.move(returning);
    table.drop(added);
    new Retired(table).tidy(returning.keySet());
    fileSystem.delete(new Path(staging, RECORD), false);
  }

  private void refuseIfOverwritten(Move move) throws IOException {
    if (!new Retired(table).wasOverwritten(move.partition, move.via)) return;
    throw new IOException("A write to " + table.meta.qualifiedName() + " broke off, and something without the job "
        + "kit has since replaced the rows in " + move.via + ", where its readers were sent. To keep those rows, "
        + "move them to a folder of your own and name that with SET LOCATION. Then run the job again.");
  }

  private <Part> List<Part> each(Function<Move, Part> part) {
    return moves.stream().map(part).collect(Collectors.toList());
  }
}
