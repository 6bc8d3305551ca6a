// A batch that a release posted, and that waited in the cluster's queue, fetches this build's job kit.
import { clustersOf, LivyClient } from '@flintwheel/livy';
import { testSettings } from '@flintwheel/testing';
import { releases } from './fixture';
import { restore } from './installation';
import { ensureBuilt } from '../harness';

const PATIENCE_MS = 600_000;
jest.setTimeout(PATIENCE_MS + 60_000);

it.each(releases())('runs a batch of release %s that starts only after the upgrade', async (release) => {
  await ensureBuilt([], { jobKit: true });
  const { product, story, batches } = await restore(release);
  expect(await product.cli('migrate')).toMatchObject({ code: 0 });
  await product.service('job-scheduler').start();

  const runId = story.runs.unclaimed;
  const { request } = batches.find((batch) => batch.request.conf?.['spark.flintwheel.run'] === runId)!;
  const name = `${product.settings.FLINTWHEEL_TOPIC_PREFIX}.${request.name}`;
  const livy = new LivyClient(clustersOf({ LIVY_URL: testSettings().LIVY_URL }).get('default')!);
  try {
    await livy.submitBatch({ ...request, name });
    const { jobs } = await product.waitForRun(runId, (run) => run.jobs[0].attempts[0].endedAt, PATIENCE_MS);
    expect(jobs[0].attempts).toMatchObject([{ state: 'succeeded' }]);
  } finally {
    await livy.deleteBatch(name);
  }
});
