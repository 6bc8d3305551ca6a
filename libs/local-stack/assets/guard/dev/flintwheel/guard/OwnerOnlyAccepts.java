package dev.flintwheel.guard;

import java.security.Permission;
import java.util.HashSet;
import java.util.Set;

/**
 * For Kafka: closes each connection of another user before a byte of it is read. Kafka's own plug-ins
 * see only requests, and not those that the broker hands on to the controller. All else is permitted.
 */
@SuppressWarnings("removal")
public final class OwnerOnlyAccepts extends SecurityManager {
  private final Set<Integer> ports = new HashSet<>();

  public OwnerOnlyAccepts() {
    for (String port : System.getProperty("flintwheel.ports").split(",")) ports.add(Integer.valueOf(port));
  }

  @Override
  public void checkAccept(String host, int port) {
    if (!Peers.isAdmitted(host, port, ports)) {
      throw new Refusal();
    }
  }

  @Override
  public void checkPermission(Permission permission) {}

  @Override
  public void checkPermission(Permission permission, Object context) {}

  /** Kafka logs each, also for a client of the user's that hung up at once, so it has no trace. */
  private static final class Refusal extends SecurityException {
    Refusal() {
      super("The connection is closed already, or not of the user who started the local stack.");
    }

    @Override
    public Throwable fillInStackTrace() {
      return this;
    }
  }
}
