/** What the winner of a claim gets in place of what its batch left out. Forms, since the kit reads no JSON. */
import { type Params, renderBatch, RenderError, secretKeysOf } from '@flintwheel/pipeline';
import { loadScope } from '@flintwheel/runs';
import { Refusal } from '@flintwheel/service';
import type { Scheduler } from '../../scheduler';

export interface Handover {
  token: string;
  conf?: string;
  masked?: string;
}

export async function handoverFor(scheduler: Scheduler, attemptId: string): Promise<Handover> {
  const conf = await secretConfOf(scheduler, attemptId);
  const token = await scheduler.tokens.tokenFor(attemptId);
  if (conf.length === 0) return { token };
  // A secret inside a longer value is masked also where an error shows it alone.
  const secrets = scheduler.service.secrets.foundIn(conf.map(([, value]) => value));
  const masked = secrets.map((secret, at): [string, string] => [String(at), secret]);
  return { token, conf: String(new URLSearchParams(conf)), masked: String(new URLSearchParams(masked)) };
}

async function secretConfOf(
  { service, db, definitions }: Scheduler,
  attemptId: string,
): Promise<[string, string][]> {
  const [run] = await db.$queryRaw<
    { id: string; pipeline: string; version: number; params: Params; job: string }[]
  >`SELECT r.id, r.pipeline, r.version, r.params, a.job FROM attempts a JOIN runs r ON r.id = a.run_id
    WHERE a.id = ${attemptId}::uuid AND a.ended_at IS NULL`;
  if (!run) return [];
  const { definition } = await definitions.get(run.pipeline, run.version);
  const job = definition.jobs.find(({ name }) => name === run.job);
  const keys = job ? secretKeysOf(definition, job) : [];
  if (job?.kind !== 'batch' || keys.length === 0) return [];
  try {
    const scope = await loadScope(db, service.secrets, run, job);
    const { conf } = renderBatch(definition, job, scope, { outOfMemoryFailures: 0 });
    return Object.entries(conf).filter(([key]) => keys.includes(key));
  } catch (error) {
    if (!(error instanceof RenderError)) throw error;
    // The replica that launched it had the secret, and may take the kit's next try.
    service.log.warn('a claim cannot be answered', { attempt: attemptId, reason: error.message });
    throw new Refusal('unavailable', error.message);
  }
}
