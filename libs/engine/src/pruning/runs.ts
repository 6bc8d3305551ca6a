/**
 * Removes old runs. No statement takes more than a batch of rows, however large a run is, and a run goes
 * in one transaction, so that it is seen whole or not at all. Only rows of ended runs are locked.
 */
import { type DirectConnection, type DirectTransaction, Prisma, ROWS_AT_ONCE } from '@flintwheel/database';

const { raw, sql } = Prisma;

const RUNS_AT_ONCE = 200;

/** What a run has many of, by table. The inputs of a partition's done run stay: they say what it read. */
const PARTS = {
  actions: sql`true`,
  attempts: sql`true`,
  jobs: sql`true`,
  // data-quality makes these, but they are parts of the run, which is seen whole or not at all.
  check_verdicts: sql`true`,
  run_paths: sql`true`,
  run_inputs: sql`NOT EXISTS (SELECT FROM partitions WHERE done_run_id = run_id OFFSET 0)`,
};

/** The oldest runs that fill one batch. Their rows are read only that far, so the last may overflow it. */
async function chooseRuns(tx: DirectTransaction, before: Date): Promise<string[]> {
  const parts = Object.keys(PARTS).map((table) => sql`SELECT FROM ${raw(table)} WHERE run_id = old.id`);
  const chosen = await tx.query<{ id: string }>(sql`
    SELECT DISTINCT id FROM (
      SELECT old.id FROM (SELECT id FROM runs WHERE ended_at < ${before} ORDER BY ended_at LIMIT ${RUNS_AT_ONCE}) old,
        LATERAL (SELECT UNION ALL ${Prisma.join(parts, ' UNION ALL ')} OFFSET 0) part
      LIMIT ${ROWS_AT_ONCE}) batch`);
  return chosen.map(({ id }) => id);
}

/** Gives how many runs it removed. A stop rolls back what it had begun. */
export function pruneRuns(
  connection: DirectConnection,
  before: Date,
  stopping: AbortSignal,
): Promise<number> {
  return connection.transaction(async (tx) => {
    // The lease can run out during a large run, and its next holder would wait behind this one.
    const [turn] = await tx.query<{ isOurs: boolean }>(
      sql`SELECT pg_try_advisory_xact_lock(hashtext('pruning runs')) AS "isOurs"`,
    );
    const ids = turn?.isOurs ? await chooseRuns(tx, before) : [];
    if (ids.length === 0) return 0;
    for (const [table, mayGo] of Object.entries(PARTS)) {
      for (let removed = ROWS_AT_ONCE; removed === ROWS_AT_ONCE;) {
        stopping.throwIfAborted();
        const rows = await tx.query(sql`
          DELETE FROM ${raw(table)} WHERE ctid = ANY(ARRAY(
            SELECT ctid FROM ${raw(table)} WHERE run_id = ANY(${ids}::uuid[]) AND ${mayGo} LIMIT ${ROWS_AT_ONCE}))
          RETURNING true`);
        removed = rows.length;
      }
    }
    tx.send(sql`DELETE FROM runs WHERE id = ANY(${ids}::uuid[])`);
    return ids.length;
  });
}
