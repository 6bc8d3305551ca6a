/**
 * Runs partitions again, upstream first. A partition with an active run is not ready, so the engine
 * holds each run until those that it reads have passed their checks: the order needs no more than that.
 */
import type { RepairResult, StalePartition } from '@flintwheel/api';
import type { Run } from '@flintwheel/database';
import type { Author, PartitionKey, Requested } from '@flintwheel/engine';
import { Refusal } from '@flintwheel/service';
import type { Scheduler } from '../../scheduler';
import { planOf, type Premises, refuseIfChanged } from '../plans';
import { submitInOrder } from '../run-requests';
import { Plan } from './plan';
import { type Chosen, inDependencyOrder, readersOf, type Scope, stalePartitions } from './selection';

const MAX_REPAIRED = 10_000;
const MAX_CAUSES = 3;
const MAX_PLANNED_READERS = 100;

type Outcome = Pick<RepairResult['items'][number], 'runId' | 'problem'>;

const startedOnOldData = (runId: string) =>
  `Its run ${runId} had already started on the old data. Use \`flintwheel repair\` when that has ended.`;

function outcomeOf(result: Requested | Refusal): Outcome {
  if (result instanceof Refusal) return { runId: null, problem: result.message };
  if (result.outcome === 'busy') return { runId: null, problem: startedOnOldData(result.runId) };
  return { runId: result.runId, problem: null };
}

interface Ordering {
  onlyIf: 'stale' | 'unstarted';
  /** A partition that runs again before all of them. */
  after?: PartitionKey;
  /** Without one, it is a dry run. */
  author?: Author;
}

async function runInOrder(
  scheduler: Scheduler,
  chosen: Chosen[],
  { onlyIf, after, author }: Ordering,
): Promise<(Chosen & Outcome)[]> {
  const plan = new Plan(scheduler);
  if (after) plan.note(after, true);
  const dryRun = !author;
  const items = chosen.map((partition): Chosen & Outcome => ({ ...partition, runId: null, problem: null }));
  for (const name of new Set(items.map(({ pipeline }) => pipeline))) {
    const own = items.filter(({ pipeline }) => pipeline === name);
    for (const item of own) {
      item.problem = await plan.problemOf(item);
      plan.note(item, item.problem === null);
    }
    const planned = own.filter(({ problem }) => problem === null);
    const common = { trigger: 'repair', lane: 'backfill', onlyIf, author, dryRun } as const;
    const wanted = planned.map(({ key, params, replaces }) => {
      const once = author && { scope: 'rerun', key: `${author.callId} ${name} ${key}` };
      return { params, options: { ...common, once, replaces: replaces ?? undefined } };
    });
    const outcomes = (await submitInOrder(scheduler, await scheduler.definitions.latest(name), wanted)).map(
      outcomeOf,
    );
    for (const [index, item] of planned.entries())
      plan.note(item, Object.assign(item, outcomes[index]).problem === null);
  }
  return dryRun ? items.map((item) => ({ ...item, runId: null })) : items;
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
  scope: Scope,
  limit: number,
): Promise<{ items: StalePartition[]; total: number }> {
  if (scope.pipeline !== undefined) await scheduler.definitions.latest(scope.pipeline);
  const { items, total } = await inDependencyOrder(scheduler, stalePartitions(scope), limit);
  return { items: await explain(scheduler, items), total };
}

/** A call that is repeated after a crash goes on, although its own runs have changed what is left. */
async function hasBegun({ db }: Scheduler, { callId }: Author): Promise<boolean> {
  const found = await db.$queryRaw<unknown[]>`
    SELECT id FROM actions WHERE pipeline = ANY(ARRAY(SELECT name FROM pipelines)) AND call_id = ${callId}::uuid LIMIT 1`;
  return found.length > 0;
}

/** Any beginning of the order is a sound repair, so one that is cut short is finished by the next. */
export async function repair(
  scheduler: Scheduler,
  { dryRun, plan, ...scope }: Scope & { dryRun: boolean; plan?: string },
  author: Author,
): Promise<RepairResult> {
  const { pipeline } = scope;
  if (pipeline !== undefined) await scheduler.definitions.latest(pipeline);
  const stale = await inDependencyOrder(scheduler, stalePartitions(scope));
  const all = pipeline === undefined ? stale : await inDependencyOrder(scheduler, stalePartitions(), 0);
  const idle = stale.items.filter(({ activeRunId }) => !activeRunId);
  const chosen = idle.slice(0, MAX_REPAIRED);
  const explained = await explain(scheduler, chosen);
  const premises: Premises = [
    ['What is stale has changed since the preview.', chosen.map(({ readerId }) => readerId)],
  ];
  if (plan !== undefined && !(await hasBegun(scheduler, author))) refuseIfChanged(plan, premises);
  const outcomes = await runInOrder(scheduler, chosen, {
    onlyIf: 'stale',
    author: dryRun ? undefined : author,
  });
  return {
    dryRun,
    plan: planOf(premises),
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

/** The first of those that read a run's partition, each with why a re-run's `downstream` would leave it out. */
export async function planReaders(scheduler: Scheduler, { pipeline, partitionKey: key }: Run) {
  const { items, total } = await inDependencyOrder(
    scheduler,
    readersOf([{ pipeline, key }]),
    MAX_PLANNED_READERS,
  );
  const planned = await runInOrder(scheduler, items, { onlyIf: 'unstarted', after: { pipeline, key } });
  return {
    readers: planned.map(({ pipeline, params, problem }) => ({ pipeline, params, problem })),
    readerCount: total,
  };
}

/** Runs `rerun`, and behind it all that read the partition. Gives their runs in order, and those that got none. */
export async function rerunWithReaders(
  scheduler: Scheduler,
  { pipeline, partitionKey: key }: Run,
  rerun: () => Promise<string>,
  author: Author,
) {
  const { items, total } = await inDependencyOrder(scheduler, readersOf([{ pipeline, key }]), MAX_REPAIRED);
  if (total > MAX_REPAIRED) {
    const remedy = 'Re-run it alone, and then use `flintwheel repair`.';
    throw new Refusal(
      'too-large',
      `${total} partitions read this one, over the limit of ${MAX_REPAIRED}. ${remedy}`,
    );
  }
  const runId = await rerun();
  const readers = await runInOrder(scheduler, items, { onlyIf: 'unstarted', author });
  return {
    runId,
    readerIds: readers.flatMap((reader) => reader.runId ?? []),
    leftOut: readers.flatMap(({ pipeline, params, problem }) =>
      problem ? { pipeline, params, problem } : [],
    ),
  };
}
