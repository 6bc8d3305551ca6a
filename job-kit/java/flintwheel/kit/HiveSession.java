package flintwheel.kit;

import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStoreClient;
import org.apache.hadoop.hive.metastore.LockComponentBuilder;
import org.apache.hadoop.hive.metastore.LockRequestBuilder;
import org.apache.hadoop.hive.metastore.api.DataOperationType;
import org.apache.hadoop.hive.metastore.api.LockComponent;
import org.apache.hadoop.hive.metastore.api.LockRequest;
import org.apache.hadoop.hive.metastore.api.LockResponse;
import org.apache.hadoop.hive.metastore.api.LockState;
import org.apache.hadoop.hive.metastore.api.NoSuchLockException;
import org.apache.hadoop.hive.metastore.api.ShowLocksRequest;
import org.apache.hadoop.hive.metastore.api.ShowLocksResponseElement;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.thrift.TException;

/**
 * Hive transactions and locks under this attempt's handle. heartbeat-keeper keeps them alive for as long
 * as the attempt lives. It talks to the metastore of the job's Spark conf or hive-site.xml.
 */
public final class HiveSession {
  private static final long LOCK_POLL_MS = 500;
  private static final long KEEPER_RETRY_MS = 1000;
  private static final long NO_LOCK = 0;
  private static final long NO_TRANSACTION = 0;

  /** So that a second unlock is not taken for a loss. */
  private static final Set<Long> RELEASED_LOCKS = ConcurrentHashMap.newKeySet();

  private interface Call<Result> {
    Result on(HiveMetaStoreClient client) throws TException, IOException, InterruptedException;
  }

  private final Settings settings = new Settings();
  private final Keeper keeper = new Keeper(settings);
  private final HiveConf conf = jobsHiveConf();

  /** Opens a transaction and registers it. If it is neither committed nor rolled back, the attempt fails. */
  public long openTransaction() throws TException, IOException, InterruptedException {
    return call(client -> {
      long id = client.openTxn(user());
      try {
        keepTransaction(id);
      } catch (IOException unkept) {
        client.rollbackTxn(id);
        throw unkept;
      }
      return id;
    });
  }

  /** Registers a transaction that other code has opened. */
  public void keepTransaction(long id) throws IOException, InterruptedException {
    keeper.register("txns/" + id);
  }

  /** Call it before other code aborts the transaction on purpose. If that never does, the attempt's end will. */
  public void forgetTransaction(long id) throws IOException, InterruptedException {
    keeper.discard("txns/" + id);
  }

  /** If this throws, the transaction stays registered, so catching the error does not hide the loss. */
  public void commit(long id) throws TException, IOException, InterruptedException {
    call(client -> {
      client.commitTxn(id);
      return null;
    });
    keeper.noteEnd("txns/" + id);
  }

  /** Aborts the transaction without failing the attempt. */
  public void rollback(long id) throws TException, IOException, InterruptedException {
    forgetTransaction(id);
    call(client -> {
      client.rollbackTxn(id);
      return null;
    });
    keeper.noteEnd("txns/" + id);
  }

  /** Waits for an exclusive lock on the table, outside any transaction. If it is lost, the attempt fails. */
  public long lockTable(String database, String table) throws TException, IOException, InterruptedException {
    LockComponent target = new LockComponentBuilder()
        .setDbName(database)
        .setTableName(table)
        .setExclusive()
        .setOperationType(DataOperationType.NO_TXN)
        .build();
    String tag = settings.required("attempt") + " " + Long.toHexString(ThreadLocalRandom.current().nextLong());
    LockRequest request = new LockRequestBuilder(tag).setUser(user()).addLockComponent(target).build();
    long[] id = {NO_LOCK};
    try {
      return call(client -> {
        LockResponse lock = client.lock(request);
        id[0] = lock.getLockid();
        keeper.register("locks/" + id[0]);
        while (lock.getState() == LockState.WAITING) {
          Thread.sleep(LOCK_POLL_MS);
          lock = client.checkLock(id[0]);
        }
        if (lock.getState() == LockState.ACQUIRED) return id[0];
        throw new IOException("Hive did not grant the lock on " + database + "." + table + ": " + lock);
      });
    } catch (TException | IOException | InterruptedException | RuntimeException failure) {
      // Otherwise the keeper would beat it, and the job's next try would wait behind it.
      try {
        long left = id[0] == NO_LOCK ? lockTagged(tag) : id[0];
        if (left != NO_LOCK) release(left);
      } catch (TException | IOException stillLocked) {
        failure.addSuppressed(stillLocked);
      }
      throw failure;
    }
  }

  /**
   * Throws if the lock was lost, which fails the attempt even if that is caught. After any other error the
   * lock is no longer kept: it goes by Hive's timeout, or at the attempt's end.
   */
  public void unlock(long id) throws TException, IOException, InterruptedException {
    try {
      // Hive unlocks a lock that is gone without complaint.
      call(client -> {
        client.heartbeat(NO_TRANSACTION, id);
        return null;
      });
    } catch (NoSuchLockException gone) {
      if (RELEASED_LOCKS.contains(id)) return;
      keeper.noteLoss("locks/" + id);
      throw new IOException("Hive lock " + id + " was lost, so others may have written to its table.", gone);
    } catch (TException unanswered) {
      // The keeper looks too, before it lets go.
    }
    release(id);
  }

  /** The keeper hears of it first, or it would take the unlock for a loss. Its outage holds up no job. */
  private void release(long id) throws TException, IOException, InterruptedException {
    RELEASED_LOCKS.add(id);
    if (keeper.tryDiscard("locks/" + id)) {
      unlockDiscarded(id);
      return;
    }
    Thread later = new Thread(() -> {
      try {
        while (!keeper.tryDiscard("locks/" + id)) Thread.sleep(KEEPER_RETRY_MS);
        unlockDiscarded(id);
      } catch (TException | IOException | InterruptedException stillLocked) {
        // It goes by Hive's timeout, or at the attempt's end.
      }
    }, "flintwheel-unlock-" + id);
    later.setDaemon(true);
    later.start();
  }

  private void unlockDiscarded(long id) throws TException, IOException, InterruptedException {
    call(client -> {
      client.unlock(id);
      return null;
    });
    keeper.noteEnd("locks/" + id);
  }

  /** Finds a lock whose request took effect although the reply was lost. */
  private long lockTagged(String tag) throws TException, IOException, InterruptedException {
    return call(client -> {
      for (ShowLocksResponseElement lock : client.showLocks(new ShowLocksRequest()).getLocks()) {
        if (tag.equals(lock.getAgentInfo())) return lock.getLockid();
      }
      return NO_LOCK;
    });
  }

  /** A connection for each call, since one would not survive the hours that a transaction may last. */
  private <Result> Result call(Call<Result> call) throws TException, IOException, InterruptedException {
    HiveMetaStoreClient client = new HiveMetaStoreClient(new HiveConf(conf));
    try {
      return call.on(client);
    } finally {
      client.close();
    }
  }

  private static String user() throws IOException {
    return UserGroupInformation.getCurrentUser().getShortUserName();
  }

  private static HiveConf jobsHiveConf() {
    HiveConf conf = new HiveConf();
    for (String key : System.getProperties().stringPropertyNames()) {
      String name = key.replaceFirst("^spark\\.(hadoop\\.|(?=hive\\.))", "");
      if (!name.equals(key)) conf.set(name, System.getProperty(key));
    }
    // Without it, Hive would start an empty metastore of its own in this JVM.
    if (conf.getVar(HiveConf.ConfVars.METASTOREURIS).trim().isEmpty()) {
      throw new IllegalStateException(
          "This job has no Hive Metastore. Set spark.hadoop.hive.metastore.uris in its conf.");
    }
    return conf;
  }
}
