import { cancelRun, recheckJob, rerun, resolveJob, waiveChecks } from '@flintwheel/api';
import type { JobEvent, RunEvent } from '@flintwheel/engine';
import { graphOf } from '@flintwheel/pipeline';
import { noSuchJob, noSuchRun, summarizeRuns } from '@flintwheel/runs';
import { Refusal, route } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';
import { rerunWithReaders } from '../triggers/repair/repair';
import { requestRerun } from '../triggers/rerun';

export function serveRunActions(scheduler: Scheduler): void {
  const { service, db, definitions, views, engine } = scheduler;
  const { api } = service;

  async function act(event: JobEvent | RunEvent) {
    await engine.submit(event);
    return views.get(event.runId);
  }

  route(api, cancelRun, ({ params }) => act({ type: 'cancel', runId: params.id }));
  route(api, resolveJob, ({ params: { id, job }, body }) =>
    act({ type: 'resolve', runId: id, job, ...body }),
  );
  route(api, waiveChecks, ({ params: { id, job }, body }) => act({ type: 'waive', runId: id, job, ...body }));

  route(api, recheckJob, async ({ params: { id, job } }) => {
    const run = await db.run.findUnique({ where: { id }, include: { jobs: { where: { name: job } } } });
    if (!run) throw noSuchRun(id);
    if (run.jobs.length === 0) throw noSuchJob(id, job);
    const { version, definition } = await definitions.latest(run.pipeline);
    if (!graphOf(definition).job(job)?.checks.length) {
      const remedy = `Let its data through with \`flintwheel waive ${id} ${job} --reason …\`.`;
      throw new Refusal(
        'conflict',
        `Version ${version} of ${run.pipeline} has no checks for ${job}. ${remedy}`,
      );
    }
    return act({ type: 'recheck', runId: id, job, version });
  });

  route(api, rerun, async ({ params, body }) => {
    const again = () => requestRerun(scheduler, params.id, body);
    const run = body.downstream && (await db.run.findUnique({ where: { id: params.id } }));
    const { runId, readerIds, leftOut } = run
      ? await rerunWithReaders(scheduler, run, again)
      : { runId: await again(), readerIds: [], leftOut: [] };
    return { ...(await views.get(runId)), downstream: await summarizeRuns(db, readerIds), leftOut };
  });
}
