package dev.flintwheel.guard;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;

/** For the metastore: closes each connection of another user before a byte of it is read. */
public final class OwnerOnlySocket extends ServerSocket {
  public OwnerOnlySocket() throws IOException {}

  @Override
  public Socket accept() throws IOException {
    while (true) {
      Socket socket = super.accept();
      String peer = socket.getInetAddress().getHostAddress();
      if (Peers.isAdmitted(peer, socket.getPort(), Set.of(getLocalPort()))) return socket;
      socket.close();
    }
  }
}
