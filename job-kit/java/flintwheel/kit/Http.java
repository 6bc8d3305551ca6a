package flintwheel.kit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Scanner;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.commons.io.IOUtils;

/** Idempotent requests, repeated through an outage for as long as the caller's patience lasts. */
final class Http {
  private static final int CONNECT_TIMEOUT_MS = 5_000;
  private static final int READ_TIMEOUT_MS = 20_000;
  private static final long FIRST_PAUSE_MS = 200;
  private static final long LONGEST_PAUSE_MS = 5_000;

  interface Request {
    int send() throws IOException;
  }

  static final class Answer {
    int status;
    /** Empty unless the status is 200. */
    String body = "";
  }

  private Http() {}

  /** Returns the first reply that is an answer rather than an outage. */
  static Answer post(String url, String token, Json body, Duration patience)
      throws IOException, InterruptedException {
    Answer answer = new Answer();
    answer.status = retry(patience, () -> {
      HttpURLConnection connection = (HttpURLConnection) open(URI.create(url));
      try {
        // A redirect would turn the POST into a GET, and a login page's 200 into a won claim.
        connection.setInstanceFollowRedirects(false);
        connection.setRequestProperty("Authorization", "Bearer " + token);
        connection.setRequestProperty("Content-Type", "application/json");
        connection.setDoOutput(true);
        try (OutputStream stream = connection.getOutputStream()) {
          stream.write(body.toString().getBytes(UTF_8));
        }
        int status = connection.getResponseCode();
        if (status == HttpURLConnection.HTTP_OK) answer.body = readWhole(connection);
        return status;
      } finally {
        connection.disconnect();
      }
    });
    return answer;
  }

  static void download(URI source, Path target, Duration patience)
      throws IOException, InterruptedException {
    int status = retry(patience, () -> {
      URLConnection connection = open(source);
      if (connection instanceof HttpURLConnection) {
        int answer = ((HttpURLConnection) connection).getResponseCode();
        if (answer != HttpURLConnection.HTTP_OK) return answer;
      }
      try (InputStream stream = connection.getInputStream()) {
        long bytes = Files.copy(stream, target, StandardCopyOption.REPLACE_EXISTING);
        if (bytes < connection.getContentLengthLong()) throw new IOException("The download broke off");
      }
      return HttpURLConnection.HTTP_OK;
    });
    if (status != HttpURLConnection.HTTP_OK) {
      // The rest of the URL may be a signature.
      throw new IOException(source.getHost() + " answered HTTP " + status + " for " + target.getFileName());
    }
  }

  static URLConnection open(URI uri) throws IOException {
    URLConnection connection = uri.toURL().openConnection();
    connection.setConnectTimeout(CONNECT_TIMEOUT_MS);
    connection.setReadTimeout(READ_TIMEOUT_MS);
    return connection;
  }

  /** A body that breaks off gives what came of it. */
  static String read(InputStream stream) {
    if (stream == null) return "";
    try (Scanner whole = new Scanner(stream, UTF_8.name()).useDelimiter("\\A")) {
      return whole.hasNext() ? whole.next() : "";
    }
  }

  /** Half a reply to a claim would start the job without some of its secrets. */
  private static String readWhole(URLConnection connection) throws IOException {
    try (InputStream stream = connection.getInputStream()) {
      byte[] bytes = IOUtils.toByteArray(stream);
      if (bytes.length < connection.getContentLengthLong()) throw new IOException("The reply broke off");
      return new String(bytes, UTF_8);
    }
  }

  static int retry(Duration patience, Request request) throws IOException, InterruptedException {
    long startNanos = System.nanoTime();
    for (long pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS)) {
      try {
        int status = request.send();
        if (status >= 200 && status < 500 && status != 408 && status != 429) return status;
        throw new IOException("HTTP " + status);
      } catch (IOException outage) {
        if (System.nanoTime() - startNanos >= patience.toNanos()) throw outage;
      }
      Thread.sleep(ThreadLocalRandom.current().nextLong(pauseMs / 2, pauseMs));
    }
  }
}
