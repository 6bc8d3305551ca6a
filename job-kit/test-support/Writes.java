import java.io.IOException;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Writes FOLDER MODE:VERSION[:FAULT]...: each step writes two rows to each of three days, and the table is then printed. */
public class Writes {
  private static volatile String fault = "";

  /** Strikes when one day has its new files, and the others have not. */
  public static class Disk extends LocalFileSystem {
    private int published;

    @Override
    public boolean rename(Path from, Path to) throws IOException {
      boolean publishes = from.toString().contains("/new/day=") && !to.toString().contains(".flintwheel-");
      if (!fault.isEmpty() && publishes && ++published % 2 == 0) {
        if (fault.equals("die")) Runtime.getRuntime().halt(137);
        throw new IOException("the disk failed");
      }
      return super.rename(from, to);
    }
  }

  public static void main(String[] args) throws Exception {
    SparkSession spark = SparkSession.builder().getOrCreate();
    spark.sparkContext().setLogLevel("OFF");
    for (int index = 1; index < args.length; index++) {
      String[] step = (args[index] + ":").split(":", -1);
      Dataset<Row> rows = spark.range(0, 6, 1, 1)
          .selectExpr("'" + step[1] + "' AS version", "char(97 + id % 3) AS day");
      fault = step[2];
      Runnable write = () -> rows.write().mode(step[0]).partitionBy("day").csv(args[0]);
      Thread foreign = new Thread(write);
      // As on a thread of Java's common pool.
      foreign.setContextClassLoader(ClassLoader.getSystemClassLoader());
      foreign.start();
      foreign.join();
      Dataset<Row> table = spark.read().schema("version STRING, day STRING").csv(args[0]);
      System.out.println("table " + table.groupBy("version").count().orderBy("version").collectAsList());
    }
  }
}
