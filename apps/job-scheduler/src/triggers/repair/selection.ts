/** Chooses partitions to run again, and puts them in an order in which each follows all that it reads. */
import type { MadeStale } from '@flintwheel/api';
import { Prisma, type Queryable } from '@flintwheel/database';
import type { PartitionKey } from '@flintwheel/engine';
import { type Params, timeParamOf } from '@flintwheel/pipeline';
import { standingRunId, type StoredVersion } from '@flintwheel/runs';
import type { Scheduler } from '../../scheduler';
import { misfitOf } from '../run-requests';

const { raw, sql } = Prisma;

/** Reading more rows in one turn of the event loop would hold up launches. */
const ROWS_AT_ONCE = 500;

export interface Chosen {
  pipeline: string;
  key: string;
  params: Params;
  /** The run whose reads are out of date. */
  readerId: string;
  /** The run that stands for it, if that is the reader and has failed or is blocked. */
  replaces: string | null;
  /** Any other active run. */
  activeRunId: string | null;
}

const readsOldData = (runId: Prisma.Sql) => sql`EXISTS (
  SELECT FROM run_inputs i JOIN partitions input ON input.pipeline = i.pipeline AND input.key = i.partition_key
  WHERE i.run_id = ${runId} AND i.read_run_id IS NOT NULL AND (input.stale OR input.done_run_id <> i.read_run_id))`;

/** A run that failed on bad data, or was blocked for it, is as out of date as one that succeeded on it. */
const allStale = sql`
  WITH stopped AS (
    SELECT p.*, r.id AS replaces
    FROM runs r JOIN partitions p ON p.pipeline = r.pipeline AND p.key = r.partition_key AND r.id = ${standingRunId}
    WHERE r.state IN ('failed', 'blocked') AND ${readsOldData(sql`r.id`)}
  )
  SELECT * FROM stopped
  UNION ALL
  SELECT *, NULL::uuid FROM partitions p WHERE stale AND ${standingRunId} NOT IN (SELECT replaces FROM stopped)`;

export interface Scope {
  pipeline?: string;
  /** Also the pipelines that read it, at any distance. */
  downstream?: boolean;
}

/** All that is stale, or what is stale of some pipelines together with the stale partitions that those read. */
export function stalePartitions({ pipeline, downstream = false }: Scope = {}): Prisma.Sql {
  if (pipeline === undefined) return allStale;
  return sql`
    WITH RECURSIVE outdated AS (${allStale}), wanted(name) AS (
      SELECT ${pipeline}::text
      UNION
      SELECT reader.name FROM wanted JOIN pipelines reader ON ${downstream}::boolean AND wanted.name = ANY(reader.inputs)
    ), found AS (
      SELECT * FROM outdated WHERE pipeline IN (SELECT name FROM wanted)
      UNION
      SELECT input.* FROM found
        JOIN run_inputs i ON i.run_id = coalesce(found.replaces, found.done_run_id)
        JOIN outdated input ON input.pipeline = i.pipeline AND input.key = i.partition_key
    ) SELECT * FROM found`;
}

/** Whatever else read these partitions, at any distance, with success or in the run that stands for it. */
export const readersOf = (partitions: PartitionKey[]): Prisma.Sql => sql`
  WITH RECURSIVE given AS (
    SELECT * FROM json_to_recordset(${JSON.stringify(partitions)}::json) AS given(pipeline text, key text)
  ), found AS (
    SELECT * FROM given
    UNION
    SELECT reader.pipeline, reader.key FROM found
      JOIN run_inputs i ON i.pipeline = found.pipeline AND i.partition_key = found.key AND i.read_run_id IS NOT NULL,
      LATERAL (
        SELECT pipeline, key FROM partitions WHERE done_run_id = i.run_id
        UNION ALL
        SELECT p.pipeline, p.key
        FROM runs r JOIN partitions p ON p.pipeline = r.pipeline AND p.key = r.partition_key AND r.id = ${standingRunId}
        WHERE r.id = i.run_id AND r.state <> 'cancelled'
      ) reader
  )
  SELECT p.*, (SELECT id FROM runs WHERE id = ${standingRunId} AND state IN ('failed', 'blocked')) AS replaces
  FROM (SELECT * FROM found EXCEPT SELECT * FROM given) readers JOIN partitions p USING (pipeline, key)`;

/** What new successes of these partitions would make stale. */
export async function findMadeStale(db: Queryable, partitions: PartitionKey[]): Promise<MadeStale> {
  const [stale] = await db.$queryRaw<[MadeStale]>`
    SELECT count(*)::int AS count, coalesce(array_agg(DISTINCT pipeline), '{}') AS pipelines
    FROM (${readersOf(partitions)}) readers WHERE done_run_id IS NOT NULL AND NOT stale`;
  return stale;
}

/** How many pipelines lie upstream of each, on the longest way. `apply` refuses cycles. */
async function findDepths({ db }: Scheduler): Promise<(name: string) => number> {
  const readers = await db.pipeline.findMany({
    where: { deletedAt: null, inputs: { isEmpty: false } },
    select: { name: true, inputs: true },
  });
  const inputsOf = new Map(
    readers.map(({ name, inputs }) => [name, inputs.filter((input) => input !== name)]),
  );
  const depths = new Map<string, number>();
  return function depthOf(name): number {
    const depth = depths.get(name) ?? 1 + Math.max(-1, ...(inputsOf.get(name) ?? []).map(depthOf));
    depths.set(name, depth);
    return depth;
  };
}

/** The query of a selection in order, and the pipelines of which it may give obsolete partitions. */
async function order(scheduler: Scheduler, selection: Prisma.Sql) {
  const { db, definitions } = scheduler;
  const pipelines = await db.$queryRaw<{ name: string; version: number; hadOtherParams: boolean }[]>`
    SELECT name, latest_version AS version,
      (SELECT count(DISTINCT definition -> 'params') > 1 FROM pipeline_versions WHERE pipeline = name) AS "hadOtherParams"
    FROM pipelines WHERE deleted_at IS NULL AND name IN (SELECT pipeline FROM (${selection}) chosen)`;
  const depthOf = await findDepths(scheduler);
  const places = [];
  const changed = new Map<string, StoredVersion>();
  for (const { name, version, hadOtherParams } of pipelines) {
    const stored = await definitions.get(name, version);
    places.push({ name, depth: depthOf(name), time: timeParamOf(stored.definition)?.name });
    if (hadOtherParams) changed.set(name, stored);
  }
  const query = sql`
    SELECT pipeline, key, params, replaces, coalesce(replaces, done_run_id, latest_run_id) AS "readerId",
      CASE WHEN active AND replaces IS NULL THEN latest_run_id END AS "activeRunId", (count(*) OVER ())::int AS selected
    FROM (${selection}) chosen
      JOIN json_to_recordset(${JSON.stringify(places)}::json) AS place(name text, depth int, time text) ON name = pipeline
    ORDER BY depth, pipeline, (params ->> place.time) COLLATE "C", key COLLATE "C"`;
  return { query, changed };
}

/**
 * Upstream pipelines first, and within one, whose runs may read its own past, the oldest first. Deleted
 * pipelines are left out. So are `obsolete` partitions, which their pipeline's latest version does not have.
 * `items` has the first `limit` of the `total`.
 */
export async function inDependencyOrder(
  scheduler: Scheduler,
  selection: Prisma.Sql,
  limit = Infinity,
): Promise<{ items: Chosen[]; total: number; obsolete: number }> {
  const { query, changed } = await order(scheduler, selection);
  return scheduler.db.$transaction(async (tx) => {
    await tx.$executeRaw`DECLARE in_order NO SCROLL CURSOR FOR ${query}`;
    const items: Chosen[] = [];
    let [all, obsolete] = [0, 0];
    for (let isMore = true; isMore;) {
      const rows = await tx.$queryRaw<(Chosen & { selected: number })[]>`
        FETCH ${raw(String(ROWS_AT_ONCE))} FROM in_order`;
      for (const { selected, ...row } of rows) {
        all = selected;
        const stored = changed.get(row.pipeline);
        if (stored && misfitOf(stored, row.params)) obsolete++;
        else if (items.length < limit) items.push(row);
      }
      // Only this code can tell what is obsolete, so the rest is read only if some of it may be.
      isMore = rows.length === ROWS_AT_ONCE && (items.length < limit || changed.size > 0);
    }
    return { items, total: all - obsolete, obsolete };
  });
}
