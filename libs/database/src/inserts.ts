/**
 * Change data capture, as a wake-up only: the rows are read from their table, so a lost slot loses
 * nothing. The slot is temporary. It goes with its connection, and a stopped service retains no WAL.
 */
import { randomBytes } from 'node:crypto';
import { describeError, type Runtime } from '@flintwheel/service';
import { type Client, type ClientConfig, type Connection, DatabaseError, escapeLiteral } from 'pg';
import { whileConnected } from './listen';
import { COMMON_SETTINGS, serviceConfig } from './pg-config';

const RECONNECT_MS = 1000;
const AFTER_REFUSAL_MS = 300_000;
const CONFIRM_EVERY_MS = 5000;
/** Postgres drops the slot of a paused process after this long, and we give up on a silent server. */
const SILENCE_LIMIT_MS = 20_000;
/** No right to replicate, no `wal_level=logical`, no free slot or sender, or a pooler in between. */
const REFUSALS = /^(28|42|55000|53[34]00|0A|08P01)/;

/** Offsets in the messages of the streaming replication protocol. */
const KEEPALIVE = { tag: 'k'.charCodeAt(0), walEnd: 1, wantsReply: 17 };
const DATA = { tag: 'w'.charCodeAt(0), change: 25 };
const INSERT = 'I'.charCodeAt(0);

type CopyConnection = Connection & { sendCopyFromChunk(chunk: Buffer): void };

class Unavailable extends Error {}

export interface InsertListener {
  wake(): void;
  streaming(isStreaming: boolean): void;
}

/** Follows the inserts of a publication, where Postgres allows it. The slot's name begins with the publication's. */
export function captureInserts(
  runtime: Runtime,
  databaseUrl: string,
  publication: string,
  listener: InsertListener,
): void {
  const config: ClientConfig & { replication: string } = {
    ...serviceConfig(databaseUrl),
    replication: 'database',
    // Streaming is one query that never ends.
    query_timeout: 0,
  };
  const settings = { ...COMMON_SETTINGS, wal_sender_timeout: SILENCE_LIMIT_MS };
  let lastRefusal: string | undefined;
  runtime.loop(`capturing the inserts of ${publication}`, RECONNECT_MS, async (stopping) => {
    try {
      await whileConnected(config, settings, stopping, (client) => stream(client, publication, listener));
    } catch (error) {
      const cause = describeError(error);
      const isRefusal =
        error instanceof Unavailable || (error instanceof DatabaseError && REFUSALS.test(error.code ?? ''));
      if (!isRefusal) return void runtime.log.debug('change data capture was cut; retrying', { cause });
      if (cause !== lastRefusal) runtime.log.info('change data capture is not available', { cause });
      lastRefusal = cause;
      return AFTER_REFUSAL_MS;
    } finally {
      listener.streaming(false);
      listener.wake();
    }
  });
}

async function stream(client: Client, publication: string, listener: InsertListener): Promise<void> {
  const name = escapeLiteral(publication);
  const { rowCount } = await client.query(`SELECT FROM pg_publication_tables WHERE pubname = ${name}`);
  if (rowCount === 0) throw new Unavailable(`The database has no publication ${publication}.`);
  const slot = `${publication}_${randomBytes(8).toString('hex')}`;
  await client.query(`CREATE_REPLICATION_SLOT ${slot} TEMPORARY LOGICAL pgoutput NOEXPORT_SNAPSHOT`);

  const connection = client.connection as CopyConnection;
  let position = 0n;
  // All that was seen is confirmed, also WAL of other tables, so that the slot moves while ours are quiet.
  const confirm = (wantsReply: boolean) => connection.sendCopyFromChunk(statusUpdate(position, wantsReply));
  const confirming = setInterval(confirm, CONFIRM_EVERY_MS, true);
  const silence = setTimeout(() => connection.stream.destroy(), SILENCE_LIMIT_MS);
  connection.once('replicationStart', () => listener.streaming(true));
  connection.on('copyData', ({ chunk }: { chunk: Buffer }) => {
    silence.refresh();
    if (chunk[0] === DATA.tag && chunk[DATA.change] === INSERT) listener.wake();
    if (chunk[0] !== KEEPALIVE.tag) return;
    position = chunk.readBigUInt64BE(KEEPALIVE.walEnd);
    // A Postgres that is shutting down waits for this answer, and serves nobody meanwhile.
    if (chunk[KEEPALIVE.wantsReply]) confirm(false);
  });
  await client
    .query(`START_REPLICATION SLOT ${slot} LOGICAL 0/0 (proto_version '1', publication_names ${name})`)
    .finally(() => {
      clearInterval(confirming);
      clearTimeout(silence);
    });
}

/** Written, flushed and applied up to the position. The reply is a keepalive, which tells the next one. */
function statusUpdate(position: bigint, wantsReply: boolean): Buffer {
  const message = Buffer.alloc(34);
  message.write('r');
  for (const offset of [1, 9, 17]) message.writeBigUInt64BE(position, offset);
  message[33] = Number(wantsReply);
  return message;
}
