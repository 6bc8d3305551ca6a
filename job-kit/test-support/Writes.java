import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.Map;
import java.util.TreeMap;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Takes steps FOLDER:MODE:VERSION[:FAULT]. Each writes two rows to each of three days, and prints its table. */
public class Writes {
  private static volatile String fault = "";

  public static class Disk extends LocalFileSystem {
    private int published;

    @Override
    public boolean rename(Path from, Path to) throws IOException {
      // As on an object store, where a folder is renamed file by file.
      if (fault.equals("tear") && to.getParent().getName().equals("old") && isDirectory(from)) {
        Path first = listStatus(from)[0].getPath();
        mkdirs(to);
        super.rename(first, new Path(to, first.getName()));
        throw new IOException("the store failed");
      }
      // When one day has its new files, and the others have not.
      boolean publishes = from.toString().contains("/new/day=") && !to.toString().contains(".flintwheel-");
      if (fault.matches("die|fail") && publishes && ++published % 2 == 0) {
        if (fault.equals("die")) Runtime.getRuntime().halt(137);
        throw new IOException("the disk failed");
      }
      return super.rename(from, to);
    }

    @Override
    public boolean mkdirs(Path folder) throws IOException {
      if (fault.equals("closed") && !folder.toString().contains("/granted")) throw new AccessDeniedException("no");
      return super.mkdirs(folder);
    }
  }

  public static void main(String[] args) throws Exception {
    SparkSession spark = SparkSession.builder().getOrCreate();
    spark.sparkContext().setLogLevel("OFF");
    for (String argument : args) {
      String[] step = (argument + ":").split(":", -1);
      Dataset<Row> rows = spark.range(0, 6, 1, 2)
          .selectExpr("'" + step[2] + "' AS version", "char(97 + id % 3) AS day");
      fault = step[3];
      Thread writer = new Thread(() -> rows.write().mode(step[1]).partitionBy("day").csv(step[0]));
      // As on a thread of Java's common pool.
      writer.setContextClassLoader(ClassLoader.getSystemClassLoader());
      writer.start();
      writer.join();
      Map<String, Integer> counts = new TreeMap<>();
      for (Row row : spark.read().schema("version STRING, day STRING").csv(step[0]).collectAsList()) {
        counts.merge(row.getString(0), 1, Integer::sum);
      }
      System.out.println("table " + counts);
    }
  }
}
