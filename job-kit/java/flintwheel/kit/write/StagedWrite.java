package flintwheel.kit.write;

import java.io.IOException;
import java.util.ArrayList;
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
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;

/** One write of files, from its staging folder to its place. */
final class StagedWrite {
  private static final int NO_DEPTH = -1;

  private final FileSystem fileSystem;
  private final Path target;
  private final String jobId;
  private final boolean isDynamic;
  private final SaveMode mode;
  /** How many partition columns a static overwrite names. It replaces the folder at that depth. */
  private final int replacedDepth;
  /** Null unless a catalog lists them. */
  private final Partitions partitions;
  private final boolean wasAbsent;
  private final Claim claim;
  private final List<Path> replaced;
  /** Each place, and the staged folder that goes there. */
  private final Map<Path, Path> incoming = new LinkedHashMap<>();
  private final List<Path> filled = new ArrayList<>();
  /** For each folder that gets files, its partition in the catalog, as `a=1/b=2`. */
  private final Map<Path, String> partitionAt = new LinkedHashMap<>();

  StagedWrite(FileSystem fileSystem, Path target, String jobId, boolean isDynamic, List<Path> toDelete)
      throws IOException, InterruptedException {
    this.fileSystem = fileSystem;
    this.target = target;
    this.jobId = jobId;
    this.isDynamic = isDynamic;
    this.replaced = new ArrayList<>(toDelete);
    // Spark judges the mode by what is there now, and another writer may get there first.
    InsertIntoHadoopFsRelationCommand insert = Statement.currentInsert();
    mode = insert == null ? SaveMode.Append : insert.mode();
    replacedDepth = mode == SaveMode.Overwrite && !isDynamic ? insert.staticPartitions().size() : NO_DEPTH;
    partitions = insert == null ? null : Partitions.trackedFor(insert);
    if (insert == null || insert.catalogTable().isEmpty()) TableCreation.refuseIfOvertaken(target);

    Writers writers = Writers.of(fileSystem, target);
    writers.clearAwayTheDead();
    wasAbsent = !fileSystem.exists(target);
    claim = writers.stage();
  }

  Path output() {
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
        fileSystem.mkdirs(folder);
      }
      Swap.move(fileSystem, file.getKey(), new Path(folder, file.getValue().getName()));
    }
    incoming.putAll(folders);
    filled.addAll(folders.keySet());
    if (isDynamic) replaced.addAll(folders.keySet());
  }

  void publish(Configuration conf) throws IOException, InterruptedException, ReflectiveOperationException {
    boolean hasSummary = fileSystem.exists(new Path(output(), "_common_metadata"));
    survey(output(), target, 0);
    incoming.put(target, output());
    claim.takeTurn();
    // A driver that is told to stop lets the swap finish.
    synchronized (claim) {
      boolean mustBeFirst = mode == SaveMode.ErrorIfExists || mode == SaveMode.Ignore;
      if (!mustBeFirst || Swap.isVacant(fileSystem, target)) {
        swapIn();
        if (hasSummary) summarize(conf);
      } else if (mode == SaveMode.ErrorIfExists) {
        throw new FileAlreadyExistsException(target + " has been made by another writer meanwhile, so nothing "
            + "was written. To add to it or replace it, set the mode to append or overwrite.");
      }
      // Spark is still to add and drop partitions.
      if (partitions != null) Statement.current().holdToTheEnd(claim);
      else claim.close();
    }
  }

  void abandon() {
    claim.abandon();
    if (!wasAbsent || !claim.staging.getParent().equals(target)) return;
    try {
      if (Swap.list(fileSystem, target).isEmpty()) fileSystem.delete(target, false);
    } catch (IOException failure) {
      Background.log("the empty folder " + target + " could not be removed (" + failure + ").");
    }
  }

  private void swapIn() throws IOException, ReflectiveOperationException {
    // Another writer's overwrite may have dropped a partition that Spark still believes to be there.
    List<String> vacant = new ArrayList<>();
    for (Map.Entry<Path, String> folder : partitionAt.entrySet()) {
      if (Swap.isVacant(fileSystem, folder.getKey())) vacant.add(folder.getValue());
    }
    Swap swap = new Swap(fileSystem, claim.staging);
    swap.perform(jobId, replaced, incoming, filled);
    if (!vacant.isEmpty()) partitions.add(vacant);
    swap.commit();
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
    if (hasFiles) filled.add(place);
    if (hasFiles && depth > 0 && partitions != null) {
      partitionAt.put(place, target.toUri().relativize(place.toUri()).getPath());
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
