package flintwheel.kit.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.URL;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.commons.io.IOUtils;

/** What Flintwheel knows of other writers. While it is away, they all count as running. */
final class Attempts {
  private static final int IDS_PER_REQUEST = 100;
  private static final int TIMEOUT_MS = 3_000;
  private static String own = System.getProperty("spark.flintwheel.attempt");
  private static UnaryOperator<Set<String>> judge = Attempts::askScheduler;
  private static final String API = System.getProperty("spark.flintwheel.url");
  private static final String TOKEN = System.getProperty("spark.flintwheel.token");

  private Attempts() {}

  static String own() {
    return own;
  }

  /** A context is no attempt, and has no token with which to ask. */
  static void actAs(String id, UnaryOperator<Set<String>> endedAmong) {
    own = id;
    judge = endedAmong;
  }

  static Set<String> endedAmong(Set<String> attempts) {
    Set<String> others = new HashSet<>(attempts);
    others.remove(own);
    return others.isEmpty() ? others : judge.apply(others);
  }

  private static Set<String> askScheduler(Set<String> attempts) {
    List<String> others = new ArrayList<>(attempts);
    Set<String> ended = new HashSet<>();
    try {
      for (int from = 0; from < others.size(); from += IDS_PER_REQUEST) {
        List<String> some = others.subList(from, Math.min(from + IDS_PER_REQUEST, others.size()));
        String answer = ask(some);
        // A gateway's own page may quote the request.
        if (answer.startsWith("{\"ended\":")) some.stream().filter(answer::contains).forEach(ended::add);
      }
    } catch (IOException away) {
      // A later write asks again.
    }
    return ended;
  }

  private static String ask(List<String> attempts) throws IOException {
    URL url = new URL(API + "/v1/attempts/" + own + "/ended-peers?among=" + String.join(",", attempts));
    HttpURLConnection connection = (HttpURLConnection) url.openConnection();
    connection.setConnectTimeout(TIMEOUT_MS);
    connection.setReadTimeout(TIMEOUT_MS);
    connection.setInstanceFollowRedirects(false);
    connection.setRequestProperty("Authorization", "Bearer " + TOKEN);
    try (InputStream body = connection.getInputStream()) {
      return IOUtils.toString(body, UTF_8);
    }
  }
}
