import type { Database, Session } from '@flintwheel/database';
import { belongsToAttempt } from '@flintwheel/hive';
import type { Definitions } from '@flintwheel/runs';
import type { Target } from '../types';

/** An attempt's token opens its session, so its SQL must run as the job's user and not as Livy's. */
export async function targetOf(db: Database, definitions: Definitions, session: Session): Promise<Target> {
  const { handle, cluster, proxyUser, queue } = session;
  if (!belongsToAttempt(session))
    return { cluster, proxyUser: proxyUser ?? undefined, queue: queue ?? undefined };
  const attempt = await db.attempt.findUniqueOrThrow({ where: { id: handle }, include: { run: true } });
  const { definition } = await definitions.get(attempt.run.pipeline, attempt.run.version);
  const job = definition.jobs.find(({ name }) => name === attempt.job);
  if (!job) throw new Error(`The run ${attempt.runId} has no job ${attempt.job}.`);
  return { cluster, proxyUser: job.proxyUser, queue: job.queue };
}
