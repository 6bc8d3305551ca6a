/** What a re-run would do, as the engine itself would decide it now. */
import { z } from 'zod';
import { endpoint, name, params, plan } from './endpoint';
import { getRun, RUN_STATES } from './runs';

export const MAX_PLANNED_RERUNS = 1000;

/** The partitions that have succeeded on what an action would replace. */
export const madeStale = z.object({ count: z.int(), pipelines: z.array(name) });
export type MadeStale = z.infer<typeof madeStale>;

const verdict = { plan, /** Why it would be refused. */ refusal: z.string().nullable() };

export const planRerun = endpoint({
  method: 'get',
  path: '/v1/runs/:id/rerun/plan',
  summary: 'What a re-run would touch, or why it would be refused',
  params: getRun.params,
  query: z.object({
    from: name.optional(),
    onlyFailed: z.stringbool().optional(),
    downstream: z.stringbool().optional(),
  }),
  response: z.object({
    ...verdict,
    version: z.int(),
    /** Those of that version. */
    jobs: z.array(name),
    /** Of the partition. Successes are kept from it, and it is cancelled if it has not ended. */
    latest: z.object({ id: z.uuid(), state: z.enum(RUN_STATES) }),
    again: z.array(name),
    kept: z.array(name),
    /** The first of the partitions that read this one, in the order in which `downstream` runs them. */
    readers: z.array(
      z.object({
        pipeline: name,
        params,
        /** Why `downstream` would give it no run. */
        problem: z.string().nullable(),
      }),
    ),
    readerCount: z.int(),
  }),
});

export const planReruns = endpoint({
  method: 'post',
  path: '/v1/reruns/plan',
  summary:
    'For many runs: whether a re-run of what did not succeed would be refused, and what all would make stale',
  role: 'viewer',
  body: z.strictObject({
    items: z.array(getRun.params.extend({ from: name.optional() })).max(MAX_PLANNED_RERUNS),
  }),
  response: z.object({
    items: z.array(z.object({ id: z.uuid(), ...verdict, /** How many jobs would run. */ jobs: z.int() })),
    stale: madeStale,
  }),
});
