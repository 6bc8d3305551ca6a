package flintwheel.kit.write;

/** Scala declares no exceptions, so those of an overridden method must pass as they are. */
final class Unchecked {
  interface Action {
    void run() throws Exception;
  }

  private Unchecked() {}

  static void run(Action action) {
    try {
      action.run();
    } catch (Exception failure) {
      throw rethrow(failure);
    }
  }

  @SuppressWarnings("unchecked")
  static <Failure extends Throwable> RuntimeException rethrow(Throwable failure) throws Failure {
    throw (Failure) failure;
  }
}
