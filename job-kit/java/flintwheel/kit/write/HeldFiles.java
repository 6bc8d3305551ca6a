package flintwheel.kit.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;

/**
 * The rows that one attempt has written to a Hive table, and that no reader sees yet. They lie in a hidden
 * folder of the table, as one layer for each statement. Public only so that py4j can call it.
 */
public final class HeldFiles {
  /** The output of one statement. */
  static final class Layer {
    final Path folder;
    final Change change = new Change();
    /** For each prefix that it replaces, a digest of the files that were there. */
    final Map<String, String> digests = new TreeMap<>();

    Layer(Path folder) {
      this.folder = folder;
    }
  }

  private final FileSystem fileSystem;
  private final Path folder;
  private Map<String, Set<String>> filesBefore;

  HeldFiles(FileSystem fileSystem, Path root, String attempt) {
    this.fileSystem = fileSystem;
    this.folder = new Path(root, ".flintwheel-held-" + attempt);
  }

  /** Where the statement is to write. */
  public Path newLayer(InsertIntoHadoopFsRelationCommand insert) throws IOException {
    // Rows that come while it computes are not among those that it read, and must not be replaced.
    if (insert.mode() == SaveMode.Overwrite && HeldTable.readsItself(insert)) {
      filesBefore = filesUnder(tableOf(insert), Collections.singleton(Change.namedPrefixOf(insert)));
    }
    return new Path(folder, UUID.randomUUID().toString());
  }

  /** Takes in what `insert` has written there. */
  public void keep(Path layer, InsertIntoHadoopFsRelationCommand insert) throws IOException {
    fileSystem.delete(new Path(layer, "_temporary"), true);
    Change change = Change.of(insert, Folders.partitionsIn(fileSystem, layer, Change.depthOf(insert)));
    Map<String, String> digests =
        digestsOf(filesBefore == null ? filesUnder(tableOf(insert), change.replaced) : filesBefore, change);
    List<String> filled = new ArrayList<>();
    List<String> empty = new ArrayList<>();
    change.incoming.forEach((partition, folders) -> (folders.isEmpty() ? empty : filled).add(partition));
    Records.write(fileSystem, recordOf(layers().size()),
        Collections.singleton(layer.getName()), digests.keySet(), digests.values(), filled, empty);
  }

  boolean exist() throws IOException {
    return fileSystem.exists(folder) && !fileSystem.exists(receipt());
  }

  List<Layer> layers() throws IOException {
    List<Layer> layers = new ArrayList<>();
    for (List<List<String>> lists; (lists = Records.read(fileSystem, recordOf(layers.size()))) != null; ) {
      Layer layer = new Layer(new Path(folder, lists.get(0).get(0)));
      for (int index = 0; index < lists.get(1).size(); index++) {
        layer.digests.put(lists.get(1).get(index), lists.get(2).get(index));
      }
      layer.change.replaced.addAll(layer.digests.keySet());
      for (String partition : lists.get(3)) layer.change.foldersOf(partition).add(Folders.below(layer.folder, partition));
      lists.get(4).forEach(layer.change::foldersOf);
      layers.add(layer);
    }
    return layers;
  }

  /** Shows all the rows in one step, unless that has been done. With `isTrial` it only looks. */
  void publish(HiveTable table, boolean isTrial) throws IOException, InterruptedException, Unpublishable {
    Claim claim = Writers.of(fileSystem, table.root).stage();
    try {
      // This also ends a publication that broke off, which puts the held files back or leaves the receipt.
      claim.takeTurn();
      if (fileSystem.exists(receipt())) return;
      List<Layer> layers = layers();
      if (layers.isEmpty()) throw Unpublishable.gone("the folder " + folder + " has been deleted");
      Change whole = new Change();
      for (Layer layer : layers) {
        Map<String, String> digests = digestsOf(filesUnder(table, layer.change.replaced), layer.change);
        for (Map.Entry<String, String> now : digests.entrySet()) {
          if (!now.getValue().equals(layer.digests.get(now.getKey()))) throw Unpublishable.conflict(now.getKey());
        }
        whole.followWith(layer.change);
      }
      if (!isTrial) new Switch(table, claim.staging, whole).perform(receipt());
    } catch (Exception failure) {
      claim.close();
      // It may have come after the rows were shown.
      if (!fileSystem.exists(receipt())) throw failure;
    } finally {
      claim.close();
    }
  }

  void discard(HiveTable table) throws IOException, InterruptedException {
    if (!fileSystem.exists(folder)) return;
    Claim claim = Writers.of(fileSystem, table.root).claimIn(table.root);
    try {
      claim.takeTurn();
      // First, so that a publisher that comes late finds nothing, rather than a part.
      fileSystem.delete(recordOf(0), false);
      fileSystem.delete(folder, true);
    } finally {
      claim.close();
    }
  }

  private HiveTable tableOf(InsertIntoHadoopFsRelationCommand insert) throws IOException {
    CatalogTable table = insert.catalogTable().get();
    return HiveTable.find(fileSystem, table.database(), table.identifier().table());
  }

  /** By partition. A copy keeps these names, so they are the same wherever readers are sent. */
  private Map<String, Set<String>> filesUnder(HiveTable table, Collection<String> prefixes) throws IOException {
    Change covering = new Change();
    covering.replaced.addAll(prefixes);
    Map<String, Set<String>> files = new TreeMap<>();
    for (Map.Entry<String, Path> partition : table.locations(prefixes).entrySet()) {
      if (!covering.replaces(partition.getKey())) continue;
      files.put(partition.getKey(), Folders.filesIn(fileSystem, partition.getValue()).keySet());
    }
    return files;
  }

  private static Map<String, String> digestsOf(Map<String, Set<String>> files, Change change) {
    Map<String, StringBuilder> names = new TreeMap<>();
    for (String prefix : change.replaced) names.put(prefix, new StringBuilder());
    files.forEach((partition, ofPartition) -> {
      if (!change.replaces(partition)) return;
      for (String file : ofPartition) {
        names.get(change.prefixThatReplaces(partition)).append(partition + "/" + file + "\n");
      }
    });
    Map<String, String> digests = new TreeMap<>();
    names.forEach((prefix, all) ->
        digests.put(prefix, UUID.nameUUIDFromBytes(all.toString().getBytes(UTF_8)).toString()));
    return digests;
  }

  private Path recordOf(int layer) {
    return new Path(folder, layer + ".layer");
  }

  private Path receipt() {
    return new Path(folder, "published");
  }
}
