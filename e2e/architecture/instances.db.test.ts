import { eventually, pipeline, startWorld } from '../harness/world';

it('gives each instance of a job attempts and retries of its own', async () => {
  const world = await startWorld();
  const { db, livy } = world;
  await world.setPool('default', 0);
  await world.apply(pipeline('p', { load: { retries: 1, retryDelay: '100ms' } }));
  const { id: runId } = await world.run('p');
  const { reasonFields, output, ...job } = await db.job.findFirstOrThrow({ where: { runId } });
  await db.job.create({ data: { ...job, item: 1 } });
  await db.run.update({ where: { id: runId }, data: { openJobs: 2 } });
  await world.setPool('default', 2);

  const batchOf = (item, number) =>
    eventually(`attempt ${number} of item ${item}`, async () => {
      const attempt = await db.attempt.findFirst({ where: { runId, item, number } });
      return attempt && livy.launches.find(({ name }) => name === attempt.workName);
    });
  const [whole, first] = [await batchOf(0, 1), await batchOf(1, 1)];
  first.finish('dead');
  (await batchOf(1, 2)).finish();
  whole.finish();
  await world.until(runId, 'succeeded');
  expect(await db.job.findMany({ where: { runId }, orderBy: { item: 'asc' } })).toMatchObject([
    { item: 0, attemptCount: 1, failures: 0 },
    { item: 1, attemptCount: 2, failures: 1 },
  ]);
});

it('passes over a kind of job that only a newer replica knows', async () => {
  const world = await startWorld();
  await world.setPool('default', 0);
  await world.apply(pipeline('p', { newer: {}, known: {} }));
  const { id: runId } = await world.run('p');
  await world.db.job.updateMany({
    where: { runId, name: 'newer' },
    data: { destination: 'quantum:default' },
  });
  await world.setPool('default', 1);
  (await world.batchOf(runId, 'known')).finish();
  const { jobs } = await world.until(runId, ({ jobs }) => jobs[1].state === 'succeeded');
  expect(jobs[0]).toMatchObject({ state: 'queued', attempts: [] });
});
