import { z } from 'zod';
import { action, endpoint, instant, name, page, pageQuery, params, plan, why } from './endpoint';
import { madeStale } from './plans';
import { RUN_STATES } from './runs';

/** A larger backfill must be confirmed. */
export const MAX_UNCONFIRMED_PARTITIONS = 1000;

const backfillId = z.uuid('must be the id of a backfill, as `flintwheel backfills` shows it').toLowerCase();
const byId = z.object({ id: backfillId });
const order = z.enum(['oldest', 'newest']);
const filter = z.record(z.string(), z.array(z.string()));

const backfillRequest = z.strictObject({
  pipeline: name,
  /** Values of the time parameter; both are included. */
  from: z.string().max(100),
  to: z.string().max(100),
  /** Values of the other parameters. By default, all that they declare. */
  filter: filter.default({}),
  order: order.default('oldest'),
  /** Pass over the partitions that have succeeded. */
  onlyMissing: z.boolean().default(false),
});
export type BackfillRequest = z.infer<typeof backfillRequest>;

const backfillView = z.object({
  ...backfillRequest.shape,
  id: backfillId,
  state: z.enum(['running', 'succeeded', 'failed', 'cancelled']),
  /** It has been cancelled, and something of it is still to be stopped. */
  cancelling: z.boolean(),
  total: z.int(),
  /** Partitions that it has not come to. */
  pending: z.int(),
  /** Partitions that had an active run, or with `onlyMissing` a success. */
  passedOver: z.int(),
  runs: z.record(z.enum(RUN_STATES), z.int()),
  /** Why it stopped making runs. */
  problem: z.string().nullable(),
  /** While none of its runs is running, why the oldest is not. */
  heldUp: z.object({ runId: z.uuid(), reason: z.string(), remedy: z.string().nullable() }).nullable(),
  createdAt: instant,
  endedAt: instant.nullable(),
});
export type BackfillView = z.infer<typeof backfillView>;

export const planBackfill = endpoint({
  method: 'post',
  path: '/v1/backfills/plan',
  summary: 'What a backfill would run',
  role: 'viewer',
  body: backfillRequest,
  response: z.object({
    total: z.int(),
    order,
    plan,
    /** The first partitions. */
    items: z.array(
      z.object({
        params,
        /** It has succeeded. */
        done: z.boolean(),
        /** One that has an active run is passed over, and one that lacks an input gets a run that waits. */
        fate: z.enum(['runs', 'runs again', 'waits', 'passed over']),
        /** A clause that says why, for the last two. */
        because: z.string().nullable(),
      }),
    ),
    /** By those first partitions. */
    stale: madeStale,
    warnings: z.array(z.string()),
  }),
});

export const startBackfill = action({
  method: 'post',
  path: '/v1/backfills',
  summary: `Run a range of partitions. More than ${MAX_UNCONFIRMED_PARTITIONS} need "confirmed"`,
  body: backfillRequest.extend({ confirmed: z.boolean().default(false), plan: plan.optional(), reason: why }),
  response: backfillView,
});

export const listBackfills = endpoint({
  method: 'get',
  path: '/v1/backfills',
  summary: 'List backfills, newest first',
  query: z.object({ pipeline: name.optional(), ...pageQuery(backfillId) }),
  response: page(backfillView),
});

export const getBackfill = endpoint({
  method: 'get',
  path: '/v1/backfills/:id',
  summary: "A backfill's progress",
  params: byId,
  response: backfillView,
});

export const cancelBackfill = action({
  ...getBackfill,
  method: 'post',
  path: '/v1/backfills/:id/cancel',
  summary: 'Make no more runs, and cancel the active ones',
  body: z.object({ reason: why }),
});
