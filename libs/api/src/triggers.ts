import { z } from 'zod';
import {
  action,
  byName,
  endpoint,
  givenParams,
  instant,
  limit,
  name,
  page,
  pageQuery,
  params,
  plan,
  why,
} from './endpoint';
import { RUN_STATES } from './runs';

const partition = z.object({ pipeline: name, params });

/** What a partition's data is, apart from its last run's state. `changing`: an active run has launched a job. */
export const dataState = z.enum(['good', 'stale', 'changing', 'failed', 'missing']);
export type DataState = z.infer<typeof dataState>;

const skippedTicks = z.object({
  firstAt: instant,
  lastAt: instant,
  /** Null if they were too many to count. */
  count: z.int().nullable(),
  /** Null if the ticks made no run for any partition. */
  params: params.nullable(),
  reason: z.string(),
  remedy: z.string().nullable(),
});

export const listSkippedTicks = endpoint({
  method: 'get',
  path: '/v1/pipelines/:name/skipped-ticks',
  summary: 'The ticks that made no run, the latest record first, and the requests that are held back',
  params: byName,
  query: z.object(pageQuery(z.string().regex(/^\d{1,18}$/))),
  response: page(skippedTicks).extend({
    held: z.array(z.object({ dueAt: instant, params, trigger: z.enum(['schedule', 'kafka']) })),
  }),
});

const awaited = partition.extend({
  since: instant,
  /** Some of the inputs that it lacks. `params.problem` stands for an input that is not applied or does not fit. */
  lacks: z.array(partition),
  lackCount: z.int(),
  /** It gets no run before its pipeline is resumed. */
  paused: z.boolean(),
});
export type AwaitedPartition = z.infer<typeof awaited>;

export const listAwaited = endpoint({
  method: 'get',
  path: '/v1/awaited',
  summary: 'The partitions that have some of their inputs and no run yet, the longest waiting first',
  query: z.object({ pipeline: name.optional(), limit }),
  response: z.object({ items: z.array(awaited), total: z.int() }),
});

export const explainPartition = endpoint({
  method: 'post',
  path: '/v1/partitions/why',
  summary: "What a partition's data is, and why it has no run or what holds up its run",
  role: 'viewer',
  body: z.strictObject({ pipeline: name, params: givenParams }),
  response: z.object({
    /** As they are stored. */
    params,
    data: dataState,
    /** Such as that its date lies far ahead. */
    warnings: z.array(z.string()),
    /** Of its active run, or else of the one that made its data what it is. Null if there is none, or it is pruned. */
    id: z.uuid().nullable(),
    state: z.enum(RUN_STATES),
    reason: z.string(),
    remedy: z.string().nullable(),
    jobs: z.array(z.object({ name, state: z.string(), reason: z.string() })),
  }),
});

const stalePartition = partition.extend({
  staleRunId: z.uuid(),
  activeRunId: z.uuid().nullable(),
  /** Some of the inputs that make it stale. One that was not replaced is stale itself. */
  causes: z.array(partition.extend({ replacedAt: instant.nullable() })),
  causeCount: z.int(),
});
export type StalePartition = z.infer<typeof stalePartition>;

export const listStale = endpoint({
  method: 'get',
  path: '/v1/stale',
  summary:
    'The stale partitions, in the order of their repair. With a pipeline, its own and those that they read',
  query: z.object({
    pipeline: name.optional(),
    /** Also those of the pipelines that read it, at any distance. */
    downstream: z.stringbool().optional(),
    limit,
  }),
  response: z.object({ items: z.array(stalePartition), total: z.int() }),
});

const repairResult = z.object({
  dryRun: z.boolean(),
  plan,
  /** `problem` says why a partition got no run. */
  items: z.array(stalePartition.extend({ runId: z.uuid().nullable(), problem: z.string().nullable() })),
  /** Stale partitions that were left out: they have an active run, are past the limit of one repair, or belong to other pipelines. */
  activeRunIds: z.array(z.uuid()),
  remaining: z.int(),
  elsewhere: z.int(),
  /** Stale partitions that their pipeline's latest version does not have. */
  obsolete: z.int(),
});
export type RepairResult = z.infer<typeof repairResult>;

export const startRepair = action({
  method: 'post',
  path: '/v1/repairs',
  summary: 'Run the stale partitions again, each once, in dependency order',
  body: z.strictObject({
    pipeline: name.optional(),
    downstream: z.boolean().optional(),
    dryRun: z.boolean().default(false),
    plan: plan.optional(),
    reason: why,
  }),
  response: repairResult,
});
