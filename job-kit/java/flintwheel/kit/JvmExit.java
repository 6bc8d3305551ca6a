package flintwheel.kit;

import java.lang.reflect.Method;
import java.nio.ByteOrder;
import java.security.Permission;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.ForkJoinPool;
import java.util.function.Consumer;

/**
 * Tells how the JVM is ending, once its non-daemon threads and every shutdown hook have finished.
 *
 * <p>Java has no public way to run last or to read the exit status, so this reaches into java.lang,
 * which Spark needs open as well. Whatever cannot be learned is given as unknown, never guessed.
 */
final class JvmExit {
  /** The JDK's own hooks take slots 0 to 2 of 10; all ordinary shutdown hooks run in slot 1. */
  private static final int LAST_SLOT = 9;

  /** Per thread, since of several threads that call exit only one ends the JVM. */
  private static final ThreadLocal<Integer> REQUESTED_STATUS = new ThreadLocal<>();

  private JvmExit() {}

  /** The listener gets the status, or nothing if a signal ended the JVM or the status is unknown. */
  static void onExit(Consumer<OptionalInt> listener) throws ReflectiveOperationException {
    addHook(LAST_SLOT - 1, () -> listener.accept(status()));
    if (isBeforeJava17() && System.getSecurityManager() == null) recordExitCalls();
  }

  /** Runs even after the listener. */
  static void afterAll(Runnable hook) throws ReflectiveOperationException {
    addHook(LAST_SLOT, hook);
  }

  private static void addHook(int slot, Runnable hook) throws ReflectiveOperationException {
    method("java.lang.Shutdown", "add", int.class, boolean.class, Runnable.class).invoke(null, slot, false, hook);
  }

  /** Runs on the thread that is ending the JVM, so its stack shows why. */
  private static OptionalInt status() {
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      if (is(frame, "java.lang.Shutdown", "shutdown")) return OptionalInt.of(0);
      if (is(frame, "java.lang.Runtime", "exit")) {
        Integer requested = REQUESTED_STATUS.get();
        return requested != null ? OptionalInt.of(requested) : statusOnStack();
      }
    }
    return OptionalInt.empty();
  }

  /** From Java 17 a security manager prints warnings, and later it is refused. */
  private static boolean isBeforeJava17() {
    return Double.parseDouble(System.getProperty("java.specification.version")) < 17;
  }

  private static void recordExitCalls() {
    // A common pool that is created under a security manager gets restricted threads.
    ForkJoinPool.commonPool();
    System.setSecurityManager(new SecurityManager() {
      @Override
      public void checkExit(int status) {
        REQUESTED_STATUS.set(status);
      }

      @Override
      public void checkPermission(Permission permission) {}

      @Override
      public void checkPermission(Permission permission, Object context) {}
    });
  }

  /** Reads the argument of Shutdown.exit(status), which is the low half of its 64-bit stack slot. */
  private static OptionalInt statusOnStack() {
    if (ByteOrder.nativeOrder() != ByteOrder.LITTLE_ENDIAN) return OptionalInt.empty();
    try {
      Object walker = method("java.lang.LiveStackFrame", "getStackWalker").invoke(null);
      List<Object> frames = new ArrayList<>();
      Consumer<Object> collect = frames::add;
      method("java.lang.StackWalker", "forEach", Consumer.class).invoke(walker, collect);
      for (Object frame : frames) {
        Object element = method("java.lang.StackWalker$StackFrame", "toStackTraceElement").invoke(frame);
        if (!is((StackTraceElement) element, "java.lang.Shutdown", "exit")) continue;
        Object[] locals = (Object[]) method("java.lang.LiveStackFrame", "getLocals").invoke(frame);
        Long slot = (Long) method("java.lang.LiveStackFrame$PrimitiveSlot", "longValue").invoke(locals[0]);
        return OptionalInt.of(slot.intValue());
      }
    } catch (ReflectiveOperationException | RuntimeException unsupported) {
      Attempt.log("this JVM hides its exit status (" + unsupported + "). Livy's state will decide.");
    }
    return OptionalInt.empty();
  }

  private static boolean is(StackTraceElement frame, String className, String methodName) {
    return frame.getClassName().equals(className) && frame.getMethodName().equals(methodName);
  }

  static Method method(String className, String name, Class<?>... parameters)
      throws ReflectiveOperationException {
    Method method = Class.forName(className).getDeclaredMethod(name, parameters);
    method.setAccessible(true);
    return method;
  }
}
