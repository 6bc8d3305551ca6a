package flintwheel.kit.write;

import org.apache.hadoop.fs.Path;

/** The locations that the metastore gives for one partition before, during and after a switch. */
final class Move {
  final String partition;
  /** Null for a new one. */
  final Path from;
  /** Null unless its readers are sent away meanwhile. */
  Path via;
  final Path to;
  /** It gets no rows, and goes once the switch has emptied it. */
  final boolean isDropped;

  Move(String partition, Path from, Path via, Path to, boolean isDropped) {
    this.partition = partition;
    this.from = from;
    this.via = via;
    this.to = to;
    this.isDropped = isDropped;
  }

  boolean leavesUsualFolder() {
    return from != null && !from.equals(to) && Folders.partitionInHidden(from) == null;
  }

  /** Whether the call that shows the change names it. */
  boolean isSwitched() {
    return via != null || !to.equals(from);
  }
}
