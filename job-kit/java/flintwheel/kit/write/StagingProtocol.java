package flintwheel.kit.write;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.output.FileOutputCommitter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.task.TaskAttemptContextImpl;
import org.apache.spark.internal.io.FileCommitProtocol.TaskCommitMessage;
import org.apache.spark.sql.execution.datasources.InsertIntoHadoopFsRelationCommand;
import org.apache.spark.sql.execution.datasources.SQLHadoopMapReduceCommitProtocol;
import scala.Tuple2;
import scala.collection.Iterator;
import scala.collection.immutable.Nil$;

/** Points Spark's own commit protocol at a staging folder, and publishes what it has committed there. */
public final class StagingProtocol extends SQLHadoopMapReduceCommitProtocol {
  private static final String PARQUET_COMMITTER = "org.apache.parquet.hadoop.ParquetOutputCommitter";

  private final String jobId;
  private final Path target;
  private final boolean isDynamic;
  private final List<Path> toDelete = new ArrayList<>();
  private SQLHadoopMapReduceCommitProtocol sparks;
  /** Null where Hive or the job's own committer does the staging. */
  private StagedWrite write;
  private HiveWrite hiveWrite;

  public StagingProtocol(String jobId, String path, boolean isDynamic) {
    super(jobId, path, isDynamic);
    this.jobId = jobId;
    this.target = new Path(path);
    this.isDynamic = isDynamic;
    this.sparks = new SQLHadoopMapReduceCommitProtocol(jobId, path, isDynamic);
  }

  /** Tasks get Spark's protocol in place of this one, so executors need nothing of the kit. */
  private Object writeReplace() {
    return sparks;
  }

  /** Spark asks for this before it computes an overwrite. The old rows stay until the new ones are complete. */
  @Override
  public boolean deleteWithJob(FileSystem fileSystem, Path path, boolean recursive) {
    toDelete.add(fileSystem.makeQualified(path));
    return true;
  }

  @Override
  public void setupJob(JobContext job) {
    Configuration conf = job.getConfiguration();
    Unchecked.run(() -> {
      FileSystem fileSystem = target.getFileSystem(conf);
      if (HiveWrite.isHivesStaging(target)) {
        if (Statement.current() != null) hiveWrite = new HiveWrite(fileSystem, fileSystem.makeQualified(target));
      } else if (hasDefaultCommitter(conf)) {
        InsertIntoHadoopFsRelationCommand insert = Statement.currentInsert();
        if (insert == null || insert.catalogTable().isEmpty()) {
          TableCreation.refuseIfOvertaken(fileSystem.makeQualified(target));
        }
        write = new StagedWrite(fileSystem, fileSystem.makeQualified(target), insert, isDynamic, toDelete);
        conf.set(FileOutputFormat.OUTDIR, write.output().toString());
        sparks = new SQLHadoopMapReduceCommitProtocol(jobId, write.output().toString(), false);
      } else {
        for (Path old : toDelete) {
          if (!fileSystem.delete(old, true) && fileSystem.exists(old)) {
            throw new IOException(old + " could not be cleared for the overwrite.");
          }
        }
      }
    });
    try {
      sparks.setupJob(job);
    } catch (Exception failure) {
      // Spark aborts nothing that failed to set up.
      if (write != null) write.abandon();
      throw failure;
    }
  }

  @Override
  public void commitJob(JobContext job, scala.collection.Seq<TaskCommitMessage> tasks) {
    Unchecked.run(() -> {
      if (write == null) {
        commitAsSparkDoes(job, tasks);
        if (hiveWrite != null) hiveWrite.takeTurnToLoad();
        return;
      }
      write.gather(filesForOtherLocations(tasks));
      commitAsSparkDoes(job, Nil$.MODULE$);
      write.publish(job.getConfiguration());
      write.endWith(Statement.current());
    });
  }

  /** The same method, as Scala 2.13 declares it. */
  public void commitJob(JobContext job, scala.collection.immutable.Seq<TaskCommitMessage> tasks) {
    commitJob(job, (scala.collection.Seq<TaskCommitMessage>) tasks);
  }

  @Override
  public void abortJob(JobContext job) {
    if (write != null) write.abandon();
    else sparks.abortJob(job);
    if (hiveWrite != null) hiveWrite.abandon();
  }

  private boolean hasDefaultCommitter(Configuration conf) {
    TaskAttemptID anyTask = TaskAttemptID.forName("attempt_0_0000_m_000000_0");
    Class<?> committer = sparks.setupCommitter(new TaskAttemptContextImpl(conf, anyTask)).getClass();
    return committer == FileOutputCommitter.class || committer.getName().equals(PARQUET_COMMITTER);
  }

  private void commitAsSparkDoes(JobContext job, Object tasks) throws Exception {
    for (Method method : sparks.getClass().getMethods()) {
      if (!method.getName().equals("commitJob")) continue;
      try {
        method.invoke(sparks, job, tasks);
        return;
      } catch (InvocationTargetException failure) {
        throw Unchecked.rethrow(failure.getCause());
      }
    }
    throw new NoSuchMethodException("commitJob");
  }

  /** The files of partitions that have a LOCATION of their own: where each is, and where it belongs. */
  @SuppressWarnings("unchecked")
  private static Map<Path, Path> filesForOtherLocations(scala.collection.Seq<TaskCommitMessage> tasks) {
    Map<Path, Path> places = new HashMap<>();
    for (Iterator<TaskCommitMessage> each = tasks.iterator(); each.hasNext(); ) {
      Object files = ((Tuple2<?, ?>) each.next().obj())._1();
      Iterator<Tuple2<String, String>> moves = ((scala.collection.Map<String, String>) files).iterator();
      while (moves.hasNext()) {
        Tuple2<String, String> move = moves.next();
        places.put(new Path(move._1()), new Path(move._2()));
      }
    }
    return places;
  }
}
