// What a partition's data is, apart from what its last run did.
import * as endpoints from '@flintwheel/api';
import { eventually, pipeline, startWorld, type World } from '../harness/world';

const DAY = '2026-12-30';
const params = { date: { type: 'date' } };
const never = { cron: '30 2 * * *', timezone: 'Asia/Tokyo', start: '2099-01-01' };

const troubles = async ({ api }: World) =>
  (await api.call(endpoints.listAttention, { query: {} })).groups.flatMap(({ items }) => items);
const cellOf = async ({ api }: World, name: string) =>
  (await api.call(endpoints.getGrid, { params: { name }, query: { times: 1, until: DAY } })).cells[0];
const explain = ({ api }: World, name: string, date = DAY) =>
  api.call(endpoints.explainPartition, { body: { pipeline: name, params: { date } } });

async function finish(world: World, name: string, state = 'success') {
  const { id } = await world.run(name, { date: DAY });
  (await world.batchOf(id, 'a')).finish(state);
  return world.until(id, state === 'success' ? 'succeeded' : 'failed');
}

it('stays good or stale through a cancelled backfill and repair, and is found from the input that was corrected', async () => {
  const world = await startWorld();
  const { api } = world;
  await world.apply({ name: 'rates', external: true, params });
  await world.apply(
    pipeline('orders', { a: {} }, { params, schedule: never, waitsFor: [{ pipeline: 'rates' }] }),
  );
  await world.mark('rates', { date: DAY });
  const done = await finish(world, 'orders');
  await world.setPool('default', 0);

  const { id } = await api.call(endpoints.startBackfill, {
    body: { pipeline: 'orders', from: DAY, to: DAY },
  });
  await eventually('its run', async () => (await cellOf(world, 'orders')) === 'w');
  expect((await explain(world, 'orders')).data).toBe('good');
  expect(await api.call(endpoints.cancelBackfill, { params: { id } })).toMatchObject({ cancelling: true });
  await eventually(
    'its end',
    async () => (await api.call(endpoints.getBackfill, { params: { id } })).endedAt,
  );
  expect(await cellOf(world, 'orders')).toBe('s');
  expect(await explain(world, 'orders')).toMatchObject({ id: done.id, state: 'succeeded', data: 'good' });

  await world.mark('rates', { date: DAY });
  const stale = async (query) =>
    (await api.call(endpoints.listStale, { query: { pipeline: 'rates', ...query } })).total;
  expect([await stale({}), await stale({ downstream: true })]).toEqual([0, 1]);
  const { items } = await api.call(endpoints.startRepair, { body: { pipeline: 'rates', downstream: true } });
  await world.cancel(items[0].runId);
  expect([await cellOf(world, 'orders'), (await explain(world, 'orders')).data]).toEqual(['o', 'stale']);
  expect(await troubles(world)).toMatchObject([{ runId: done.id, fix: { kind: 'repair' } }]);
});

it.each([
  ['before it began', 0],
  ['while it ran', 1],
])('still needs attention after a re-run is cancelled %s', async (_, slots) => {
  const world = await startWorld();
  await world.apply(pipeline('p', { a: {} }, { params }));
  const failed = await finish(world, 'p', 'dead');
  await world.setPool('default', slots);
  const again = () =>
    world.api.call(endpoints.rerun, { params: { id: failed.id }, body: { ifLatest: true } });
  const { id } = await again();
  if (slots > 0) await world.batchOf(id, 'a');
  expect(await troubles(world)).toEqual([]);
  await world.cancel(id);
  await world.until(id, 'cancelled');

  expect(await troubles(world)).toMatchObject([{ runId: failed.id, fix: { kind: 'rerun' } }]);
  expect([await cellOf(world, 'p'), (await explain(world, 'p')).data]).toEqual(['f', 'failed']);
  const listed = await world.api.call(endpoints.listRuns, { query: { state: 'failed', latest: true } });
  expect(listed.items).toMatchObject([{ id: failed.id }]);
  expect(await again()).toMatchObject({ trigger: 'rerun' });
});

it('needs attention if a cancel leaves good data half replaced, and not if there was none', async () => {
  const world = await startWorld();
  await world.apply(pipeline('p', { a: {} }, { params }));
  async function cancelMidway() {
    const { id } = await world.run('p', { date: DAY });
    await world.batchOf(id, 'a');
    await world.cancel(id);
    await world.until(id, 'cancelled');
    return [await cellOf(world, 'p'), ...(await troubles(world)).map(({ reason }) => reason)];
  }
  expect(await cancelMidway()).toEqual(['c']);
  await finish(world, 'p');
  expect(await cancelMidway()).toEqual([
    'f',
    'was cancelled after it had begun, so its data may be incomplete',
  ]);
});

it('is changing while a run replaces it, and keeps a failed job in view when the rest of its run is cancelled', async () => {
  const world = await startWorld();
  await world.apply(pipeline('p', { a: {} }, { params }));
  await finish(world, 'p');
  await world.batchOf((await world.run('p', { date: DAY })).id, 'a');
  expect((await explain(world, 'p')).data).toBe('changing');

  await world.apply(pipeline('q', { a: {}, b: {} }, { params }));
  const { id } = await world.run('q', { date: DAY });
  (await world.batchOf(id, 'a')).finish('dead');
  await world.until(id, ({ jobs }) => jobs[0].state === 'failed');
  await world.cancel(id);
  await world.until(id, 'cancelled');
  expect(await troubles(world)).toMatchObject([{ runId: id, job: 'a' }]);
});

it('offers to dismiss a failure whose value was removed, until it fails anew', async () => {
  const world = await startWorld();
  const apply = (...values) => world.apply(pipeline('p', { a: {}, b: {} }, { params: { shop: { values } } }));
  async function fail() {
    const { id } = await world.run('p', { shop: 'old' });
    for (const job of ['a', 'b']) {
      (await world.batchOf(id, job)).finish('dead');
      await world.until(id, ({ jobs }) => jobs.find(({ name }) => name === job).state === 'failed');
    }
    return world.until(id, 'failed');
  }
  await apply('old', 'new');
  const { id, reason } = await fail();
  const listed = (await world.api.call(endpoints.listRuns, { query: {} })).items[0];
  for (const text of [reason, listed.reason, (await world.why(id)).reason, (await troubles(world))[0].reason])
    expect(text).toMatch(/^job a failed: .* \(b failed too\)$/);

  await apply('new');
  expect(await troubles(world)).toMatchObject([{ fix: { kind: 'dismiss', runId: id } }]);
  await expect(world.api.call(endpoints.rerun, { params: { id }, body: {} })).rejects.toThrow(
    `flintwheel dismiss ${id}`,
  );
  const dismiss = (body) => world.api.call(endpoints.dismissFailure, { params: { id }, body });
  await expect(dismiss({ reason: ' ' })).rejects.toThrow('must say why');
  expect((await dismiss({ reason: 'The shop has closed' })).history.at(-1)).toMatchObject({
    kind: 'dismiss',
    reason: 'The shop has closed',
  });
  expect(await troubles(world)).toEqual([]);

  await apply('old');
  await fail();
  expect(await troubles(world)).toHaveLength(1);
  await expect(dismiss({ reason: 'Again' })).rejects.toThrow('no failure to dismiss');
});

it('says that a cancel waits for an unknown job, and promises that job no new attempt', async () => {
  const world = await startWorld();
  await world.apply(pipeline('p', { a: {} }));
  const { id } = await world.run('p');
  await world.batchOf(id, 'a');
  await eventually('it to be seen', () => world.db.batchObservation.count());
  await world.livy.restart();
  world.clock.skip(120_000);
  await world.until(id, 'blocked');
  await world.reconciler.stop();

  const told = {
    cancelling: true,
    reason: expect.stringMatching(/^is being cancelled, but job a is unknown/),
  };
  expect(await world.cancel(id)).toMatchObject(told);
  expect((await world.api.call(endpoints.listRuns, { query: {} })).items).toMatchObject([told]);
  expect(await troubles(world)).toMatchObject([told]);
  const resolved = await world.api.call(endpoints.resolveJob, {
    params: { id, job: 'a' },
    body: { outcome: 'retry' },
  });
  expect(resolved).toMatchObject({
    state: 'cancelled',
    cancelling: false,
    jobs: [{ attempts: [{ reason: 'was given up, as its run was cancelled' }] }],
  });

  const second = await world.run('p');
  await world.batchOf(second.id, 'a');
  expect((await world.cancel(second.id)).reason).toBe(
    'is being cancelled, and waits until its work is confirmed stopped',
  );
});

it('warns of a mistyped year and keeps the grid at the present, trims a date, and tells what a pause holds', async () => {
  const world = await startWorld({ frozenAt: '2026-12-31T12:00:00Z' });
  const { api } = world;
  await world.apply({ name: 'rates', external: true, params });
  await world.apply(pipeline('reader', { a: {} }, { params, waitsFor: [{ pipeline: 'rates' }] }));
  await world.apply(pipeline('nightly', { a: {} }, { params, schedule: { ...never, start: undefined } }));
  for (const name of ['reader', 'nightly']) await api.call(endpoints.pausePipeline, { params: { name } });

  expect(await world.mark('rates', { date: ` ${DAY} ` })).toMatchObject({
    params: { date: DAY },
    warnings: [],
  });
  const warnings = ['2062-12-30 lies 35 years ahead. Check the year.'];
  expect((await explain(world, 'rates', '2062-12-30')).warnings).toEqual(warnings);
  expect((await world.mark('rates', { date: '2062-12-30' })).warnings).toEqual(warnings);
  const range = { pipeline: 'nightly', from: ` ${DAY}`, to: '2062-12-30' };
  expect((await api.call(endpoints.planBackfill, { body: range })).warnings).toEqual(warnings);
  expect((await api.call(endpoints.getGrid, { params: { name: 'rates' }, query: {} })).window).toMatchObject({
    to: DAY,
    later: '2062-12-30',
  });

  const awaited = await eventually(
    'the reader',
    async () => (await api.call(endpoints.listAwaited, { query: {} })).items[0],
  );
  expect(awaited).toMatchObject({ pipeline: 'reader', paused: true, lackCount: 0 });
  const outline = (name) => api.call(endpoints.getOutline, { params: { name } });
  expect((await outline('rates')).startedBy).toEqual([]);
  const tick = '2026-12-31T17:30:00.000Z';
  expect(await outline('nightly')).toMatchObject({
    startedBy: ['its schedule'],
    timezone: 'Asia/Tokyo',
    nextTicks: [tick, expect.anything(), expect.anything()],
  });
  expect((await api.call(endpoints.listActivity, {})).items[0]).toMatchObject({
    name: 'nightly',
    nextTickAt: tick,
  });
});
