package flintwheel.kit.write;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex;
import org.apache.spark.sql.execution.datasources.NoopCache$;
import org.apache.spark.sql.execution.datasources.PartitionDirectory;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.collection.immutable.Map$;

/** A table's files as they will be once one more held layer is published. A proxy, as `Seq` differs by Scala. */
final class HeldIndex implements InvocationHandler {
  private final FileIndex below;
  /** Null for a layer with no rows. */
  private final FileIndex added;
  private final StructField[] columns;
  /** The values of each replaced prefix, by how many there are. */
  private final Map<Integer, Set<List<Object>>> replaced = new HashMap<>();

  private HeldIndex(SparkSession session, CatalogTable table, FileIndex below, HeldFiles.Layer layer)
      throws ReflectiveOperationException {
    this.below = below;
    columns = table.partitionSchema().fields();
    boolean hasFiles = layer.change.incoming.values().stream().anyMatch(folders -> !folders.isEmpty());
    added = !hasFiles ? null : (FileIndex) InMemoryFileIndex.class.getConstructors()[0].newInstance(session,
        Reflect.seqOf(Collections.singleton(layer.folder)), Map$.MODULE$.empty(), Option.apply(table.schema()),
        NoopCache$.MODULE$, Option.empty(), Option.empty());
    String zone = session.sessionState().conf().sessionLocalTimeZone();
    for (String prefix : layer.change.replaced) {
      int length = prefix.isEmpty() ? 0 : prefix.split("/").length;
      StructType named = new StructType(Arrays.copyOf(columns, length));
      InternalRow row = length == 0 ? null : HiveTable.partition(prefix, table.storage()).toRow(named, zone);
      replaced.computeIfAbsent(length, none -> new HashSet<>()).add(valuesOf(row, length));
    }
  }

  static FileIndex over(SparkSession session, CatalogTable table, FileIndex published, HeldFiles held)
      throws IOException, ReflectiveOperationException {
    FileIndex index = published;
    for (HeldFiles.Layer layer : held.layers()) {
      index = (FileIndex) Proxy.newProxyInstance(FileIndex.class.getClassLoader(), new Class<?>[] {FileIndex.class},
          new HeldIndex(session, table, index, layer));
    }
    return index;
  }

  @Override
  public Object invoke(Object proxy, Method method, Object[] given) {
    Object[] arguments = given == null ? new Object[0] : given;
    switch (method.getName()) {
      case "listFiles":
        return listFiles(arguments);
      case "sizeInBytes":
        return Math.max(below.sizeInBytes(), below.sizeInBytes() + (added == null ? 0 : added.sizeInBytes()));
      case "equals":
        return proxy == arguments[0];
      default:
        return Reflect.call(below, method.getName(), arguments);
    }
  }

  private Object listFiles(Object[] filters) {
    List<PartitionDirectory> partitions = Reflect.itemsOf(Reflect.call(below, "listFiles", filters));
    partitions.removeIf(partition -> replaced.entrySet().stream()
        .anyMatch(prefixes -> prefixes.getValue().contains(valuesOf(partition.values(), prefixes.getKey()))));
    if (added != null) partitions.addAll(Reflect.itemsOf(Reflect.call(added, "listFiles", filters)));
    return Reflect.seqOf(partitions);
  }

  private List<Object> valuesOf(InternalRow row, int length) {
    List<Object> values = new ArrayList<>();
    for (int index = 0; index < length; index++) {
      Object value = row.get(index, columns[index].dataType());
      values.add(value instanceof byte[] ? Arrays.toString((byte[]) value) : value);
    }
    return values;
  }
}
