package flintwheel.kit.write;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTablePartition;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.catalog.ExternalCatalog;
import org.apache.spark.sql.execution.datasources.PartitioningUtils;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.immutable.Map$;

/** A table of files, as the metastore has it now. Each change here is one call to it, and so atomic. */
final class HiveTable {
  private static final int STORAGE_OF_TABLE = 2;
  private static final int STORAGE_OF_PARTITION = 1;
  private static final int LOCATION_OF_STORAGE = 0;

  final CatalogTable meta;
  final Path root;
  final FileSystem fileSystem;
  private final ExternalCatalog catalog;
  /** Those that `locations` has seen, so that a move keeps all else that the metastore knows of them. */
  private final Map<String, CatalogTablePartition> seen = new HashMap<>();

  private HiveTable(SparkSession session, FileSystem fileSystem, String database, String name) throws IOException {
    catalog = session.sharedState().externalCatalog();
    meta = catalog.getTable(database, name);
    Path location = new Path(meta.location());
    this.fileSystem = fileSystem == null ? location.getFileSystem(session.sessionState().newHadoopConf()) : fileSystem;
    root = Folders.rootOf(qualified(location));
  }

  /** Null if there is none. Without a file system, it takes the session's. */
  static HiveTable find(FileSystem fileSystem, String database, String name) throws IOException {
    SparkSession session = SparkSession.active();
    try {
      return new HiveTable(session, fileSystem, database, name);
    } catch (Exception failure) {
      if (Reflect.kindOf(failure).matches("NoSuch(Table|Database)Exception")) return null;
      throw failure;
    }
  }

  /** Otherwise they find its partitions by listing folders, and no change in the metastore moves them. */
  static boolean directsItsReaders(CatalogTable table) {
    return table.partitionSchema().length() == 0
        || (table.tracksPartitionsInCatalog()
            && SparkSession.active().sessionState().conf().manageFilesourcePartitions());
  }

  boolean isPartitioned() {
    return meta.partitionSchema().length() > 0;
  }

  boolean isManaged() {
    return meta.tableType().equals(CatalogTableType.MANAGED());
  }

  /** Where the partitions under these prefixes are. It may give more of them. */
  Map<String, Path> locations(Collection<String> prefixes) {
    Map<String, Path> locations = new HashMap<>();
    if (!isPartitioned()) locations.put("", qualified(new Path(current().location())));
    if (!isPartitioned() || prefixes.isEmpty()) return locations;
    String common = prefixes.stream().reduce(HiveTable::commonPrefix).get();
    Option<?> spec = common.isEmpty() ? Option.empty() : Option.apply(PartitioningUtils.parsePathFragment(common));
    Object listed = Reflect.call(catalog, "listPartitions", meta.database(), name(), spec);
    StructType columns = meta.partitionSchema();
    for (CatalogTablePartition partition : Reflect.<CatalogTablePartition>itemsOf(listed)) {
      String name = PartitioningUtils.getPathFragment(partition.spec(), columns);
      seen.put(name, partition);
      locations.put(name, qualified(new Path(partition.location())));
    }
    return locations;
  }

  void move(Map<String, Path> places) {
    if (places.isEmpty()) return;
    if (!isPartitioned()) {
      CatalogTable table = current();
      catalog.alterTable(Reflect.copy(table, STORAGE_OF_TABLE, at(table.storage(), places.get(""))));
      return;
    }
    if (!seen.keySet().containsAll(places.keySet())) locations(places.keySet());
    List<CatalogTablePartition> moved = new ArrayList<>();
    places.forEach((name, place) ->
        moved.add(Reflect.copy(seen.get(name), STORAGE_OF_PARTITION, at(seen.get(name).storage(), place))));
    Reflect.call(catalog, "alterPartitions", meta.database(), name(), Reflect.seqOf(moved));
  }

  /** One that another writer has just added is left as it is. */
  void add(Map<String, Path> places) {
    if (places.isEmpty()) return;
    List<CatalogTablePartition> added = new ArrayList<>();
    places.forEach((name, place) -> added.add(partition(name, at(meta.storage(), place))));
    Reflect.call(catalog, "createPartitions", meta.database(), name(), Reflect.seqOf(added), true);
  }

  /** Their files stay. */
  void drop(Collection<String> partitions) {
    if (partitions.isEmpty()) return;
    List<?> specs = partitions.stream().map(PartitioningUtils::parsePathFragment).collect(Collectors.toList());
    Reflect.call(catalog, "dropPartitions", meta.database(), name(), Reflect.seqOf(specs), true, false, true);
  }

  static CatalogTablePartition partition(String name, CatalogStorageFormat storage) {
    return new CatalogTablePartition(PartitioningUtils.parsePathFragment(name), storage,
        Map$.MODULE$.empty(), System.currentTimeMillis(), -1, Option.empty());
  }

  String name() {
    return meta.identifier().table();
  }

  private CatalogTable current() {
    return catalog.getTable(meta.database(), name());
  }

  private Path qualified(Path path) {
    return path.makeQualified(fileSystem.getUri(), fileSystem.getWorkingDirectory());
  }

  private static CatalogStorageFormat at(CatalogStorageFormat storage, Path place) {
    return Reflect.copy(storage, LOCATION_OF_STORAGE, Option.apply(place.toUri()));
  }

  private static String commonPrefix(String one, String other) {
    List<String> parts = Arrays.asList(one.split("/"));
    for (int length = parts.size(); length > 0; length--) {
      String prefix = String.join("/", parts.subList(0, length));
      if (Folders.covers(prefix, other)) return prefix;
    }
    return "";
  }
}
