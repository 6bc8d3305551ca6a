package flintwheel.kit.write;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.PartitioningUtils;
import org.apache.spark.sql.types.StructType;

/** What one or more writes do to a table's partitions. */
final class Change {
  /** The prefixes whose old rows go. */
  final Set<String> replaced = new TreeSet<>();
  /** The folders of each partition's new files. One with no folder is there afterwards, if only empty. */
  final SortedMap<String, List<Path>> incoming = new TreeMap<>();

  static Change of(InsertIntoHadoopFsRelationCommand insert, Map<String, Path> written) {
    Change change = new Change();
    written.forEach((partition, folder) -> change.foldersOf(partition).add(folder));
    String named = namedPrefixOf(insert);
    if (written.isEmpty() && insert.staticPartitions().size() == depthOf(insert)) change.foldersOf(named);
    if (insert.mode() != SaveMode.Overwrite) return change;
    if (!insert.dynamicPartitionOverwrite()) change.replaced.add(named);
    for (String partition : written.keySet()) {
      if (!change.replaces(partition)) change.replaced.add(partition);
    }
    return change;
  }

  /** What its `PARTITION (…)` gives values for. */
  static String namedPrefixOf(InsertIntoHadoopFsRelationCommand insert) {
    StructType named = new StructType();
    for (Attribute column : Reflect.<Attribute>itemsOf(Reflect.call(insert, "partitionColumns"))) {
      if (insert.staticPartitions().contains(column.name())) named = named.add(column.name(), column.dataType());
    }
    return PartitioningUtils.getPathFragment(insert.staticPartitions(), named);
  }

  static int depthOf(InsertIntoHadoopFsRelationCommand insert) {
    return Reflect.itemsOf(Reflect.call(insert, "partitionColumns")).size();
  }

  void followWith(Change later) {
    incoming.keySet().removeIf(later::replaces);
    replaced.addAll(later.replaced);
    later.incoming.forEach((partition, folders) -> foldersOf(partition).addAll(folders));
  }

  boolean replaces(String partition) {
    return prefixThatReplaces(partition) != null;
  }

  /** Null if there is none. */
  String prefixThatReplaces(String partition) {
    for (int end = partition.length(); end > 0; end = partition.lastIndexOf('/', end - 1)) {
      if (replaced.contains(partition.substring(0, end))) return partition.substring(0, end);
    }
    return replaced.contains("") ? "" : null;
  }

  Set<String> prefixes() {
    Set<String> prefixes = new TreeSet<>(replaced);
    prefixes.addAll(incoming.keySet());
    return prefixes;
  }

  List<Path> foldersOf(String partition) {
    return incoming.computeIfAbsent(partition, name -> new ArrayList<>());
  }
}
