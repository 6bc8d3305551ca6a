import { eventually, pipeline, startWorld } from '../harness/world';
import { runsOf, untilQuiet, untilRuns } from '../triggers/rig';

const HOUR_MS = 3_600_000;
const MINUTELY = { schedule: { cron: '* * * * *' }, params: { minute: { type: 'minute' } } };

it('skips no tick and runs none twice, after moments spent ahead', async () => {
  const world = await startWorld({ frozenAt: '2026-03-01T10:00:10Z' });
  const dueTimes = async () =>
    (await runsOf(world, 'p')).map(({ dueAt }) => dueAt.toISOString().slice(11, 16));
  async function setClock(time) {
    world.clock.set(`2026-03-01T${time}Z`);
    const until = world.clock.now();
    await eventually('the time to be noted', () => world.db.uptime.count({ where: { until } }));
    await untilQuiet(world);
  }
  await world.setPool('default', 0);
  await world.apply(pipeline('p', { a: {} }, MINUTELY));
  await setClock('10:00:25');

  await setClock('10:04:25');
  expect(await dueTimes()).toEqual(['10:04']);
  await setClock('10:00:30');
  for (const time of ['10:01:20', '10:02:10', '10:03:00', '10:03:50', '10:04:40', '10:05:30'])
    await setClock(time);
  expect(await dueTimes()).toEqual(['10:04', '10:01', '10:02', '10:03', '10:05']);
  expect(await world.db.skippedTicks.count()).toBe(0);

  // This time the clock is put right while no scheduler runs.
  await setClock('11:05:30');
  await world.scheduler.stop();
  world.clock.set('2026-03-01T10:06:10Z');
  await world.restartScheduler();
  await untilRuns(world, 'p', 7);
  expect((await dueTimes()).slice(5)).toEqual(['11:05', '10:06']);
});

it("waits out neither a refusal's pause nor a retry's delay for the hour that the clock is set back", async () => {
  const world = await startWorld({ frozenAt: '2026-03-01T10:00:00Z' });
  await world.apply(pipeline('retried', { a: { retries: 1, retryDelay: '1s' }, b: { timeout: '30m' } }));
  await world.apply(pipeline('refused', { a: {} }));
  const retried = await world.run('retried');
  const patient = await world.batchOf(retried.id, 'b');
  (await world.batchOf(retried.id, 'a')).finish('dead');
  await world.until(retried.id, ({ jobs }) => jobs[0].state === 'waiting');
  const refusing = world.livy.failNext('submit', 'full', { times: Infinity });
  const refused = await world.run('refused');
  await world.until(refused.id, ({ jobs }) => /too many sessions/.test(jobs[0].reason));

  world.clock.skip(-HOUR_MS);
  refusing.release();
  await world.batchOf(refused.id, 'a');
  await world.batchOf(retried.id, 'a', 2);
  expect(patient.killed).toBe(false);
});
