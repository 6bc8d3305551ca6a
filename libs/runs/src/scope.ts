import type { Queryable } from '@flintwheel/database';
import { type Job, outputsUsedBy, type Params, type Scope } from '@flintwheel/pipeline';
import type { Secrets } from '@flintwheel/service';
import { outputTexts, outputTypes, type StoredOutput } from './output';

/** What a job's templates can see. */
export async function loadScope(
  db: Queryable,
  secrets: Secrets,
  run: { id: string; params: Params },
  job: Job,
): Promise<Scope> {
  const names = outputsUsedBy(job);
  const sources =
    names.length === 0
      ? []
      : await db.job.findMany({
          where: { runId: run.id, name: { in: names } },
          select: { name: true, output: true },
        });
  const byJob = <T>(read: (output: StoredOutput) => T) =>
    Object.fromEntries(
      sources.flatMap(({ name, output }) => (output === null ? [] : [[name, read(output as StoredOutput)]])),
    );
  return {
    params: run.params,
    run: { id: run.id },
    secret: secrets.get,
    outputs: byJob(outputTexts),
    outputTypes: byJob(outputTypes),
  };
}
