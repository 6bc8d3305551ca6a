import flintwheel.kit.HiveSession;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;

/** Loses its lock just before it unlocks it, writes the error to the given file, and exits with 0. */
public final class Robbed {
  public static void main(String[] args) throws Exception {
    HiveConf conf = new HiveConf();
    conf.setVar(HiveConf.ConfVars.METASTOREURIS, System.getProperty("spark.hadoop.hive.metastore.uris"));
    HiveMetaStoreClient stranger = new HiveMetaStoreClient(conf);
    HiveSession hive = new HiveSession();
    long returned = hive.lockTable("sales", "late");
    hive.unlock(returned);
    hive.unlock(returned);

    long lock = hive.lockTable("sales", "late");
    stranger.unlock(lock);
    try {
      hive.unlock(lock);
    } catch (IOException lost) {
      Files.writeString(Path.of(args[0]), lock + ": " + lost.getMessage());
    }
  }
}
