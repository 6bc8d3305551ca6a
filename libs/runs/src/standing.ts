/**
 * What a partition's data is differs from what its last run did: a cancelled run leaves an earlier failure or
 * success standing.
 */
import { type Partition, Prisma } from '@flintwheel/database';

const { sql } = Prisma;

/** For a row `p` of partitions: the run that is active, or else the one that says most about the data. */
export const standingRunId = sql`CASE WHEN p.active THEN p.latest_run_id
  ELSE coalesce(p.failed_run_id, CASE WHEN p.intact THEN p.done_run_id END, p.latest_run_id) END`;

/** For a row `p` of partitions, what its data is. */
export const dataState = sql`CASE
  WHEN p.active AND (SELECT started_at FROM runs WHERE id = p.latest_run_id) IS NOT NULL THEN 'changing'
  WHEN p.intact THEN CASE WHEN p.stale THEN 'stale' ELSE 'good' END
  WHEN p.failed_run_id IS NULL THEN 'missing' ELSE 'failed' END`;

type Standing = Pick<Partition, 'latestRunId' | 'active' | 'failedRunId' | 'doneRunId' | 'intact'>;

/** The run is its partition's latest, or only cancelled runs have come since. */
export function standsFor(partition: Standing, runId: string | undefined): boolean {
  const { latestRunId, active, failedRunId, intact, doneRunId } = partition;
  return runId === latestRunId || (!active && runId === (failedRunId ?? (intact && doneRunId)));
}
