package flintwheel.kit;

import java.io.BufferedReader;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.Reader;
import java.io.Writer;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.URISyntaxException;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/**
 * Livy stops reading a batch's output at the first byte that is not in its locale's encoding. The pipe
 * then fills, and the job hangs. So all output goes through a filter that replaces such bytes.
 *
 * <p>The filter takes over the file descriptors, which scripts, child processes and native code write to
 * as well. It is a process of its own, as the JVM prints a thread dump while all its threads stand still.
 */
public final class OutputFilter {
  private static final int STDOUT = 1;
  private static final int STDERR = 2;
  private static final String READY = "ready";
  /** A process that the job leaves behind may keep the pipe open. */
  private static final long DRAIN_SECONDS = 5;

  /** Public only so that py4j can call it. In cluster mode, Livy does not read the driver's output. */
  public void install() {
    if (new Settings().isClusterMode()) return;
    try {
      divert();
    } catch (IOException | ReflectiveOperationException | URISyntaxException | RuntimeException failure) {
      Attempt.log("the job's output reaches Livy unfiltered (" + failure + ").");
    }
  }

  private static void divert() throws IOException, ReflectiveOperationException, URISyntaxException {
    // The JDK's only way to these system calls.
    Method dup = JvmExit.method("sun.nio.ch.InheritedChannel", "dup", int.class);
    Method dup2 = JvmExit.method("sun.nio.ch.InheritedChannel", "dup2", int.class, int.class);
    Field inner = field(FilterOutputStream.class, "out");
    Field number = field(FileDescriptor.class, "fd");
    Object stdout = dup.invoke(null, STDOUT);
    Object stderr = dup.invoke(null, STDERR);
    Process filter = start();
    OutputStream pipe = filter.getOutputStream();
    // Livy closes its end when the JVM is gone, so the last lines must be through by then.
    JvmExit.afterAll(() -> {
      try {
        dup2.invoke(null, stdout, STDOUT);
        dup2.invoke(null, stderr, STDERR);
        pipe.close();
        Thread.interrupted();
        filter.waitFor(DRAIN_SECONDS, TimeUnit.SECONDS);
      } catch (IOException | ReflectiveOperationException | InterruptedException failure) {
        Attempt.log("the end of the log may be missing (" + failure + ").");
      }
    });
    Object input = number.get(((FileOutputStream) inner.get(pipe)).getFD());
    dup2.invoke(null, input, STDOUT);
    dup2.invoke(null, input, STDERR);
  }

  private static Process start() throws IOException, URISyntaxException {
    String java = Paths.get(System.getProperty("java.home"), "bin", "java").toString();
    File kit = new File(OutputFilter.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    ProcessBuilder builder = new ProcessBuilder(java, "-Xmx16m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1",
        "-XX:-UsePerfData", "-cp", kit.getPath(), OutputFilter.class.getName());
    // They are meant for the driver, and may name an agent, a port or a larger heap.
    builder.environment().keySet().removeAll(Arrays.asList("JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS"));
    Process filter = builder.redirectOutput(ProcessBuilder.Redirect.INHERIT).start();
    // A job that ends at once would delete the jar before the filter has read it.
    BufferedReader messages = new BufferedReader(new InputStreamReader(filter.getErrorStream()));
    if (messages.lines().noneMatch(READY::equals)) throw new IOException(java + " did not start the filter");
    return filter;
  }

  private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  /** The filter itself. It inherits Livy's locale. */
  public static void main(String[] args) throws IOException {
    String encoding = System.getProperty("sun.jnu.encoding");
    Reader input = new InputStreamReader(System.in, encoding);
    Writer output = new OutputStreamWriter(System.out, encoding);
    System.err.println(READY);
    char[] buffer = new char[8192];
    for (int length; (length = input.read(buffer)) >= 0; ) {
      output.write(buffer, 0, length);
      output.flush();
    }
  }
}
