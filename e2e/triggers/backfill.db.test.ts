import { cancelBackfill, getBackfill, planBackfill, rerun, startBackfill } from '@flintwheel/api';
import { eventually, pipeline, startWorld } from '../harness/world';
import { DAILY, external, finishJobs, runsOf, untilRuns } from './rig';

const DATE = { params: { date: { type: 'date' } } };
const start = (world, body) => world.api.call(startBackfill, { body: { pipeline: 'p', ...body } });
const view = (world, id) => world.api.call(getBackfill, { params: { id } });
const until = (world, { id }, holds = ({ endedAt }) => endedAt) =>
  eventually(`${holds} of the backfill`, () =>
    view(world, id).then((backfill) => holds(backfill) && backfill),
  );
const daysOf = (runs) => runs.map(({ params }) => Number(params.date.slice(8)));

describe('a backfill', () => {
  it('runs a filtered range in its order, each partition once under two replicas, and can leave out what is done', async () => {
    const world = await startWorld();
    await world.startScheduler();
    finishJobs(world);
    await world.apply(pipeline('p', { a: {} }, DAILY));
    await world.apply(pipeline('next', { a: { pool: 'unused' } }, { ...DAILY, waitsFor: ['p'] }));
    await world.mark('p', { date: '2026-03-30', country: 'FR' });
    const body = {
      pipeline: 'p',
      from: '2026-03',
      to: '2026-03',
      filter: { country: ['FR'] },
      order: 'newest',
      onlyMissing: true,
    };
    const plan = await world.api.call(planBackfill, { body });
    expect([plan.total, ...plan.items.slice(0, 2)]).toEqual([
      31,
      { params: { date: '2026-03-31', country: 'FR' }, done: false, fate: 'runs', because: null },
      {
        params: { date: '2026-03-30', country: 'FR' },
        done: true,
        fate: 'passed over',
        because: 'it has succeeded',
      },
    ]);
    expect(await world.db.backfill.count()).toBe(0);

    const ended = await until(world, await start(world, body));
    expect(ended).toMatchObject({
      state: 'succeeded',
      total: 31,
      pending: 0,
      passedOver: 1,
      runs: { succeeded: 30 },
    });
    const [, ...runs] = await runsOf(world, 'p');
    expect(daysOf(runs)).toEqual([31, ...Array.from({ length: 29 }, (_, n) => 29 - n)]);
    expect(runs.every(({ params }) => params.country === 'FR')).toBe(true);
    const followers = await untilRuns(world, 'next', 31);
    expect(followers.filter(({ lane }) => lane === 'backfill')).toHaveLength(30);
  });

  it('gives the next free slot to a live run, and still advances under a stream of them', async () => {
    const world = await startWorld();
    await world.setPool('default', 4);
    await world.apply(pipeline('p', { a: {} }, DATE));
    await world.apply(pipeline('live', { a: {} }, { params: { n: { type: 'int' } } }));
    await start(world, { from: '2026-01-01', to: '2026-04-10' });
    const { launches } = world.livy;
    async function freeSlot() {
      const before = launches.length;
      launches.find(({ isLive }) => isLive).finish();
      await eventually('a launch', () => launches.length > before);
      return launches[before].name.split('.')[0];
    }
    await eventually('a full pool', () => launches.length === 4);
    await world.run('live', { n: '0' });
    expect(await freeSlot()).toBe('live');

    await Promise.all(Array.from({ length: 12 }, (_, n) => world.run('live', { n: String(n + 1) })));
    const turns = [];
    while (turns.length < 8) turns.push(await freeSlot());
    expect(turns.filter((name) => name === 'p')).toHaveLength(2);
  });

  it('of 100,000 partitions asks first, makes few runs ahead, outlives a restart and can be cancelled', async () => {
    const world = await startWorld();
    await world.setPool('default', 2);
    await world.apply(pipeline('p', { a: {} }, { params: { minute: { type: 'minute' } } }));
    const body = { from: '2026-01-01T00:00', to: '2026-03-11T10:39' };
    await expect(start(world, body)).rejects.toMatchObject({ problem: { status: 422, total: 100_000 } });
    const backfill = await start(world, { ...body, confirmed: true });
    await until(world, backfill, ({ runs }) => runs.waiting >= 40);
    await world.restartScheduler();
    await world.settle();
    const { pending, runs } = await view(world, backfill.id);
    expect([pending, runs.running, runs.waiting]).toEqual([99_940, 2, 58]);

    await world.api.call(cancelBackfill, { params: { id: backfill.id } });
    expect(await until(world, backfill)).toMatchObject({
      state: 'cancelled',
      pending: 99_940,
      runs: { cancelled: 60 },
    });
    expect(world.livy.launches.map(({ killed }) => killed)).toEqual([true, true]);
  });

  it.each(['oldest', 'newest'])(
    'of a pipeline that reads its own past ends when asked for the %s first',
    async (order) => {
      const world = await startWorld();
      finishJobs(world);
      await world.apply(
        pipeline(
          'p',
          { a: {} },
          { ...DATE, maxActiveRuns: 1, waitsFor: [{ pipeline: 'p', date: -1, start: '2026-03-01' }] },
        ),
      );
      // The second time, each day could read the old result of the day before.
      for (const round of [1, 2]) {
        const ended = await until(world, await start(world, { from: '2026-03-01', to: '2026-03-03', order }));
        expect(ended).toMatchObject({ state: 'succeeded', order: 'oldest' });
        expect([
          world.livy.launches.length,
          await world.db.partition.count({ where: { stale: true } }),
        ]).toEqual([3 * round, 0]);
      }
    },
  );

  it('refuses a wrong range, says what holds it up, and ends as failed when a run fails or none can be made', async () => {
    const world = await startWorld();
    await world.apply(external('source', DATE));
    await world.apply(
      pipeline(
        'p',
        { a: { deadline: '1h' } },
        { ...DATE, schedule: { cron: '0 0 * * 1-5', start: '2999-01-01' }, waitsFor: ['source'] },
      ),
    );
    for (const [body, message] of [
      [{ from: '2026-03-02', to: '2026-03-01' }, 'Swap the two'],
      [{ from: '01/03/2026', to: '2026-03-01' }, 'is not a valid date'],
      [{ from: '2026-03-07', to: '2026-03-08' }, 'has no tick'],
      [{ from: '2026-03', to: '2026-03', filter: { land: ['DE'] } }, 'no parameter "land"'],
      [{ from: '2026-03', to: '2026-03', pipeline: 'source' }, 'is never run'],
    ]) {
      await expect(start(world, body)).rejects.toThrow(message);
    }

    const backfill = await start(world, { from: '2026-03-06', to: '2026-03-08' });
    const { heldUp } = await until(world, backfill, ({ heldUp }) => heldUp);
    expect(heldUp.remedy).toBe('flintwheel mark source -p date=2026-03-06');
    expect(await world.db.timer.count({ where: { key: { startsWith: 'deadline' } } })).toBe(0);
    await world.mark('source', { date: '2026-03-06' });
    (await world.batchOf(heldUp.runId, 'a')).finish('dead');
    expect(await until(world, backfill)).toMatchObject({ state: 'failed', total: 1, runs: { failed: 1 } });

    await world.setPool('default', 0);
    const { id } = await world.api.call(rerun, { params: { id: heldUp.runId }, body: {} });
    expect(await world.db.run.findUnique({ where: { id } })).toMatchObject({ lane: 'backfill' });
    await world.cancel(id);
    await world.apply(pipeline('p', { a: {} }, DATE));
    const outdated = await start(world, { from: '2026-01', to: '2026-03' });
    await until(world, outdated, ({ runs }) => runs.waiting >= 40);
    await world.apply(pipeline('p', { a: {} }, DAILY));
    finishJobs(world);
    await world.setPool('default', 40);
    expect(await until(world, outdated)).toMatchObject({
      state: 'failed',
      pending: 50,
      problem: expect.stringContaining('"country"'),
    });
  });
});
