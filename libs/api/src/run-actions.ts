import { z } from 'zod';
import { action, name, plan, why } from './endpoint';
import { byJob, byRun, runSummary, runView } from './runs';

export const cancelRun = action({
  method: 'post',
  path: '/v1/runs/:id/cancel',
  summary: 'Cancel a run. It ends once its Spark work is confirmed stopped',
  params: byRun,
  body: z.object({ reason: why }),
  response: runView,
});

export const dismissFailure = action({
  method: 'post',
  path: '/v1/runs/:id/dismiss',
  summary: 'Take a failed partition off the list of what needs attention. Its readers still wait for it',
  params: byRun,
  body: z.strictObject({ reason: why.unwrap().min(1, 'must say why it no longer matters') }),
  response: runView,
});

export const rerun = action({
  method: 'post',
  path: '/v1/runs/:id/rerun',
  summary: "Run the same partition again, on the pipeline's latest version",
  params: byRun,
  body: z.strictObject({
    /** Keep the successes of the jobs that are not this one or after it. */
    from: name.optional(),
    /** Keep every success that follows no failure. */
    onlyFailed: z.boolean().optional(),
    /** Also re-run whatever read this partition, in order. */
    downstream: z.boolean().optional(),
    /** Refuse, with 409, if the partition has run again since. */
    ifLatest: z.boolean().optional(),
    plan: plan.optional(),
    reason: why,
  }),
  response: runView.extend({
    downstream: z.array(runSummary),
    /** The readers that got no run, and why. */
    leftOut: z.array(runSummary.pick({ pipeline: true, params: true }).extend({ problem: z.string() })),
  }),
});

export const resolveJob = action({
  method: 'post',
  path: '/v1/runs/:id/jobs/:job/resolve',
  summary: 'Say what became of an unknown job',
  params: byJob,
  body: z.strictObject({
    outcome: z.enum(['succeeded', 'failed', 'retry']),
    /** The number of the attempt that was looked at. A later one is then left alone, with 409. */
    attempt: z.int().min(1).max(1_000_000).optional(),
    reason: why,
  }),
  response: runView,
});

/** The `checkRound` that was looked at. A later verdict is then left alone, with 409. */
const round = z.int().min(1).max(1_000_000).optional();

export const recheckJob = action({
  method: 'post',
  path: '/v1/runs/:id/jobs/:job/recheck',
  summary: "Check a blocked job's data again, on the latest rules",
  params: byJob,
  body: z.object({ round, reason: why }),
  response: runView,
});

export const waiveChecks = action({
  method: 'post',
  path: '/v1/runs/:id/jobs/:job/waive',
  summary: 'Let a failed check through, on record',
  params: byJob,
  body: z.strictObject({
    reason: why.unwrap().min(1, 'must say why the data may pass'),
    round,
  }),
  response: runView,
});
