package dev.flintwheel.guard;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Asks Linux whose socket is at the other end of a loopback connection. So the user's own clients
 * need no login, and nobody else has one to steal. Other systems do not tell, and all are let in.
 */
public final class Peers {
  private static final List<Path> TABLES =
      Stream.of("/proc/net/tcp", "/proc/net/tcp6").map(Path::of).filter(Files::exists).toList();
  private static final boolean CAN_TELL = System.getProperty("os.name").equals("Linux");
  private static final Set<String> ADMITTED = admittedUsers();
  /** A table that changes while it is read can leave out a row. */
  private static final int READS = 3;

  private static final int LOCAL = 1;
  private static final int REMOTE = 2;
  private static final int STATE = 3;
  private static final int USER = 7;
  private static final int INODE = 9;
  private static final String TIME_WAIT = "06";

  private Peers() {}

  /** Whether the user who started this JVM, or root, has connected from there to one of its ports. */
  public static boolean isAdmitted(String peerAddress, int peerPort, Set<Integer> serverPorts) {
    if (!CAN_TELL) return true;
    try {
      InetAddress peer = InetAddress.getByName(peerAddress);
      for (int read = 0; read < READS; read++) {
        List<String[]> sockets = socketsOf(peer, peerPort, serverPorts);
        if (!sockets.isEmpty()) return sockets.stream().allMatch(Peers::isOfAdmittedUser);
      }
      return false;
    } catch (IOException error) {
      System.err.println("Cannot tell which user has connected: " + error);
      return false;
    }
  }

  /** A socket that its process has closed has no inode, and shows as root's. */
  private static boolean isOfAdmittedUser(String[] socket) {
    return !socket[INODE].equals("0") && ADMITTED.contains(socket[USER]);
  }

  private static List<String[]> socketsOf(InetAddress peer, int peerPort, Set<Integer> serverPorts)
      throws IOException {
    String portText = String.format(":%04X ", peerPort);
    List<String[]> sockets = new ArrayList<>();
    for (Path table : TABLES) {
      for (String line : Files.readAllLines(table)) {
        if (!line.contains(portText)) continue;
        String[] socket = line.trim().split(" +");
        if (!socket[STATE].equals(TIME_WAIT)
            && portOf(socket[LOCAL]) == peerPort
            && serverPorts.contains(portOf(socket[REMOTE]))
            && addressOf(socket[LOCAL]).equals(peer)) {
          sockets.add(socket);
        }
      }
    }
    return sockets;
  }

  private static int portOf(String end) {
    return Integer.parseInt(end.substring(end.indexOf(':') + 1), 16);
  }

  /** Linux prints an address as words of four bytes, each in the machine's own order. */
  private static InetAddress addressOf(String end) throws IOException {
    int digits = end.indexOf(':');
    ByteBuffer bytes = ByteBuffer.allocate(digits / 2).order(ByteOrder.nativeOrder());
    for (int at = 0; at < digits; at += 8) bytes.putInt(Integer.parseUnsignedInt(end, at, at + 8, 16));
    return InetAddress.getByAddress(bytes.array());
  }

  private static Set<String> admittedUsers() {
    Set<String> users = new HashSet<>(Arrays.asList(System.getProperty("flintwheel.guests", "").split(",")));
    users.add("0");
    users.add(ownUser());
    return users;
  }

  private static String ownUser() {
    try {
      return CAN_TELL ? Files.getAttribute(Path.of("/proc/self"), "unix:uid").toString() : "";
    } catch (IOException error) {
      throw new IllegalStateException("The local stack needs /proc to tell its user from others.", error);
    }
  }
}
