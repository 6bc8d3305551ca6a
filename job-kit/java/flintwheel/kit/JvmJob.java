package flintwheel.kit;

import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import org.apache.hadoop.fs.FileUtil;
import org.apache.spark.SparkConf;
import org.apache.spark.util.ChildFirstURLClassLoader;
import org.apache.spark.util.MutableURLClassLoader;

/**
 * The main class of a wrapped JVM job. The job's jar is not even fetched until the claim is won, and
 * the report waits for the JVM's exit, since a job's work may go on after its main method returns.
 */
public final class JvmJob {
  private static final int EXIT_NOT_CLAIMED = 75;

  private final Attempt attempt;
  private final File scratch;
  private volatile Throwable failure;

  private JvmJob(Attempt attempt) throws IOException {
    this.attempt = attempt;
    this.scratch = Files.createTempDirectory("flintwheel-").toFile();
  }

  public static void main(String[] args) throws Throwable {
    new OutputFilter().install();
    Attempt attempt = new Attempt();
    if (!attempt.claim()) System.exit(EXIT_NOT_CLAIMED);
    new JvmJob(attempt).run(args);
  }

  private void run(String[] args) throws Throwable {
    try {
      JvmExit.onExit(this::finish);
    } catch (ReflectiveOperationException | RuntimeException unsupported) {
      Attempt.log("only an exception can be reported, because this JVM's exit cannot be watched. Add "
          + "--add-opens=java.base/java.lang=ALL-UNNAMED to spark.driver.extraJavaOptions.");
      Runnable hook = () -> finish(failure == null ? OptionalInt.empty() : OptionalInt.of(1));
      Runtime.getRuntime().addShutdownHook(new Thread(hook));
    }
    attempt.checkIns().exitOnStop();
    try {
      attempt.prepare(scratch.getPath());
      File jar = new File(attempt.fetchFile(scratch.getPath()));
      ClassLoader loader = loaderWith(jar);
      Thread.currentThread().setContextClassLoader(loader);
      shareWithExecutors(jar);
      Method main = Class.forName(mainClassName(jar), true, loader).getMethod("main", String[].class);
      if (!Modifier.isStatic(main.getModifiers())) throw new IllegalStateException(main + " must be static");
      main.invoke(null, (Object) args);
    } catch (Throwable thrown) {
      failure = thrown instanceof InvocationTargetException ? thrown.getCause() : thrown;
      throw failure;
    }
  }

  /** A killed job only signs off: waiting on a report would keep its threads running. */
  private void finish(OptionalInt status) {
    // The job's thread may come here interrupted, which would cut every wait short.
    Thread.interrupted();
    try {
      if (status.isPresent()) attempt.report(error(status.getAsInt()));
      else attempt.checkIns().signOff();
    } finally {
      FileUtil.fullyDelete(scratch);
    }
  }

  private String error(int status) {
    if (failure == null) return status == 0 ? null : "The job exited with code " + status + ".";
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    return trace.toString();
  }

  /** The loader that spark-submit would have built: the job's jar comes before its `jars`. */
  private static ClassLoader loaderWith(File jar) throws IOException {
    URLClassLoader submitted = (URLClassLoader) Thread.currentThread().getContextClassLoader();
    List<URL> urls = new ArrayList<>();
    urls.add(jar.toURI().toURL());
    Collections.addAll(urls, submitted.getURLs());
    ClassLoader spark = SparkConf.class.getClassLoader();
    return submitted instanceof ChildFirstURLClassLoader
        ? new ChildFirstURLClassLoader(urls.toArray(new URL[0]), spark)
        : new MutableURLClassLoader(urls.toArray(new URL[0]), spark);
  }

  /** Executors get both jars from the driver, so that they never depend on Flintwheel being up. */
  private static void shareWithExecutors(File jar) {
    String kit = JvmJob.class.getProtectionDomain().getCodeSource().getLocation().toString();
    List<String> jars = new ArrayList<>();
    for (String listed : System.getProperty("spark.jars", "").split(",")) {
      if (!listed.isEmpty()) jars.add(listed.endsWith("/flintwheel-job.jar") ? kit : listed);
    }
    jars.add(jar.toURI().toString());
    System.setProperty("spark.jars", String.join(",", jars));
  }

  private static String mainClassName(File jar) throws IOException {
    String given = new Settings().optional("className");
    if (given != null) return given;
    try (JarFile file = new JarFile(jar)) {
      Manifest manifest = file.getManifest();
      String declared = manifest == null ? null : manifest.getMainAttributes().getValue("Main-Class");
      if (declared != null) return declared.trim();
    }
    throw new IllegalArgumentException(jar.getName() + " has no Main-Class. Give the job a className.");
  }
}
