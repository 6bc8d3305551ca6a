/**
 * Runs partitions again, upstream first. A partition with an active run is not ready, so the engine
 * holds each run until those that it reads have passed their checks: the order needs no more than that.
 */
import type { RepairResult, StalePartition } from '@flintwheel/api';
import type { Requested } from '@flintwheel/engine';
import { Refusal } from '@flintwheel/service';
import type { Scheduler } from '../../scheduler';
import { submitInOrder } from '../run-requests';
import { Plan } from './plan';
import { type Chosen, inDependencyOrder, readersOf, stalePartitions } from './selection';

const MAX_REPAIRED = 10_000;
const MAX_CAUSES = 3;

type Outcome = Pick<RepairResult['items'][number], 'runId' | 'problem'>;

const startedOnOldData = (runId: string) =>
  `Its run ${runId} had already started on the old data. Use \`flintwheel repair\` when that has ended.`;

function outcomeOf(result: Requested | Refusal): Outcome {
  if (result instanceof Refusal) return { runId: null, problem: result.message };
  if (result.outcome === 'busy') return { runId: null, problem: startedOnOldData(result.runId) };
  return { runId: result.runId, problem: null };
}

async function runInOrder(
  scheduler: Scheduler,
  chosen: Chosen[],
  { onlyIf, dryRun = false }: { onlyIf: 'stale' | 'unstarted'; dryRun?: boolean },
): Promise<(Chosen & Outcome)[]> {
  const plan = new Plan(scheduler);
  const items = chosen.map((partition): Chosen & Outcome => ({ ...partition, runId: null, problem: null }));
  for (const name of new Set(items.map(({ pipeline }) => pipeline))) {
    const own = items.filter(({ pipeline }) => pipeline === name);
    for (const item of own) {
      item.problem = await plan.problemOf(item);
      plan.note(item, item.problem === null);
    }
    if (dryRun) continue;
    const planned = own.filter(({ problem }) => problem === null);
    const wanted = planned.map(({ params, replaces }) => ({
      params,
      options: { trigger: 'repair', lane: 'backfill', onlyIf, replaces: replaces ?? undefined } as const,
    }));
    const outcomes = (await submitInOrder(scheduler, await scheduler.definitions.latest(name), wanted)).map(
      outcomeOf,
    );
    for (const [index, item] of planned.entries())
      plan.note(item, Object.assign(item, outcomes[index]).problem === null);
  }
  return items;
}

/** Says of each partition which of the inputs that it read were replaced, or are stale themselves. */
async function explain({ db }: Scheduler, chosen: Chosen[]): Promise<StalePartition[]> {
  const rows = await db.$queryRaw<(Pick<StalePartition, 'causes' | 'causeCount'> & { runId: string })[]>`
    SELECT i.run_id AS "runId", count(*)::int AS "causeCount", to_json((array_agg(json_build_object(
        'pipeline', i.pipeline, 'params', i.params,
        'replacedAt', CASE WHEN input.done_run_id <> i.read_run_id THEN input.done_at END
      ) ORDER BY input.done_run_id <> i.read_run_id DESC, i.pipeline, i.partition_key))[:${MAX_CAUSES}::int]) AS causes
    FROM run_inputs i JOIN partitions input ON input.pipeline = i.pipeline AND input.key = i.partition_key
    WHERE i.run_id = ANY(${chosen.map(({ readerId }) => readerId)}::uuid[])
      AND (input.stale OR input.done_run_id <> i.read_run_id)
    GROUP BY i.run_id`;
  const rowOf = new Map(rows.map((row) => [row.runId, row]));
  return chosen.map(({ pipeline, params, readerId, activeRunId }) => {
    const { causes = [], causeCount = 0 } = rowOf.get(readerId) ?? {};
    for (const cause of causes) cause.replacedAt &&= new Date(cause.replacedAt).toISOString();
    return { pipeline, params, staleRunId: readerId, activeRunId, causes, causeCount };
  });
}

export async function listStale(
  scheduler: Scheduler,
  pipeline: string | undefined,
  limit: number,
): Promise<{ items: StalePartition[]; total: number }> {
  if (pipeline !== undefined) await scheduler.definitions.latest(pipeline);
  const { items, total } = await inDependencyOrder(scheduler, stalePartitions(pipeline), limit);
  return { items: await explain(scheduler, items), total };
}

/** Any beginning of the order is a sound repair, so one that is cut short is finished by the next. */
export async function repair(
  scheduler: Scheduler,
  pipeline: string | undefined,
  dryRun: boolean,
): Promise<RepairResult> {
  if (pipeline !== undefined) await scheduler.definitions.latest(pipeline);
  const stale = await inDependencyOrder(scheduler, stalePartitions(pipeline));
  const all =
    pipeline === undefined ? stale : await inDependencyOrder(scheduler, stalePartitions(undefined), 0);
  const idle = stale.items.filter(({ activeRunId }) => !activeRunId);
  const chosen = idle.slice(0, MAX_REPAIRED);
  const explained = await explain(scheduler, chosen);
  const outcomes = await runInOrder(scheduler, chosen, { onlyIf: 'stale', dryRun });
  return {
    dryRun,
    items: explained.map((partition, index) => ({
      ...partition,
      runId: outcomes[index]?.runId ?? null,
      problem: outcomes[index]?.problem ?? null,
    })),
    activeRunIds: stale.items.flatMap(({ activeRunId }) => activeRunId ?? []),
    remaining: idle.length - chosen.length,
    elsewhere: Math.max(0, all.total - stale.total),
    obsolete: stale.obsolete,
  };
}

/** Runs `rerun`, and behind it all that read the partition. Gives their runs in order, and those that got none. */
export async function rerunWithReaders(
  scheduler: Scheduler,
  { pipeline, partitionKey: key }: { pipeline: string; partitionKey: string },
  rerun: () => Promise<string>,
) {
  const { items, total } = await inDependencyOrder(scheduler, readersOf(pipeline, key), MAX_REPAIRED);
  if (total > MAX_REPAIRED) {
    const remedy = 'Re-run it alone, and then use `flintwheel repair`.';
    throw new Refusal(
      'too-large',
      `${total} partitions read this one, over the limit of ${MAX_REPAIRED}. ${remedy}`,
    );
  }
  const runId = await rerun();
  const readers = await runInOrder(scheduler, items, { onlyIf: 'unstarted' });
  return {
    runId,
    readerIds: readers.flatMap((reader) => reader.runId ?? []),
    leftOut: readers.flatMap(({ pipeline, params, problem }) =>
      problem ? { pipeline, params, problem } : [],
    ),
  };
}
