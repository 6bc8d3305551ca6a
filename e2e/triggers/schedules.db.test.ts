import { deletePipeline, listSkippedTicks } from '@flintwheel/api';
import { hold } from '../../apps/job-scheduler/src/triggers/held-requests';
import { lockEngine } from '../../libs/engine/src/postgres/lock';
import { eventually, pipeline, startWorld } from '../harness/world';
import { finishJobs, pause, resume, runsOf, untilQuiet, untilRuns } from './rig';

const MINUTE = { params: { minute: { type: 'minute' } } };
const CATCH_UPS = ['none', 'latest', 'all'];

const scheduled = (name, schedule, rest = {}) => pipeline(name, { a: {} }, { schedule, ...rest });
const dueTimes = async (world, name) =>
  (await runsOf(world, name)).map(({ dueAt }) => dueAt.toISOString().slice(11, 16));
const skippedOf = (world, name) => world.api.call(listSkippedTicks, { params: { name }, query: {} });

/** In steps that the scheduler takes for time passing, not for an absence. */
async function passTime(world, instant) {
  while (world.clock.now() < new Date(instant)) {
    world.clock.skip(Math.min(50_000, Date.parse(instant) - world.clock.now()));
    const recently = new Date(world.clock.now() - 10_000);
    await eventually('a sign of life', () => world.db.uptime.count({ where: { until: { gt: recently } } }));
  }
}

async function jumpTo(world, instant) {
  world.clock.set(instant);
  await untilQuiet(world);
}

describe('a schedule', () => {
  it('runs each local date once when the clocks change, and both of two repeated hours', async () => {
    const world = await startWorld({ frozenAt: '2021-03-13T00:00:00Z' });
    const inNewYork = (name, cron, type) =>
      scheduled(name, { cron, timezone: 'America/New_York', catchUp: 'all' }, { params: { time: { type } } });
    const ticksOf = async (name) =>
      (await runsOf(world, name)).map(({ dueAt, params }) => `${dueAt.toISOString()} ${params.time}`);
    await world.setPool('default', 0);
    await world.apply(inNewYork('spring', '30 2 * * *', 'date'));
    await jumpTo(world, '2021-03-15T12:00:00Z');
    expect(await ticksOf('spring')).toEqual([
      '2021-03-13T07:30:00.000Z 2021-03-13',
      '2021-03-14T07:00:00.000Z 2021-03-14',
      '2021-03-15T06:30:00.000Z 2021-03-15',
    ]);

    await pause(world, 'spring');
    await jumpTo(world, '2021-11-07T04:30:00Z');
    await world.apply(inNewYork('autumn', '30 1 * * *', 'date'));
    await world.apply(inNewYork('hourly', '0 * * * *', 'hour'));
    await jumpTo(world, '2021-11-07T06:59:00Z');
    expect(await ticksOf('autumn')).toEqual(['2021-11-07T05:30:00.000Z 2021-11-07']);
    expect(await ticksOf('hourly')).toEqual([
      '2021-11-07T05:00:00.000Z 2021-11-07T05:00Z',
      '2021-11-07T06:00:00.000Z 2021-11-07T06:00Z',
    ]);
  });

  it('catches up after a pause as it says, counts several lines as one, and records what it skips', async () => {
    const world = await startWorld({ frozenAt: '2026-03-01T11:31:30Z' });
    const cron = ['*/2 * * * *', '1-59/2 * * * *', '35 * * * *'];
    for (const catchUp of CATCH_UPS) {
      await world.apply(scheduled(catchUp, { cron, catchUp }, { ...MINUTE, maxActiveRuns: 2 }));
      await pause(world, catchUp);
    }
    await passTime(world, '2026-03-01T11:35:30Z');
    await untilQuiet(world);
    expect(await world.db.run.count()).toBe(0);
    for (const name of [...CATCH_UPS, ...CATCH_UPS]) await resume(world, name);
    await untilQuiet(world);

    expect(await dueTimes(world, 'none')).toEqual([]);
    expect(await dueTimes(world, 'latest')).toEqual(['11:35']);
    expect(await dueTimes(world, 'all')).toEqual(['11:32', '11:33', '11:34', '11:35']);
    expect((await runsOf(world, 'all')).map(({ state }) => state)).toEqual([
      'running',
      'running',
      'waiting',
      'waiting',
    ]);
    expect((await skippedOf(world, 'none')).items).toMatchObject([{ count: 4 }]);
    expect((await skippedOf(world, 'all')).items).toEqual([]);
    expect((await skippedOf(world, 'latest')).items).toEqual([
      {
        firstAt: '2026-03-01T11:32:00.000Z',
        lastAt: '2026-03-01T11:34:00.000Z',
        count: 3,
        params: null,
        reason: 'the pipeline was paused, and catchUp is latest',
        remedy: 'flintwheel backfill latest --from 2026-03-01T11:32Z --to 2026-03-01T11:34Z --only-missing',
      },
    ]);
    await jumpTo(world, '2026-03-01T11:36:00Z');
    expect(await dueTimes(world, 'none')).toEqual(['11:36']);
  });

  it('catches up after downtime, of which a quick restart is none', async () => {
    const world = await startWorld({ frozenAt: '2026-03-01T09:59:30Z' });
    for (const catchUp of CATCH_UPS)
      await world.apply(scheduled(catchUp, { cron: '0 * * * *', catchUp }, MINUTE));
    await passTime(world, '2026-03-01T09:59:50Z');
    for (const backAt of ['10:00:20', '13:30:00']) {
      await world.scheduler.stop();
      world.clock.set(`2026-03-01T${backAt}Z`);
      await world.restartScheduler();
      await untilQuiet(world);
    }
    expect(await dueTimes(world, 'none')).toEqual(['10:00']);
    expect(await dueTimes(world, 'latest')).toEqual(['10:00', '13:00']);
    expect(await dueTimes(world, 'all')).toEqual(['10:00', '11:00', '12:00', '13:00']);
    expect((await skippedOf(world, 'none')).items).toMatchObject([
      { count: 3, reason: 'no scheduler was running, and catchUp is none' },
    ]);
  });

  it('fires 100 that are due together once each, under two replicas, however long its backlog', async () => {
    const world = await startWorld({ frozenAt: '2026-03-01T23:59:50Z' });
    await world.startScheduler();
    await world.setPool('default', 0);
    for (let n = 0; n < 100; n++)
      await world.apply(scheduled(`p${n}`, { cron: '0,2 0 * * *', catchUp: 'none' }, MINUTE));
    await untilQuiet(world);
    await world.db.$transaction(async (tx) => {
      await tx.$executeRaw`SET LOCAL idle_in_transaction_session_timeout = 0`;
      await lockEngine(tx);
      await passTime(world, '2026-03-02T00:05:00Z');
      expect(await tx.run.count()).toBe(0);
    });
    await untilQuiet(world);
    const byTick = await world.db.run.groupBy({ by: 'dueAt', _count: true, orderBy: { dueAt: 'asc' } });
    expect(byTick).toEqual(
      ['00:00', '00:02'].map((time) => ({ dueAt: new Date(`2026-03-02T${time}Z`), _count: 100 })),
    );
    expect(
      await world.db.run.count({ where: { createdAt: new Date('2026-03-02T00:05:00Z') } }),
    ).toBeGreaterThanOrEqual(100);
    expect([await world.db.skippedTicks.count(), await world.db.heldRequest.count()]).toEqual([0, 0]);
  });

  it('begins at its start, and makes no run because it is saved, changed, switched off and on, or deleted', async () => {
    const world = await startWorld({ frozenAt: '2026-03-04T10:00:00Z' });
    finishJobs(world);
    const rest = { params: { date: { type: 'date' }, country: { values: ['DE', 'FR'] } } };
    const schedule = { cron: '0 2 * * *', offset: '-1d', start: '2026-03-03', catchUp: 'all' };
    await world.apply(scheduled('p', schedule, rest));
    await world.apply(scheduled('later', { ...schedule, start: '2026-03-06' }, rest));
    await world.apply(scheduled('old', { cron: '* * * * *', start: '2001-01-01' }, MINUTE));
    await pause(world, (await untilRuns(world, 'old', 1))[0].pipeline);
    expect((await skippedOf(world, 'old')).items).toMatchObject([
      { count: null, lastAt: '2026-03-04T09:59:00.000Z' },
    ]);
    const runs = await untilRuns(world, 'p', 4, 'succeeded');
    expect(runs.map(({ params }) => params.date)).toEqual([
      '2026-03-02',
      '2026-03-02',
      '2026-03-03',
      '2026-03-03',
    ]);

    for (const next of [schedule, { ...schedule, cron: '0 3-9 * * *' }, undefined])
      await world.apply(scheduled('p', next, rest));
    await jumpTo(world, '2026-03-05T10:00:00Z');
    await world.apply(scheduled('p', schedule, rest));
    await world.api.call(deletePipeline, { params: { name: 'p' } });
    await jumpTo(world, '2026-03-06T10:00:00Z');
    await world.apply(scheduled('p', schedule, rest));
    await untilQuiet(world);
    expect(await runsOf(world, 'p')).toHaveLength(4);
    expect((await runsOf(world, 'later')).map(({ params }) => params.date)).toEqual([
      '2026-03-05',
      '2026-03-05',
    ]);
    await jumpTo(world, '2026-03-07T02:00:00Z');
    expect(await runsOf(world, 'p')).toHaveLength(6);

    await jumpTo(world, '2026-03-08T01:30:00Z');
    for (const cron of ['0 1 * * *', '15 1 * * *'])
      await world.apply(scheduled('p', { ...schedule, cron }, rest));
    expect((await skippedOf(world, 'p')).items).toMatchObject([
      {
        reason: 'the schedule was changed to a time that had passed',
        remedy: 'flintwheel backfill p --from 2026-03-07 --to 2026-03-07 --only-missing',
      },
    ]);
  });

  it('holds or records a tick whose partition is still running', async () => {
    const world = await startWorld({ frozenAt: '2026-03-01T11:30:59Z' });
    for (const catchUp of CATCH_UPS) await world.apply(scheduled(catchUp, { cron: '* * * * *', catchUp }));
    await passTime(world, '2026-03-01T11:33:00Z');
    await untilQuiet(world);
    expect((await skippedOf(world, 'latest')).held).toMatchObject([{ dueAt: '2026-03-01T11:33:00.000Z' }]);

    finishJobs(world);
    await untilRuns(world, 'all', 3, 'succeeded');
    await eventually('nothing to be held', async () => (await world.db.heldRequest.count()) === 0);
    expect(await dueTimes(world, 'none')).toEqual(['11:31']);
    expect(await dueTimes(world, 'latest')).toEqual(['11:31', '11:33']);
    expect(await dueTimes(world, 'all')).toEqual(['11:31', '11:32', '11:33']);
    const busy = { reason: expect.stringContaining('was still active') };
    expect((await skippedOf(world, 'none')).items).toMatchObject([busy, busy]);
    expect((await skippedOf(world, 'latest')).items).toMatchObject([
      { ...busy, firstAt: '2026-03-01T11:32:00.000Z' },
    ]);

    // A tick that is held although its partition is free, as it is between two polls.
    await untilRuns(world, 'latest', 2, 'succeeded');
    const dueAt = new Date('2026-03-01T11:33:30Z');
    await world.db.$transaction(async (tx) => {
      await tx.$executeRaw`SET LOCAL idle_in_transaction_session_timeout = 0`;
      await lockEngine(tx);
      await hold(world.db, { scope: 'tick', key: 'earlier', pipeline: 'all', params: {}, dueAt });
      await passTime(world, '2026-03-01T11:34:00Z');
      await eventually('the tick to queue', async () => (await skippedOf(world, 'all')).held.length === 2);
    });
    await untilRuns(world, 'all', 5, 'succeeded');
    expect((await dueTimes(world, 'all')).slice(3)).toEqual(['11:33', '11:34']);
  });

  it('makes a long catch-up only as fast as it runs, and is not stopped by a broken schedule', async () => {
    const world = await startWorld({ frozenAt: '2026-03-01T00:00:30Z' });
    await world.setPool('default', 0);
    await world.apply(
      scheduled(
        'years',
        { cron: '* * * * *', start: '2016-01-01', catchUp: 'all' },
        { ...MINUTE, maxActiveRuns: 1 },
      ),
    );
    const badDate = [{ path: "/{{ name | shift: '-1d' }}" }];
    await world.apply(
      scheduled(
        'broken',
        { cron: '* * * * *' },
        { params: { name: { values: ['2026-01-01', 'x'] } }, waitsFor: badDate },
      ),
    );
    await world.apply(scheduled('sound', { cron: '* * * * *' }));
    const catchUp = { cron: '* * * * *', start: '2016-01-01', catchUp: 'all' };
    await world.apply(scheduled('lacking', catchUp, { ...MINUTE, waitsFor: ['never'] }));
    await world.apply(scheduled('held', catchUp));
    await untilRuns(world, 'years', 200);
    await jumpTo(world, '2026-03-01T00:01:00Z');

    expect(await dueTimes(world, 'sound')).toEqual(['00:01']);
    expect(await dueTimes(world, 'broken')).toEqual(['00:01']);
    expect((await skippedOf(world, 'broken')).items).toMatchObject([
      { params: { name: 'x' }, reason: expect.stringContaining('path') },
    ]);
    expect((await runsOf(world, 'lacking')).length).toBeLessThan(300);
    expect(await world.db.heldRequest.count()).toBeLessThan(300);
    const made = await runsOf(world, 'years');
    expect(made.length).toBeLessThan(300);
    expect(made.map(({ dueAt }) => +dueAt)).toEqual(
      made.map((_, n) => Date.parse('2016-01-01') + n * 60_000),
    );
  });
});
