package flintwheel.kit.write;

import java.lang.reflect.InvocationTargetException;
import java.util.Collection;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.execution.command.AlterTableAddPartitionCommand;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.PartitioningUtils;
import scala.Option;
import scala.Tuple2;
import scala.collection.immutable.List;
import scala.collection.immutable.Nil$;

/** A table's partitions in its catalog. */
final class Partitions {
  private final CatalogTable table;

  private Partitions(CatalogTable table) {
    this.table = table;
  }

  /** Null if readers find the partitions by listing folders. */
  static Partitions trackedFor(InsertIntoHadoopFsRelationCommand insert) {
    if (insert.catalogTable().isEmpty()) return null;
    CatalogTable table = insert.catalogTable().get();
    boolean isTracked = table.tracksPartitionsInCatalog()
        && table.partitionSchema().length() > 0
        && SparkSession.active().sessionState().conf().manageFilesourcePartitions();
    return isTracked ? new Partitions(table) : null;
  }

  /** Adds those that are missing. By reflection, since Scala 2.13 has another type of Seq. */
  void add(Collection<String> folders) throws ReflectiveOperationException {
    @SuppressWarnings("unchecked")
    List<Object> specs = (List<Object>) (Object) Nil$.MODULE$;
    for (String folder : folders) {
      specs = specs.$colon$colon(new Tuple2<>(PartitioningUtils.parsePathFragment(folder), Option.empty()));
    }
    Class<?> type = AlterTableAddPartitionCommand.class;
    Object command = type.getConstructors()[0].newInstance(table.identifier(), specs, true);
    try {
      type.getMethod("run", SparkSession.class).invoke(command, SparkSession.active());
    } catch (InvocationTargetException failure) {
      throw Unchecked.rethrow(failure.getCause());
    }
  }
}
