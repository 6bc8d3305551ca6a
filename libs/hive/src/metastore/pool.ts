import { describeError } from '@flintwheel/service';
import { type Address, HiveConnection, type Request, type Tls } from './connection';

const MAX_IDLE_CONNECTIONS = 32;

/** No server gave a usable answer. The call may still have taken effect. */
export class MetastoreUnavailable extends Error {
  override readonly name = 'MetastoreUnavailable';
}

interface Server {
  address: Address;
  idle: HiveConnection[];
}

/** The servers of one metastore. Every call has a connection to itself, so none waits behind another. */
export class ConnectionPool {
  private readonly servers: Server[];
  private readonly busy = new Set<HiveConnection>();
  private lastToAnswer?: Server;
  private closed = false;

  constructor(
    addresses: Address[],
    private readonly tls?: Tls,
  ) {
    this.servers = addresses.map((address) => ({ address, idle: [] }));
  }

  /**
   * Tries each server once, with the deadline for each, so the request must be safe to repeat. It must
   * also catch the exceptions that it expects: any other counts as the server's failure.
   */
  async call<Reply>(request: Request<Reply>, deadlineMs: number): Promise<Reply> {
    const others = this.servers.filter((server) => server !== this.lastToAnswer);
    const causes: string[] = [];
    for (const server of this.lastToAnswer ? [this.lastToAnswer, ...others] : others) {
      if (this.closed) throw new MetastoreUnavailable('The client of the Hive Metastore is closed.');
      try {
        const reply = await this.callOn(server, request, deadlineMs);
        this.lastToAnswer = server;
        return reply;
      } catch (error) {
        causes.push(`${server.address.host}:${server.address.port}: ${describeError(error)}`);
      }
    }
    throw new MetastoreUnavailable(`The Hive Metastore is unavailable (${causes.join('; ')}).`);
  }

  /** Calls that are under way fail. */
  close(): void {
    this.closed = true;
    for (const connection of [...this.busy, ...this.servers.flatMap(({ idle }) => idle)]) connection.close();
  }

  private async callOn<Reply>(server: Server, request: Request<Reply>, deadlineMs: number): Promise<Reply> {
    server.idle = server.idle.filter(({ isOpen }) => isOpen);
    const connection = server.idle.pop() ?? new HiveConnection(server.address, this.tls);
    this.busy.add(connection);
    try {
      const reply = await connection.call(request, deadlineMs);
      if (server.idle.length < MAX_IDLE_CONNECTIONS) server.idle.push(connection);
      else connection.close();
      return reply;
    } catch (error) {
      // What broke this connection, such as a firewall that forgot it, has probably broken the idle ones.
      for (const suspect of [connection, ...server.idle.splice(0)]) suspect.close();
      throw error;
    } finally {
      this.busy.delete(connection);
    }
  }
}
