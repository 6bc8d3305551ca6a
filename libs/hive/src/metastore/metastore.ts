import type { Finding, Held } from '../registry/holdings';
import type Int64 from 'node-int64';
import * as hive from './generated/metastore_types';
import { parseHiveDurationMs } from './hive-duration';
import { mapInTurns } from './lock-rows';
import type { ConnectionPool } from './pool';
import { fromWire, toWire } from './wire';

const ABORTS_PER_CALL = 500;
const NONE = toWire(0n);

/** What one heartbeat call covers: a lock, or the transactions from `first` to `last`. */
export interface Span {
  kind: Held['kind'];
  first: bigint;
  last: bigint;
}

/** One table or partition of a lock. A lock on several has one of these for each. */
export interface HiveLock {
  id: bigint;
  txnId: bigint | undefined;
  resource: string;
  user: string;
  host: string;
  agentInfo: string;
  /** The lock that it waits for. */
  blockedBy: bigint | undefined;
}

/** The calls that the keeper makes. Each is safe to repeat, and throws only `MetastoreUnavailable`. */
export class Metastore {
  constructor(
    private readonly pool: ConnectionPool,
    private readonly deadlineMs: number,
  ) {}

  /** Undefined if the metastore does not tell. */
  async txnTimeoutMs(): Promise<number | undefined> {
    const text = await this.pool.call(
      (client) => client.get_config_value('hive.txn.timeout', '').catch(tolerate(hive.ConfigForbidden)),
      this.deadlineMs,
    );
    return parseHiveDurationMs(text ?? '');
  }

  /** Keeps alive what is open in the span, and gives the rest. */
  beat({ kind, first, last }: Span, deadlineMs = this.deadlineMs): Promise<Finding[]> {
    const found = (state: Finding['state']) => (id: Int64) => ({ kind, id: fromWire(id), state });
    const id = toWire(first);
    return this.pool.call(
      async (client) => {
        if (first < last) {
          const rest = await client.heartbeat_txn_range(new hive.TxnRange({ first: id, last: toWire(last) }));
          return [...rest.aborted.map(found('aborted')), ...rest.unknown.map(found('gone'))];
        }
        // Never both ids: once the lock is gone, such a call fails before it reaches the transaction.
        const ids = kind === 'txn' ? { txnId: id, lockId: NONE } : { txnId: NONE, lockId: id };
        try {
          await client.heartbeat(new hive.Beat(ids));
          return [];
        } catch (error) {
          tolerate(hive.TxnAborted, hive.NoSuchTxn, hive.NoSuchLock)(error);
          return [found(error instanceof hive.TxnAborted ? 'aborted' : 'gone')(id)];
        }
      },
      Math.min(deadlineMs, this.deadlineMs),
    );
  }

  /** Everyone's locks. Looking keeps none of them alive. */
  async locks(): Promise<HiveLock[]> {
    const { rows } = await this.pool.call(
      (client) => client.show_locks(new hive.LockFilter()),
      this.deadlineMs,
    );
    return mapInTurns(rows ?? [], (row) => ({
      id: fromWire(row.id),
      txnId: idUnlessNone(row.txnId),
      resource:
        [row.database, row.table].filter(Boolean).join('.') + (row.partition ? `/${row.partition}` : ''),
      user: row.user,
      host: row.host,
      agentInfo: row.agentInfo ?? '',
      blockedBy: row.state === hive.LockState.WAITING ? idUnlessNone(row.blockedBy) : undefined,
    }));
  }

  /** Aborts the transactions that are still open, then unlocks the locks that are still there. */
  async release(held: Held[]): Promise<void> {
    const idsOf = (wanted: Held['kind']) =>
      held.filter(({ kind }) => kind === wanted).map(({ id }) => toWire(id));
    const txns = idsOf('txn');
    for (let start = 0; start < txns.length; start += ABORTS_PER_CALL) {
      const request = new hive.TxnIds({ ids: txns.slice(start, start + ABORTS_PER_CALL) });
      await this.pool.call((client) => client.abort_txns(request), this.deadlineMs);
    }
    for (const id of idsOf('lock')) {
      await this.pool.call(
        (client) => client.unlock(new hive.LockId({ id })).catch(tolerate(hive.NoSuchLock, hive.TxnOpen)),
        this.deadlineMs,
      );
    }
  }
}

const idUnlessNone = (id: Int64 | undefined): bigint | undefined => (id && fromWire(id)) || undefined;

const tolerate =
  (...expected: (new () => object)[]) =>
  (error: unknown): undefined => {
    if (!expected.some((type) => error instanceof type)) throw error;
  };
