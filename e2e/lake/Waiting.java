import java.io.File;

/** A Hive function that gives its number once the gate's file is there. */
public class Waiting extends org.apache.hadoop.hive.ql.exec.UDF {
  public Integer evaluate(Integer number, String gate) throws Exception {
    new File(gate + ".reached").createNewFile();
    while (!new File(gate).exists()) Thread.sleep(10);
    return number;
  }
}
