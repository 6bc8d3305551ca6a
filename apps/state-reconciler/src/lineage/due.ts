import { type Database, type LineageRun, Prisma } from '@flintwheel/database';

const ROWS_AT_ONCE = 200;
export const REFUSED_RETRY_MS = 3_600_000;

export type Due = Pick<LineageRun, 'id' | 'runId' | 'attemptId' | 'round' | 'started'> & {
  /** Its last event is due too. */
  ended: boolean;
};

/** For an attempt `a`. Until its cluster has taken it, it may be withdrawn without a trace, and is no run yet. */
const HAS_BEGUN = Prisma.sql`(a.state <> 'running' OR a.accepted_at IS NOT NULL OR a.claimant IS NOT NULL
  OR EXISTS (SELECT FROM batch_observations WHERE attempt_id = a.id AND seen OFFSET 0)
  OR EXISTS (SELECT FROM seats WHERE id = a.id AND boot_id IS NOT NULL OFFSET 0))`;

/**
 * Those with an event to send, parents first; a run's end waits for what it holds. A row whose run or
 * attempt is gone counts as ended.
 */
export const findDue = (db: Database, now: Date) => db.$queryRaw<Due[]>`
  SELECT l.id, l.run_id AS "runId", l.attempt_id AS "attemptId", l.round, l.started, progress.ended
  FROM lineage_runs l, LATERAL (
    SELECT CASE
      WHEN l.round IS NOT NULL THEN true
      WHEN l.attempt_id IS NOT NULL THEN NOT EXISTS (
        SELECT FROM attempts WHERE id = l.attempt_id AND (ended_at IS NULL OR state = 'checking') OFFSET 0)
      ELSE NOT EXISTS (SELECT FROM runs WHERE id = l.run_id AND ended_at IS NULL OFFSET 0) AND NOT EXISTS (
        SELECT FROM lineage_runs WHERE run_id = l.run_id AND id <> l.id AND retry_at IS NULL OFFSET 0)
    END AS ended OFFSET 0) progress
  WHERE (l.retry_at IS NULL OR l.retry_at <= ${now}
    -- Stored before the clock was set back.
    OR l.retry_at > ${new Date(now.getTime() + 1.1 * REFUSED_RETRY_MS)}) AND (progress.ended OR NOT l.started AND CASE
    WHEN l.attempt_id IS NULL THEN EXISTS (SELECT FROM attempts a WHERE a.run_id = l.run_id AND ${HAS_BEGUN} OFFSET 0)
    ELSE EXISTS (SELECT FROM attempts a WHERE a.id = l.attempt_id AND ${HAS_BEGUN} OFFSET 0) END)
  ORDER BY l.run_id, l.attempt_id NULLS FIRST, l.round NULLS FIRST LIMIT ${ROWS_AT_ONCE}`;

/** No message tells that a cluster has taken an attempt. */
export async function awaitsLaunch(db: Database): Promise<boolean> {
  const where = { attemptId: { not: null }, started: false, retryAt: null };
  return (await db.lineageRun.findFirst({ where, select: { id: true } })) !== null;
}
