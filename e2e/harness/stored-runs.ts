// Ended runs, written straight into the tables, in numbers that would take minutes to run.
import type { Database } from '@flintwheel/database';

const RUNS_AT_ONCE = 500;

interface StoredRuns {
  pipeline: string;
  runs: number;
  jobs?: number;
  /** An SQL expression in `n`, which counts the runs from 1 and is their parameter. */
  reason?: string;
  daysAgo?: number;
}

/** Every job has failed, at its one attempt. The pipeline has the parameter `n`. */
export async function storeFailedRuns(
  db: Pick<Database, '$executeRawUnsafe' | '$queryRaw'>,
  { pipeline, runs, jobs = 1, reason = `'failed: no file for ' || n`, daysAgo = 0 }: StoredRuns,
): Promise<void> {
  // Some tests store them in the schema of an earlier release.
  const [{ destination }] = await db.$queryRaw<[{ destination: string }]>`
    SELECT attname::text AS destination FROM pg_attribute
    WHERE attrelid = 'jobs'::regclass AND attname IN ('destination', 'executor')`;
  const failedRunId = destination === 'destination' ? ['failed_run_id,', 'id,'] : ['', ''];
  for (let first = 1; first <= runs; first += RUNS_AT_ONCE)
    await db.$executeRawUnsafe(
      `WITH made AS MATERIALIZED (
      SELECT gen_random_uuid() AS id, $1::text AS pipeline, 'n=' || n AS key, jsonb_build_object('n', n::text) AS params,
        ${reason} AS reason, now() - $4::int * interval '1 day' - ($2::int - n) * interval '1 second' AS at
      FROM generate_series($5::int, least($2::int, $5::int + ${RUNS_AT_ONCE - 1})) n
    ), of_jobs AS MATERIALIZED (
      SELECT made.*, position, 'j' || position AS name, gen_random_uuid() AS attempt
      FROM made, generate_series(0, $3::int - 1) position
    ), runs AS (
      INSERT INTO runs (id, pipeline, version, partition_key, params, state, reason, lane, trigger, cancel_requested,
        open_jobs, failed_jobs, blocked_jobs, launches, sequence, due_at, created_at, started_at, ended_at)
      SELECT id, pipeline, 1, key, params, 'failed', 'job j0 ' || reason, 'live', 'manual', false,
        0, $3::int, 0, $3::int, 1, at, at, at, at FROM made
    ), jobs AS (
      INSERT INTO jobs (run_id, name, position, state, reason, blocked, late, unmet_needs, failed_needs, skipped_needs,
        ${destination}, pool, lane, attempt_id, attempt_count, failures, out_of_memory_failures, check_round)
      SELECT id, name, position, 'failed', reason, false, false, 0, 0, 0, 'batch:default', 'default', 'live', attempt, 1, 1, 0, 0
      FROM of_jobs
    ), attempts AS (
      INSERT INTO attempts (id, run_id, job, number, kind, state, reason, cluster, pool, kit, posted_at, ended_at)
      SELECT attempt, id, name, 1, 'batch', 'failed', reason, 'default', 'default', false, at, at FROM of_jobs
    )
    INSERT INTO partitions (pipeline, key, params, ${failedRunId[0]} latest_run_id, active, intact)
    SELECT pipeline, key, params, ${failedRunId[1]} id, false, false FROM made`,
      pipeline,
      runs,
      jobs,
      daysAgo,
      first,
    );
}

/** Spells `n` in letters, since reasons that differ only in numbers have one cause. */
export const DISTINCT_REASON = `'failed: no table x' || translate(n::text, '0123456789', 'ghijklmnop')`;
