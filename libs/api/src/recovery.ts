import { z } from 'zod';
import { endpoint, instant, name, params } from './endpoint';

/** A longer list is cut, and `runCount` says so. */
export const MAX_LISTED_RUNS = 10_000;

const lostRun = z.object({
  id: z.uuid(),
  pipeline: name,
  params,
  /** As it last was. */
  state: z.string(),
  /** The jobs that changed since the backup. */
  jobs: z.array(
    z.object({ name, state: z.string(), attemptId: z.uuid().nullable(), appId: z.string().nullable() }),
  ),
  /** Why it cannot be put back, if it cannot. */
  problem: z.string().nullable(),
});

const recovery = z.object({
  /** Why the work is held, or was until this call. Null if the database is not behind. */
  held: z.string().nullable(),
  /** True once the work goes on. */
  released: z.boolean(),
  /** The database has every commit from before this instant. */
  wholeUntil: instant.nullable(),
  runCount: z.int(),
  runs: z.array(lostRun),
  /** Batches of this installation that belong to no run which can be put back. They are stopped and deleted. */
  strayBatches: z.array(
    z.object({ cluster: name, name: z.string(), state: z.string(), appId: z.string().nullable() }),
  ),
  /** Kafka triggers that were consumed since the backup. Each gets a run, unless one has answered it. */
  triggers: z.int(),
  warnings: z.array(z.string()),
});
export type Recovery = z.infer<typeof recovery>;

export const planRecovery = endpoint({
  method: 'post',
  path: '/v1/recovery/plan',
  summary: 'After a restore: list what ran since the backup. It changes nothing',
  response: recovery,
});

export const recover = endpoint({
  method: 'post',
  path: '/v1/recovery',
  summary: 'After a restore: put back what ran since the backup, and let the work go on',
  role: 'admin',
  response: recovery,
});
