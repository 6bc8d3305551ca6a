import { getRunContext, planRerun } from '@flintwheel/api';
import { jobsToRepeat, noSuchRun } from '@flintwheel/runs';
import { route } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';
import { inDependencyOrder, readersOf } from '../triggers/repair/selection';

const MAX_READERS = 100;

export function serveRunContext(scheduler: Scheduler): void {
  const { service, db, definitions, views } = scheduler;

  route(service.api, getRunContext, ({ params }) => views.context(params.id, service.clock.now()));

  route(service.api, planRerun, async ({ params: { id }, query: { from, onlyFailed } }) => {
    const run = await db.run.findUnique({ where: { id } });
    if (!run) throw noSuchRun(id);
    const { version, definition } = await definitions.latest(run.pipeline);
    const where = { pipeline_key: { pipeline: run.pipeline, key: run.partitionKey } };
    const { latestRunId } = await db.partition.findUniqueOrThrow({ where });
    const latest = await db.run.findUniqueOrThrow({
      where: { id: latestRunId },
      select: { id: true, state: true, jobs: { where: { state: 'succeeded' }, select: { name: true } } },
    });

    const names = definition.jobs.map(({ name }) => name);
    const again = jobsToRepeat(definition, from !== undefined || onlyFailed ? latest.jobs : [], from);

    const readers = await inDependencyOrder(
      scheduler,
      readersOf(run.pipeline, run.partitionKey),
      MAX_READERS,
    );
    return {
      version,
      latest: { id: latest.id, state: latest.state },
      again: names.filter((name) => again.has(name)),
      kept: names.filter((name) => !again.has(name)),
      readers: readers.items.map(({ pipeline, params }) => ({ pipeline, params })),
      readerCount: readers.total,
    };
  });
}
