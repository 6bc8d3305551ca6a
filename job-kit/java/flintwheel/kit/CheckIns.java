package flintwheel.kit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells Flintwheel that the job still runs, and hears whether it must stop. Only Flintwheel's own
 * answer stops a job: no outage, refusal or gateway's page does. Public only so that py4j can call it.
 */
public final class CheckIns {
  /** As after SIGTERM. */
  private static final int EXIT_STOPPED = 143;
  private static final String STOPPED = "The job stopped itself, because its attempt had ended or was being stopped.";
  /** Short, so that a replica which hangs leaves time to reach another. */
  private static final int TIMEOUT_MS = 4_000;
  private static final int SIGN_OFF_TIMEOUT_MS = 1_000;
  private static final long HALT_AFTER_MS = 60_000;
  private static final Pattern ANSWER = Pattern.compile("\\{\"stop\":(true|false),\"nextInMs\":(\\d{1,12})[,}]");

  private final Settings settings;
  private final CountDownLatch stop = new CountDownLatch(1);
  private volatile long intervalMs = 10_000;
  private volatile boolean isReporting;

  CheckIns(Settings settings) {
    this.settings = settings;
  }

  /** Whether the job may start. Its code waits for the first check-in, so that its silence means something. */
  boolean begin(Duration patience) throws InterruptedException {
    try {
      Http.retry(patience, () -> send("running", TIMEOUT_MS));
    } catch (IOException away) {
      // The claim is won, so the job runs.
    }
    if (isToldToStop()) {
      signOff();
      return false;
    }
    inBackground("flintwheel-check-ins", this::repeat);
    return true;
  }

  /** A script's own process asks this, and stops it. */
  public boolean isToldToStop() {
    return stop.getCount() == 0;
  }

  /** For a job that runs in this JVM. Its shutdown hooks run, and then its end is reported. */
  void exitOnStop() {
    inBackground("flintwheel-exit", () -> {
      stop.await();
      if (!isReporting) System.exit(EXIT_STOPPED);
    });
  }

  /** The job's code has ended. Gives the error to report, which is null for a success. */
  String beforeReport(String error) {
    isReporting = true;
    return error != null && isToldToStop() ? STOPPED : error;
  }

  /** The JVM ends with no report, as when it is killed. This spares a cancel the wait for its silence. */
  void signOff() {
    try {
      if (!isReporting) send("left", SIGN_OFF_TIMEOUT_MS);
    } catch (IOException away) {
      // Its silence says the same, later.
    }
  }

  /** Goes on while the job is stopping, since until then it still runs. */
  private void repeat() throws InterruptedException {
    boolean wasHeard = true;
    while (!(isReporting && isToldToStop())) {
      // Spread, so that jobs which started together, or met one outage, do not come back together.
      double share = ThreadLocalRandom.current().nextDouble(0.4) + (wasHeard ? 0.8 : 0.2);
      Thread.sleep((long) (intervalMs * share));
      try {
        wasHeard = send("running", TIMEOUT_MS) == HttpURLConnection.HTTP_OK;
      } catch (IOException | RuntimeException | OutOfMemoryError unheard) {
        // A job may outlive a full heap, and must not fall silent for it.
        wasHeard = false;
      }
    }
  }

  private int send(String state, int timeoutMs) throws IOException {
    String url = settings.required("url") + "/v1/attempts/" + settings.required("attempt") + "/check-in";
    HttpURLConnection connection = (HttpURLConnection) Http.open(URI.create(url));
    try {
      connection.setConnectTimeout(timeoutMs);
      connection.setReadTimeout(timeoutMs);
      connection.setInstanceFollowRedirects(false);
      connection.setRequestProperty("Authorization", "Bearer " + settings.required("token"));
      connection.setRequestProperty("Content-Type", "application/json");
      connection.setDoOutput(true);
      try (OutputStream stream = connection.getOutputStream()) {
        stream.write(new Json().with("state", state).toString().getBytes(UTF_8));
      }
      int status = connection.getResponseCode();
      if (status == HttpURLConnection.HTTP_OK && state.equals("running")) heed(Http.read(connection.getInputStream()));
      return status;
    } finally {
      connection.disconnect();
    }
  }

  private void heed(String body) {
    Matcher answer = ANSWER.matcher(body);
    if (!answer.lookingAt()) return;
    intervalMs = Long.parseLong(answer.group(2));
    if (answer.group(1).equals("false") || isToldToStop()) return;
    if (!isReporting) Attempt.log("stopping the job, because its attempt has ended or is being stopped.");
    stop.countDown();
    inBackground("flintwheel-halt", this::haltIfStuck);
  }

  /** A shutdown hook of the job's may never return. */
  private void haltIfStuck() throws InterruptedException {
    Thread.sleep(HALT_AFTER_MS);
    if (isReporting) return;
    signOff();
    Runtime.getRuntime().halt(EXIT_STOPPED);
  }

  private interface Work {
    void run() throws InterruptedException;
  }

  private static void inBackground(String name, Work work) {
    Thread thread = new Thread(() -> {
      for (boolean isDone = false; !isDone; ) {
        try {
          work.run();
          isDone = true;
        } catch (InterruptedException notOurs) {
          // The kit interrupts none of its threads, but a job may interrupt all that it finds.
        }
      }
    }, name);
    thread.setDaemon(true);
    thread.start();
  }
}
