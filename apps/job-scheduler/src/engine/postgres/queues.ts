/** The heads of the queues: of runs for each pipeline, and of jobs for each pool. */
import { Prisma, type DirectTransaction } from '@flintwheel/database';
import { holdsMutex, lackingInputsOf, turnHolders } from '@flintwheel/runs';
import type { AdmissionQueue, PoolQueue } from '../store';

const { sql } = Prisma;

/** For each pool and lane, in one look. More than any executor takes at once. */
const MAX_STARTS = 100;

const byLane = (select: (lane: Prisma.Sql) => Prisma.Sql) =>
  sql`json_build_object('live', ${select(sql`'live'`)}, 'backfill', ${select(sql`'backfill'`)})`;

export function findAdmissible(tx: DirectTransaction, pipelines: string[]): Promise<AdmissionQueue[]> {
  const admitted = (lane: Prisma.Sql) => sql`(
    SELECT count(*) FROM runs
    WHERE pipeline = p.name AND lane = ${lane} AND ended_at IS NULL AND (hold IS NULL OR started_at IS NOT NULL)
      AND (hold IS NULL OR EXISTS (SELECT FROM attempts WHERE run_id = runs.id AND ended_at IS NULL OFFSET 0)))`;
  const waiting = (lane: Prisma.Sql) => sql`ARRAY(
    SELECT id FROM runs WHERE pipeline = p.name AND lane = ${lane} AND hold = 'admission'
    ORDER BY pipeline, lane, id LIMIT p.max_active_runs)`;
  return tx.query(sql`
    SELECT name AS pipeline, max_active_runs AS "maxActiveRuns", backfill_credit AS "backfillCredit",
      ${byLane(admitted)} AS admitted, ${byLane(waiting)} AS waiting
    FROM pipelines p
    WHERE name = ANY(${pipelines}::text[])
      AND EXISTS (SELECT FROM runs WHERE pipeline = p.name AND hold = 'admission' OFFSET 0)`);
}

export function findStartable(tx: DirectTransaction, fullExecutors: string[]): Promise<PoolQueue[]> {
  const queued = (lane: Prisma.Sql) => sql`ARRAY(
    SELECT json_build_object(
      'runId', run_id, 'name', name, 'lacksInput', EXISTS (${lackingInputsOf(sql`j.run_id`)} OFFSET 0))
    FROM jobs j
    WHERE state = 'queued' AND pool = p.name AND lane = ${lane} AND executor <> ALL(${fullExecutors}::text[])
      AND (mutex IS NULL OR NOT EXISTS (SELECT FROM jobs WHERE mutex = j.mutex AND ${holdsMutex} OFFSET 0))
      AND (name NOT IN (SELECT name FROM turns)
        OR ((SELECT pipeline FROM runs WHERE id = j.run_id), name) NOT IN (SELECT pipeline, name FROM turns))
    ORDER BY pool, lane, run_id, position LIMIT least(p.size - p.open, ${MAX_STARTS}::int))`;
  return tx.query(sql`
    WITH turns AS MATERIALIZED (${turnHolders})
    SELECT json_build_object('name', name, 'size', size, 'open', open, 'backfillCredit', backfill_credit) AS pool,
      ${byLane(queued)} AS queued
    FROM pools p
    WHERE open < size AND EXISTS (SELECT FROM jobs WHERE state = 'queued' AND pool = p.name OFFSET 0)
    -- Pools compete for mutexes and for a cluster's room; the one that has waited longest goes first.
    ORDER BY (
      SELECT run_id FROM jobs WHERE state = 'queued' AND pool = p.name
      ORDER BY pool, lane, run_id, position LIMIT 1)`);
}
