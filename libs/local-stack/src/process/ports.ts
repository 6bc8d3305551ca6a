import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

export const LOOPBACK = '127.0.0.1';

/**
 * Below the range from which systems take a port for any new socket. A port of that range could be
 * lost before its server has started, or while it restarts.
 */
const PORTS = { from: 15_000, to: 32_000 };
const MAX_TRIES = 100;
const handedOut = new Set<number>();

async function listenOnce(port: number): Promise<number> {
  const server = createServer().listen(port, LOOPBACK);
  await once(server, 'listening');
  await once(server.close(), 'close');
  return port;
}

/** Checks that `port` can be listened on, and gives it. With none, it finds one. */
export async function freePort(port?: number): Promise<number> {
  if (port !== undefined) return listenOnce(port);
  for (let tries = 0; tries < MAX_TRIES; tries++) {
    const candidate = randomInt(PORTS.from, PORTS.to);
    if (handedOut.has(candidate)) continue;
    handedOut.add(candidate);
    if (await listenOnce(candidate).catch(() => false)) return candidate;
  }
  throw new Error(`No port from ${PORTS.from} to ${PORTS.to} is free on ${LOOPBACK}.`);
}

export async function acceptsConnections(port: number): Promise<boolean> {
  const socket = connect(port, LOOPBACK);
  const isAccepted = await once(socket, 'connect').then(Boolean, () => false);
  socket.destroy();
  return isAccepted;
}
