package flintwheel.kit;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URISyntaxException;
import java.util.Collections;
import java.util.function.BiConsumer;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.apache.commons.io.IOUtils;
import org.apache.spark.SparkConf;

/** Turns on the package flintwheel.kit.write. A commit protocol that the job or its cluster names stays. */
final class SafeWrites {
  private static final String PROTOCOL = "spark.sql.sources.commitProtocolClass";
  private static final String EXTENSIONS = "spark.sql.extensions";
  // By name, so that the kit's own class loader does not load a second copy.
  private static final String PACKAGE = "flintwheel.kit.write.";

  private SafeWrites() {}

  /** With `announce`, which takes a table's name and format, the job's writes are held back. */
  static void install(BiConsumer<String, String> announce)
      throws IOException, ReflectiveOperationException, URISyntaxException {
    File kit = new File(SafeWrites.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    System.setProperty("flintwheel.kit.jar", kit.getPath());
    defineBesideSpark(kit);
    if (announce != null) {
      Class.forName(PACKAGE + "HeldBatch").getMethod("install", BiConsumer.class).invoke(null, announce);
    }
    if (System.getProperty(PROTOCOL) != null) return;
    System.setProperty(PROTOCOL, PACKAGE + "StagingProtocol");
    String others = System.getProperty(EXTENSIONS, "").trim();
    System.setProperty(EXTENSIONS, (others.isEmpty() ? "" : others + ",") + PACKAGE + "TableCreation");
  }

  /**
   * Spark looks for these classes in the class loader of whichever thread writes. A thread of Java's
   * common pool sees none of the job's jars, and every thread sees Spark's.
   */
  private static void defineBesideSpark(File kit) throws IOException, ReflectiveOperationException {
    Method define =
        ClassLoader.class.getDeclaredMethod("defineClass", String.class, byte[].class, int.class, int.class);
    try {
      define.setAccessible(true);
    } catch (RuntimeException closedJdk) {
      // Only a standalone cluster starts a driver so, and only for a JVM job, which has the kit's jar.
      return;
    }
    try (JarFile jar = new JarFile(kit)) {
      for (JarEntry entry : Collections.list(jar.entries())) {
        if (entry.isDirectory() || !entry.getName().startsWith(PACKAGE.replace('.', '/'))) continue;
        byte[] code = IOUtils.toByteArray(jar.getInputStream(entry));
        define.invoke(SparkConf.class.getClassLoader(), null, code, 0, code.length);
      }
    }
  }
}
