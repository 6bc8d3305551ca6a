package flintwheel.kit.write;

/** Another writer has changed what some held rows replace, or they are no longer there. */
final class Unpublishable extends Exception {
  private static final long serialVersionUID = 1;

  final String outcome;

  private Unpublishable(String outcome, String cause) {
    super(cause);
    this.outcome = outcome;
  }

  static Unpublishable conflict(String partition) {
    String what = partition.isEmpty() ? "the table" : "its partition " + partition;
    return new Unpublishable("conflict", "another writer has changed " + what + " since the job wrote there");
  }

  static Unpublishable gone(String cause) {
    return new Unpublishable("gone", cause);
  }
}
