import { type Database, Lease, loopWhileWork, Prisma } from '@flintwheel/database';
import { AttemptTokens, type Definitions, safeLog } from '@flintwheel/runs';
import type { Runtime } from '@flintwheel/service';
import type { Watch } from './moves';
import { findWatches, type Observation, storeObservations, unwatch } from './observations';

/** What watching one runner's work on one cluster needs of storage. */
export interface Ledger {
  /** Repeats the poll while this replica leads. Two may do so at once. */
  lead(intervalMs: number, poll: () => Promise<void>): void;
  findWatches(): Promise<Watch[]>;
  store(observations: Observation[]): Promise<void>;
  unwatch(attemptId: string): Promise<void>;
  /** With the secrets of the attempt's pipeline masked. */
  safeLog(watch: Watch, lines: string[]): Promise<string>;
}

export function postgresLedger(
  runtime: Runtime,
  db: Database,
  definitions: Definitions,
  kind: string,
  cluster: string,
): Ledger {
  const tokens = new AttemptTokens(db);
  return {
    lead(intervalMs, poll) {
      const lease = new Lease(runtime, db, `${kind} attempts on ${cluster}`);
      const name = `watching the ${kind} attempts on ${cluster}`;
      const work = () => Prisma.sql`SELECT FROM batch_watches`;
      loopWhileWork(runtime, db, { name, intervalMs, work }, async () => {
        if (await lease.hold()) await poll();
      });
    },
    findWatches: () => findWatches(db, kind, cluster),
    store: (observations) => storeObservations(db, observations),
    unwatch: (attemptId) => unwatch(db, attemptId),
    safeLog: (watch, lines) => safeLog({ db, definitions, tokens, secrets: runtime.secrets }, watch, lines),
  };
}
