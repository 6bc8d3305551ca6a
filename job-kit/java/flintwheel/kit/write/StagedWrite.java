package flintwheel.kit.write;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;

/** One write of files, from its staging folder to its place. Public only so that py4j can call it. */
public final class StagedWrite {
  private static final int NO_DEPTH = -1;

  private final FileSystem fileSystem;
  private final Path target;
  private final InsertIntoHadoopFsRelationCommand insert;
  private final boolean isDynamic;
  private final SaveMode mode;
  /** How many partition columns a static overwrite names. It replaces the folder at that depth. */
  private final int replacedDepth;
  /** Null unless the metastore tells readers where its files are. */
  private final CatalogTable table;
  private final boolean wasAbsent;
  private final boolean hasMetOthers;
  private final Claim claim;
  private final List<Path> replaced;
  /** For each staged folder of a partition that has a location of its own, that location. */
  private final Map<Path, Path> elsewhere = new LinkedHashMap<>();

  /** `insert` is null where Spark does not tell which command this is. */
  StagedWrite(FileSystem fileSystem, Path target, InsertIntoHadoopFsRelationCommand insert, boolean isDynamic,
      List<Path> toDelete) throws IOException, InterruptedException {
    this.fileSystem = fileSystem;
    this.insert = insert;
    this.isDynamic = isDynamic;
    this.replaced = new ArrayList<>(toDelete);
    // Spark judges the mode by what is there now, and another writer may get there first.
    mode = insert == null ? SaveMode.Append : insert.mode();
    replacedDepth = mode == SaveMode.Overwrite && !isDynamic ? insert.staticPartitions().size() : NO_DEPTH;
    CatalogTable listed = insert == null || insert.catalogTable().isEmpty() ? null : insert.catalogTable().get();
    table = listed != null && HiveTable.directsItsReaders(listed) ? listed : null;
    this.target = table == null ? target : Folders.rootOf(target);

    Writers writers = Writers.of(fileSystem, this.target);
    hasMetOthers = writers.clearAwayTheDead();
    wasAbsent = !fileSystem.exists(this.target);
    claim = writers.stage();
  }

  public Path output() {
    return new Path(claim.staging, "new");
  }

  /** Puts the files for each partition that lies elsewhere into a staged folder of their own. */
  void gather(Map<Path, Path> placeOfFile) throws IOException {
    Map<Path, Path> folders = new HashMap<>();
    for (Map.Entry<Path, Path> file : placeOfFile.entrySet()) {
      Path place = fileSystem.makeQualified(file.getValue().getParent());
      Path folder = folders.get(place);
      if (folder == null) {
        folder = new Path(claim.staging, "new-" + folders.size());
        folders.put(place, folder);
        elsewhere.put(folder, place);
        fileSystem.mkdirs(folder);
      }
      Swap.move(fileSystem, file.getKey(), new Path(folder, file.getValue().getName()));
    }
  }

  /** It keeps the turn until it is ended or abandoned. */
  public void publish(Configuration conf) throws IOException, InterruptedException, ReflectiveOperationException {
    if (!fileSystem.exists(Swap.oldFolderOf(claim.staging))) throw new Swap(fileSystem, claim.staging).removed();
    boolean hasSummary = fileSystem.exists(new Path(output(), "_common_metadata"));
    survey(output(), target, 0);
    claim.takeTurn();
    // A driver that is told to stop lets the swap finish.
    synchronized (claim) {
      boolean mustBeFirst = mode == SaveMode.ErrorIfExists || mode == SaveMode.Ignore;
      if (!mustBeFirst || Swap.isVacant(fileSystem, target)) {
        if (table == null) swapIn();
        else switchTable();
        if (hasSummary) summarize(conf);
      } else if (mode == SaveMode.ErrorIfExists) {
        throw new FileAlreadyExistsException(target + " has been made by another writer meanwhile, so nothing "
            + "was written. To add to it or replace it, set the mode to append or overwrite.");
      }
    }
  }

  /** Spark is still to drop the partitions that it believes to be empty, so no other write may come between. */
  void endWith(Statement statement) {
    if (table != null && table.partitionSchema().length() > 0) statement.holdToTheEnd(claim);
    else claim.close();
  }

  /** For a context, once the write's tasks have ended. It learns only after a while which writers are dead. */
  public void end() {
    claim.closeAgain();
    try {
      if (hasMetOthers) Writers.of(fileSystem, target).clearAwayTheDead();
    } catch (IOException | InterruptedException failure) {
      Background.log("what other writers left at " + target + " stays for the next write (" + failure + ").");
    }
  }

  public void abandon() {
    claim.abandon();
    if (!wasAbsent || !claim.staging.getParent().equals(target)) return;
    try {
      if (Swap.list(fileSystem, target).isEmpty()) fileSystem.delete(target, false);
    } catch (IOException failure) {
      Background.log("the empty folder " + target + " could not be removed (" + failure + ").");
    }
  }

  private void swapIn() throws IOException {
    Map<Path, Path> placeOf = new LinkedHashMap<>(elsewhere);
    placeOf.put(output(), target);
    if (isDynamic) replaced.addAll(elsewhere.values());
    Swap swap = new Swap(fileSystem, claim.staging);
    swap.perform(replaced, placeOf);
    if (!swap.commit()) throw swap.removed();
  }

  private void switchTable() throws IOException, InterruptedException {
    HiveTable now = HiveTable.find(fileSystem, table.database(), table.identifier().table());
    if (now == null || !now.root.equals(target)) throw movedAway(target);
    Map<String, Path> written = Folders.partitionsIn(fileSystem, output(), Change.depthOf(insert));
    Map<Path, String> partitionAt = new HashMap<>();
    if (!elsewhere.isEmpty()) {
      now.locations(Collections.singleton(Change.namedPrefixOf(insert)))
          .forEach((name, place) -> partitionAt.put(place, name));
    }
    for (Map.Entry<Path, Path> folder : elsewhere.entrySet()) {
      // Another write may have moved the partition on since Spark looked.
      String partition = partitionAt.getOrDefault(folder.getValue(), Folders.partitionInHidden(folder.getValue()));
      if (partition == null) throw movedAway(folder.getValue());
      written.put(partition, folder.getKey());
    }
    new Switch(now, claim.staging, Change.of(insert, written)).perform(null);
    if (now.isPartitioned() && fileSystem.exists(new Path(output(), "_SUCCESS"))) {
      fileSystem.create(new Path(target, "_SUCCESS")).close();
    }
  }

  private IOException movedAway(Path place) {
    return new IOException(place + " is no longer a location of " + table.qualifiedName()
        + ", so nothing was written. Run the job again.");
  }

  private void survey(Path staged, Path place, int depth) throws IOException {
    boolean hasFiles = false;
    for (FileStatus child : fileSystem.listStatus(staged)) {
      Path path = child.getPath();
      // A task that lost a race with its twin may have written on.
      if (depth == 0 && path.getName().equals("_temporary")) fileSystem.delete(path, true);
      else if (child.isDirectory()) survey(path, new Path(place, path.getName()), depth + 1);
      // A dynamic overwrite of Spark's own leaves no _SUCCESS either.
      else if (isDynamic && depth == 0) fileSystem.delete(path, false);
      else hasFiles = true;
    }
    if (isDynamic ? hasFiles : depth == replacedDepth) replaced.add(place);
  }

  /** Parquet's optional summary files describe a whole folder, not one write to it. */
  private void summarize(Configuration conf) throws ReflectiveOperationException {
    Class.forName("org.apache.parquet.hadoop.ParquetOutputCommitter")
        .getMethod("writeMetaDataFile", Configuration.class, Path.class)
        .invoke(null, conf, target);
  }
}
