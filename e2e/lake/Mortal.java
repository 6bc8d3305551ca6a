import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.util.Progressable;

/** A disk that the kit loses after so many changes. It can then clean nothing up, as if its driver had died. */
public class Mortal extends LocalFileSystem {
  private static int changesLeft = Integer.MAX_VALUE;

  /** Tells whether it had died. */
  public static synchronized boolean dieAfter(int changes) {
    boolean wasDead = changesLeft < 0;
    changesLeft = changes;
    return wasDead;
  }

  private static synchronized void live(int changes) throws IOException {
    if (Arrays.stream(new Throwable().getStackTrace()).noneMatch(at -> at.getClassName().startsWith("flintwheel."))) return;
    if (changesLeft >= 0) changesLeft -= changes;
    if (changesLeft < 0) throw new IOException("The disk has died");
  }

  @Override
  public boolean rename(Path from, Path to) throws IOException {
    live(1);
    return super.rename(from, to);
  }

  @Override
  public boolean delete(Path path, boolean isRecursive) throws IOException {
    live(1);
    return super.delete(path, isRecursive);
  }

  @Override
  public FSDataOutputStream create(Path path, FsPermission permission, boolean overwrite, int buffer, short copies,
      long block, Progressable progress) throws IOException {
    live(1);
    return super.create(path, permission, overwrite, buffer, copies, block, progress);
  }

  @Override
  public FSDataInputStream open(Path path, int buffer) throws IOException {
    live(0);
    return super.open(path, buffer);
  }
}
