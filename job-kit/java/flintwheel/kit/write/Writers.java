package flintwheel.kit.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.AccessControlException;

/**
 * All who write one place, found by the hidden entries in it and beside it. A writer is dead once
 * Flintwheel says that its attempt has ended, or when its heartbeat has long been silent.
 */
final class Writers {
  private static final String PREFIX = ".flintwheel-write-";
  /** Then come the key, the attempt, a number for the claim, and the entry's suffix. */
  private static final Pattern ENTRY =
      Pattern.compile("(" + Pattern.quote(PREFIX) + "([0-9a-f]{8})-([0-9a-f-]{36})-[0-9a-f]{8})(|\\..*)");
  private static final long SILENCE_MS = TimeUnit.MINUTES.toMillis(15);

  private final FileSystem fileSystem;
  private final Path place;
  private final String key;

  private Writers(FileSystem fileSystem, Path place, String subject) {
    this.fileSystem = fileSystem;
    this.place = place;
    this.key = UUID.nameUUIDFromBytes(subject.getBytes(UTF_8)).toString().substring(0, 8);
  }

  static Writers of(FileSystem fileSystem, Path place) {
    return new Writers(fileSystem, place, place.getName());
  }

  /** Those who create a table there. Their turn lasts longer than a write's, and holds up no write. */
  static Writers creating(FileSystem fileSystem, Path place) {
    return new Writers(fileSystem, place, place.getName() + "/creation");
  }

  Claim claimIn(Path folder) {
    String number = UUID.randomUUID().toString().substring(0, 8);
    return new Claim(this, fileSystem, new Path(folder, PREFIX + key + "-" + Attempts.own() + "-" + number));
  }

  /**
   * Makes a staging folder. For a place that does not exist yet it lies beside it, since Spark would take
   * even a hidden entry inside for a finished write, and refuse or skip the retry.
   */
  Claim stage() throws IOException {
    if (!place.isRoot() && !fileSystem.isDirectory(place)) {
      try {
        return stageIn(place.getParent());
      } catch (AccessDeniedException | AccessControlException onlyInside) {
        // An object store can grant a prefix that nothing is under yet.
        return stageIn(place);
      }
    }
    return stageIn(place);
  }

  /** A dead writer that had begun to publish is left to whoever next has its turn. True if others live. */
  boolean clearAwayTheDead() throws IOException, InterruptedException {
    boolean needsTurn = false;
    boolean othersLive = false;
    for (Writer writer : judged(list())) {
      othersLive |= !writer.isDead && !writer.attempt.equals(Attempts.own());
      if (!writer.isDead) continue;
      if (writer.hasTurn()) needsTurn |= writer.key.equals(key);
      else remove(writer);
    }
    if (!needsTurn) return othersLive;
    Claim claim = claimIn(fileSystem.isDirectory(place) ? place : place.getParent());
    try {
      claim.takeTurn();
    } finally {
      claim.close();
    }
    return othersLive;
  }

  boolean areSameAs(Writers others) {
    return place.equals(others.place) && key.equals(others.key);
  }

  List<Writer> withTurnBesides(Claim own) throws IOException {
    List<Writer> writers = list();
    String ownName = own.staging.getName();
    writers.removeIf(other -> !other.hasTurn() || !other.key.equals(key) || other.staging.getName().equals(ownName));
    return judged(writers);
  }

  private Claim stageIn(Path folder) throws IOException {
    Claim claim = claimIn(folder);
    try {
      if (fileSystem.mkdirs(Swap.oldFolderOf(claim.staging))) return claim;
      throw new IOException("No staging folder could be made in " + folder + ". Check that it may be written.");
    } catch (IOException | RuntimeException failure) {
      claim.forget();
      throw failure;
    }
  }

  private List<Writer> list() throws IOException {
    List<FileStatus> entries = new ArrayList<>();
    for (Path folder : place.isRoot() ? new Path[] {place} : new Path[] {place, place.getParent()}) {
      try {
        entries.addAll(Swap.list(fileSystem, folder));
      } catch (AccessDeniedException | AccessControlException closed) {
        // This user's writers cannot stage there either.
      }
    }
    Map<Path, Writer> writers = new HashMap<>();
    for (FileStatus entry : entries) {
      Matcher name = ENTRY.matcher(entry.getPath().getName());
      if (!name.matches()) continue;
      Path staging = new Path(entry.getPath().getParent(), name.group(1));
      writers.computeIfAbsent(staging, path -> new Writer(path, name.group(2), name.group(3)))
          .entries.put(name.group(4), entry);
    }
    return new ArrayList<>(writers.values());
  }

  private static List<Writer> judged(List<Writer> writers) {
    Set<String> ended = Attempts.endedAmong(writers.stream().map(writer -> writer.attempt).collect(Collectors.toSet()));
    long silentSinceMs = System.currentTimeMillis() - SILENCE_MS;
    for (Writer writer : writers) {
      writer.isDead = ended.contains(writer.attempt) || Claim.isLeft(writer.staging)
          || !writer.wasSeenSince(silentSinceMs);
    }
    return writers;
  }

  void remove(Writer dead) {
    try {
      Writer.remove(fileSystem, dead.staging, dead.entries.keySet());
    } catch (IOException failure) {
      Background.log(dead.staging + ", which a dead job left, could not be removed (" + failure + ").");
    }
  }

  @Override
  public String toString() {
    return place.toString();
  }
}
