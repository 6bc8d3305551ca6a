import { Prisma, type Queryable } from '@flintwheel/database';
import type { Wanted } from '../store';

/** Any number will do that no other user of advisory locks takes. */
const ENGINE_LOCK = 7_042_001;

/**
 * One lock for all decisions, until the transaction ends. Mutexes, pools and inputs span runs, so finer
 * locks would have to be taken in an order that is known only after deciding. Batching pays for it.
 */
export function engineLock({ attempts = [], runs = [], wholeRuns = [] }: Wanted = {}): Prisma.Sql {
  // The keeper registers a transaction under a share lock on its attempt. Waiting for those here, in a
  // statement of its own, lets the load that follows see every registration.
  return Prisma.sql`
    SELECT
      (SELECT count(*) FROM (SELECT FROM attempts WHERE id = ANY(${attempts}::uuid[]) FOR NO KEY UPDATE) named),
      (SELECT count(*) FROM (
        SELECT FROM attempts WHERE run_id = ANY(${[...runs, ...wholeRuns]}::uuid[]) AND ended_at IS NULL
        FOR NO KEY UPDATE) live)
    FROM (SELECT pg_advisory_xact_lock(${ENGINE_LOCK}) OFFSET 0) first`;
}

export async function lockEngine(tx: Queryable): Promise<void> {
  await tx.$executeRaw(engineLock());
}
