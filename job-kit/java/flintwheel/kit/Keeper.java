package flintwheel.kit;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;

/** The attempt's session at heartbeat-keeper. A path is `txns/ID` or `locks/ID`. */
final class Keeper {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private final String sessionUrl;
  private final String token;

  Keeper(Settings settings) {
    String url = settings.optional("keeperUrl");
    if (url == null) {
      throw new IllegalStateException(
          "No keeper is known to this job. Run it through Flintwheel, with FLINTWHEEL_KEEPER_URL set.");
    }
    sessionUrl = url + "/v1/sessions/" + settings.required("attempt") + "/";
    token = settings.required("token");
  }

  void register(String path) throws IOException, InterruptedException {
    send("PUT", path, PATIENCE);
  }

  /** The keeper stops beating it, and releases it at the session's end if the job has not. */
  void discard(String path) throws IOException, InterruptedException {
    send("PUT", "discarded/" + path, PATIENCE);
  }

  /** As discard, but false at once if the keeper does not take it. */
  boolean tryDiscard(String path) throws InterruptedException {
    return tell("PUT", "discarded/" + path);
  }

  /** For what the metastore no longer has. The keeper looks for itself, now or at its next heartbeat. */
  void noteLoss(String path) throws InterruptedException {
    tell("PUT", path);
  }

  /** For what is committed, rolled back or unlocked. An outage must not fail a job whose work is done. */
  void noteEnd(String path) throws InterruptedException {
    // Unheard, the keeper finds out by its next heartbeat, or at the session's end.
    tell("DELETE", path);
  }

  private boolean tell(String method, String path) throws InterruptedException {
    try {
      send(method, path, Duration.ZERO);
      return true;
    } catch (IOException unheard) {
      return false;
    }
  }

  private void send(String method, String path, Duration patience) throws IOException, InterruptedException {
    String[] problem = {""};
    String request = method + " " + sessionUrl + path;
    int status;
    try {
      status = Http.retry(patience, () -> {
        HttpURLConnection connection = (HttpURLConnection) Http.open(URI.create(sessionUrl + path));
        try {
          connection.setRequestMethod(method);
          connection.setInstanceFollowRedirects(false);
          connection.setRequestProperty("Authorization", "Bearer " + token);
          int answer = connection.getResponseCode();
          problem[0] = Http.read(connection.getErrorStream());
          return answer;
        } finally {
          connection.disconnect();
        }
      });
    } catch (IOException outage) {
      throw new IOException("The keeper did not answer " + request + ": " + outage, outage);
    }
    if (status != HttpURLConnection.HTTP_OK) {
      throw new IOException("The keeper refused " + request + " with HTTP " + status + ": " + problem[0]);
    }
  }
}
