package flintwheel.kit.write;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.SessionCatalog;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.types.StructType;
import scala.Product;
import scala.runtime.AbstractFunction1;
import scala.runtime.BoxedUnit;

/**
 * Makes jobs that would create one table take turns. Spark writes a new table's files before it registers
 * the table, so each would replace the others' rows. The first now creates it, and the others find it there.
 */
public final class TableCreation extends AbstractFunction1<SparkSessionExtensions, BoxedUnit> {
  private static final Pattern COMMANDS =
      Pattern.compile("(Optimized)?Create(DataSource|Hive|)Table(AsSelect)?Command");
  /** From Spark 4.1 on, saveAsTable runs the first within the second. */
  private static final List<String> WRITES_FIRST =
      Arrays.asList("CreateDataSourceTableAsSelectCommand", "SaveAsV1TableCommand");

  @Override
  public BoxedUnit apply(SparkSessionExtensions extensions) {
    extensions.injectOptimizerRule(session -> new Rule<LogicalPlan>() {
      @Override
      public LogicalPlan apply(LogicalPlan plan) {
        Statement statement = createsTable(plan) ? Statement.current() : null;
        try {
          return statement == null ? plan : inItsTurn(session, statement, plan);
        } catch (Exception failure) {
          throw Unchecked.rethrow(failure);
        }
      }
    });
    return BoxedUnit.UNIT;
  }

  /** For a script that sets spark.sql.extensions itself, and so drops this one. By now it is too late to append. */
  static void refuseIfOvertaken(Path target) throws IOException, InterruptedException {
    Statement current = Statement.current();
    Object command = current == null ? null : current.outermost().plan();
    if (command == null || !WRITES_FIRST.contains(command.getClass().getSimpleName())) return;
    SparkSession session = SparkSession.active();
    CatalogTable table = part(command, CatalogTable.class);
    if (wasThere(table) || !placeOf(session, table).equals(target)) return;
    if (existsInItsTurn(session, current.outermost(), table)) {
      throw new IOException("Another job has just created " + table.qualifiedName() + ", so nothing was written. "
          + "Run this job again. Jobs wait for each other here, unless their code sets spark.sql.extensions: "
          + "move that setting to the job's conf.");
    }
  }

  /** Gives the command as Spark would have made it, had the job come after whoever created the table. */
  private static LogicalPlan inItsTurn(SparkSession session, Statement statement, LogicalPlan command)
      throws Exception {
    CatalogTable table = part(command, CatalogTable.class);
    SessionCatalog catalog = session.sessionState().catalog();
    if (!command.getClass().getSimpleName().contains("AsSelect")) {
      // Spark refuses a managed table whose folder another job has just begun to fill.
      boolean isManaged = table.storage().locationUri().isEmpty();
      if (isManaged && !catalog.tableExists(table.identifier())) existsInItsTurn(session, statement, table);
      return command;
    }
    boolean wasThere = wasThere(table);
    // A Hive table is registered first, and dropped with everybody's rows if its creator then fails.
    if (wasThere && !command.getClass().getSimpleName().contains("Hive")) return command;
    boolean exists = existsInItsTurn(session, statement, table);
    if (wasThere && !exists) {
      throw new IOException(table.qualifiedName() + " has just been dropped, as happens when the job that creates "
          + "it fails, so nothing was written. Run this job again.");
    }
    if (wasThere || !exists) return command;

    SaveMode mode = part(command, SaveMode.class);
    if (mode == SaveMode.Overwrite) {
      catalog.dropTable(table.identifier(), true, false);
      return inItsTurn(session, statement, command);
    }
    if (mode != SaveMode.Append) return command;
    CatalogTable created = catalog.getTableMetadata(table.identifier());
    if (!layout(table, part(command, LogicalPlan.class).schema()).equals(layout(created, created.schema()))) {
      throw new IOException("Another job has just created " + table.qualifiedName() + " with other columns, "
          + "partitions, buckets or format, so nothing was written. Run this job again, to append to it by name.");
    }
    return command.makeCopy(partsOf(command).map(part -> part == table ? created : part).toArray());
  }

  /** Waits for whoever creates the table. If it then does not exist, this statement keeps the turn. */
  private static boolean existsInItsTurn(SparkSession session, Statement statement, CatalogTable table)
      throws IOException, InterruptedException {
    SessionCatalog catalog = session.sessionState().catalog();
    Path place = placeOf(session, table);
    FileSystem fileSystem = place.getFileSystem(session.sessionState().newHadoopConf());
    Writers creators = Writers.creating(fileSystem, place);
    if (place.isRoot() || statement.hasTurnAmong(creators)) return catalog.tableExists(table.identifier());

    Claim claim = creators.claimIn(place.getParent());
    statement.holdToTheEnd(claim);
    try {
      claim.takeTurn();
    } catch (IOException closed) {
      Background.log("jobs that create " + table.qualifiedName() + " cannot take turns (" + closed + ").");
    }
    boolean exists = catalog.tableExists(table.identifier());
    if (exists) claim.close();
    return exists;
  }

  private static Path placeOf(SparkSession session, CatalogTable table) throws IOException {
    boolean isGiven = table.storage().locationUri().isDefined();
    SessionCatalog catalog = session.sessionState().catalog();
    Path path = new Path(isGiven ? table.location() : catalog.defaultTablePath(table.identifier()));
    return path.getFileSystem(session.sessionState().newHadoopConf()).makeQualified(path);
  }

  /** Spark gives the command a table's columns only if it has found the table. */
  private static boolean wasThere(CatalogTable table) {
    return table.schema().length() > 0;
  }

  private static List<Object> layout(CatalogTable table, StructType schema) {
    String format = table.provider().get().toLowerCase(Locale.ROOT);
    // partitionColumnNames has another type in Scala 2.13.
    Object partitions = table.toLinkedHashMap().get("Partition Columns");
    return Arrays.asList(schema.catalogString(), partitions, table.bucketSpec(), format);
  }

  private static boolean createsTable(Object plan) {
    return COMMANDS.matcher(plan.getClass().getSimpleName()).matches();
  }

  /** By its type, since these commands order and name their parts differently. */
  private static <Part> Part part(Object command, Class<Part> type) {
    return type.cast(partsOf(command).filter(type::isInstance).findFirst().get());
  }

  private static Stream<Object> partsOf(Object command) {
    Product parts = (Product) command;
    return IntStream.range(0, parts.productArity()).mapToObj(parts::productElement);
  }
}
