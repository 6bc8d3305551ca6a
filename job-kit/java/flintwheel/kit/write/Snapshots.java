package flintwheel.kit.write;

import static flintwheel.kit.write.Reflect.call;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the snapshots of an Iceberg table did to its files. */
final class Snapshots {
  private static final String[] KINDS_OF_FILE = {"addedDataFiles", "removedDataFiles", "addedDeleteFiles"};

  private final Object table;

  Snapshots(Object table) {
    this.table = table;
  }

  /**
   * Rows that were added without a look can follow anything. Others were computed from a partition as it was at
   * `first`, so no snapshot in `since` may have touched it.
   */
  void refuseConflict(List<Object> held, boolean hasRead, Object first, List<Object> since) throws Unpublishable {
    Set<Integer> specs = new HashSet<>();
    Set<String> partitions = new HashSet<>();
    for (Object snapshot : held) {
      if (isAppend(snapshot) && !hasRead) continue;
      for (Object file : filesOf(snapshot, KINDS_OF_FILE)) {
        specs.add(call(file, "specId"));
        partitions.add(partitionOf(file));
      }
    }
    if (partitions.isEmpty()) return;
    if (!leadsOnFrom(first, since)) throw Unpublishable.conflict("");
    for (Object snapshot : since) {
      for (Object file : filesOf(snapshot, KINDS_OF_FILE)) {
        // Partitions of different layouts may overlap.
        if (specs.size() > 1 || !specs.contains(Reflect.<Integer>call(file, "specId"))) throw Unpublishable.conflict("");
        if (partitions.contains(partitionOf(file))) throw Unpublishable.conflict(partitionOf(file));
      }
    }
  }

  /** An update of main, yet to be committed, that does what the snapshot did. */
  Object repeat(Object transaction, Object snapshot) {
    List<Object> deletes = filesOf(snapshot, "addedDeleteFiles");
    Object update;
    if (isAppend(snapshot)) {
      update = call(transaction, "newAppend");
      give(update, "appendFile", filesOf(snapshot, "addedDataFiles"));
    } else if (deletes.isEmpty()) {
      update = call(transaction, "newOverwrite");
      give(update, "addFile", filesOf(snapshot, "addedDataFiles"));
      give(update, "deleteFile", filesOf(snapshot, "removedDataFiles"));
    } else {
      update = call(transaction, "newRowDelta");
      give(update, "addRows", filesOf(snapshot, "addedDataFiles"));
      give(update, "addDeletes", deletes);
      give(update, "removeDeletes", filesOf(snapshot, "removedDeleteFiles"));
    }
    // As a cherry-pick says it. Expiring the held snapshot then spares its files.
    return call(update, "set", "source-snapshot-id", String.valueOf(Reflect.<Long>call(snapshot, "snapshotId")));
  }

  /** False if main was rolled back or replaced, or if some of its snapshots since then have been expired. */
  private boolean leadsOnFrom(Object first, List<Object> since) {
    Long firstId = call(first, "snapshotId");
    // The branch of a table with no rows yet begins with an empty snapshot of its own.
    boolean wasEmpty = call(first, "parentId") == null && filesOf(first, KINDS_OF_FILE).isEmpty();
    if (since.isEmpty()) return wasEmpty || call(table, "currentSnapshot") != null;
    Long parent = call(since.get(0), "parentId");
    return parent == null ? wasEmpty : parent.equals(firstId);
  }

  private String partitionOf(Object file) {
    Object spec = Reflect.<Map<Integer, Object>>call(table, "specs").get(Reflect.<Integer>call(file, "specId"));
    return call(spec, "partitionToPath", Reflect.<Object>call(file, "partition"));
  }

  private List<Object> filesOf(Object snapshot, String... kinds) {
    Object io = call(table, "io");
    List<Object> files = new ArrayList<>();
    for (String kind : kinds) Reflect.<Iterable<?>>call(snapshot, kind, io).forEach(files::add);
    return files;
  }

  private static void give(Object update, String method, List<Object> files) {
    for (Object file : files) call(update, method, file);
  }

  private static boolean isAppend(Object snapshot) {
    return "append".equals(call(snapshot, "operation"));
  }
}
