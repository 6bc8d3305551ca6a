/**
 * Every connection begins here. Its settings are sent as statements, since poolers refuse them at start-up.
 * It ends as soon as its server takes no writes, so that the next one finds the new primary.
 */
import { randomUUID } from 'node:crypto';
import { type Client, type ClientBase, type DatabaseError, escapeLiteral, type QueryResult } from 'pg';
import type { SessionSettings } from './pg-config';

/** A setting of our own, by which a connection knows its session again. */
const MARK = 'flintwheel.session';
const READ_MARK = `SELECT coalesce(current_setting('${MARK}', true), '') AS mark`;
const DESCRIBE = `${READ_MARK}, pg_backend_pid() AS pid,
  current_setting('transaction_read_only') = 'on' AS "isReadOnly",
  concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_user,
    (SELECT oid FROM pg_database WHERE datname = current_database())) AS server`;

const READ_ONLY_STATE = '25006';
/** Postgres reports a change of these unasked, with the reply to the next statement. */
const READ_ONLY_PARAMETERS = ['default_transaction_read_only', 'in_hot_standby'];

interface Description {
  mark: string;
  pid: number;
  isReadOnly: boolean;
  server: string;
}

export class ReadOnlyError extends Error {
  override readonly name = 'ReadOnlyError';

  constructor() {
    super('The server is a standby, or is read-only. DATABASE_URL must lead to the primary.');
  }
}

export class SharedSessionError extends Error {
  override readonly name = 'SharedSessionError';

  constructor() {
    super(
      'DATABASE_URL leads to a pooler that shares sessions among its clients, and Flintwheel needs its own for LISTEN, prepared statements and settings. ' +
        "Give this database pool_mode=session in PgBouncer, with the default server_reset_query, or use Postgres's own address.",
    );
  }
}

/** This process's open connections, and the server of each. */
const servers = new Map<Client, string>();

/** All at once: an idle connection would find out only by failing a request, and LISTEN never. */
function leave(server: string): void {
  for (const [client, itsServer] of servers) {
    if (itsServer !== server) continue;
    servers.delete(client);
    // This also fails the statement under way, whose rows may be stale.
    client.connection.emit('error', new ReadOnlyError());
    client.connection.stream.destroy();
  }
}

/** If it throws, the caller must close the connection. */
export async function startConnection(
  connected: ClientBase,
  settings: SessionSettings,
): Promise<{ isPooled: boolean; server: string }> {
  const client = connected as Client & { processID: number };
  // A lost connection also rejects the query under way, which is where it is reported.
  client.on('error', () => undefined);
  const mark = randomUUID();
  const sets = Object.entries({ ...settings, [MARK]: mark }).map(
    ([name, value]) => `SET ${name} = ${escapeLiteral(String(value))}`,
  );
  const [before] = (await client.query([READ_MARK, ...sets].join('; '))) as unknown as QueryResult<
    Pick<Description, 'mark'>
  >[];
  const [now] = (await client.query<Description>(DESCRIBE)).rows;
  const isOwn = before?.rows[0]?.mark === '' && now?.mark === mark;
  if (!isOwn || now.isReadOnly) {
    // A pooler would hand out this session again and again, unless it is left inside a transaction.
    await client.query('BEGIN');
    if (!isOwn) throw new SharedSessionError();
    leave(now.server);
    throw new ReadOnlyError();
  }

  const { server, pid } = now;
  servers.set(client, server);
  client.connection
    .on('end', () => servers.delete(client))
    .on('errorMessage', ({ code }: DatabaseError) => code === READ_ONLY_STATE && leave(server))
    .on('parameterStatus', (status: { parameterName: string; parameterValue: string }) => {
      if (READ_ONLY_PARAMETERS.includes(status.parameterName) && status.parameterValue === 'on')
        leave(server);
    });
  // A pooler makes up the process id that it tells its clients.
  return { isPooled: client.processID !== pid, server };
}
