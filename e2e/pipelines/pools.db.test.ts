import { listPools } from '@flintwheel/api';
import { playKit } from '@flintwheel/testing';
import { eventually, pipeline, startWorld } from '../harness/world';

const many = (count, fields = {}) =>
  Object.fromEntries(Array.from({ length: count }, (_, job) => [`j${job}`, fields]));
const numbered = { params: { n: { type: 'int' } } };
const pools = async (world) =>
  (await world.api.call(listPools, {})).items.filter(({ name }) => name !== 'unused');

describe('pools', () => {
  it('frees one slot for a cancel, once the batch is confirmed gone, however often its end is told', async () => {
    const world = await startWorld({ kit: true });
    await world.apply(pipeline('p', { a: {} }, numbered));
    await world.setPool('default', 1);
    const [a, b, c] = [
      await world.run('p', { n: '1' }),
      await world.run('p', { n: '2' }),
      await world.run('p', { n: '3' }),
    ];
    const kit = playKit(await world.batchOf(a.id, 'a'));
    await kit.claim();
    await world.restartScheduler();

    const hanging = world.livy.failNext('delete', 'hang-before', { times: Infinity });
    await world.cancel(a.id);
    await hanging.triggered;
    expect(await world.setPool('default', 1)).toMatchObject({ open: 1, queued: 2 });
    hanging.release();
    await world.batchOf(b.id, 'a');
    await Promise.all([kit.report('failed'), kit.report('failed')]);
    await world.settle();

    expect((await world.get(c.id)).jobs[0].state).toBe('queued');
    expect(await pools(world)).toEqual([{ name: 'default', size: 1, open: 1, queued: 1 }]);
    expect(await world.db.attempt.count({ where: { endedAt: null } })).toBe(1);
  });

  it('lets a nearly full pool with a long queue hold up no other', async () => {
    const world = await startWorld();
    await Promise.all([world.setPool('p', 19), world.setPool('q', 0)]);
    await world.apply(pipeline('first', many(1019, { pool: 'p' })));
    await world.apply(pipeline('second', many(100, { pool: 'q' })));
    await world.run('first');
    await world.run('second');
    await eventually(
      'p to fill',
      async () => (await world.db.attempt.count({ where: { acceptedAt: { not: null } } })) === 19,
    );

    await world.db.pool.updateMany({ where: { name: { in: ['p', 'q'] } }, data: { size: 20 } });
    await eventually('both to fill', () => world.livy.launches.length === 40);
    expect(await pools(world)).toEqual([
      { name: 'p', size: 20, open: 20, queued: 999 },
      { name: 'q', size: 20, open: 20, queued: 80 },
    ]);
    const next = await world.db.attempt.findMany({ orderBy: { id: 'asc' }, skip: 19, take: 2 });
    expect(next.map(({ pool }) => pool)).toEqual(['q', 'p']);
  });

  it('stays within its size under two replicas', async () => {
    let most = 0;
    const onLaunch = () => {
      const live = world.livy.launches.filter(({ isLive }) => isLive);
      most = Math.max(most, live.length);
      if (live.length === 3) setTimeout(() => live.forEach((batch) => batch.finish()), 50);
    };
    const world = await startWorld({ livy: { onLaunch } });
    await Promise.all([world.startScheduler(), world.startReconciler(), world.setPool('default', 3)]);
    await world.apply(pipeline('p', many(12)));
    await world.until((await world.run('p')).id, 'succeeded');
    expect([most, world.livy.launches.length]).toEqual([3, 12]);
  });

  it('lets jobs with one mutex take turns, across pipelines and pools, and holds up no job behind them', async () => {
    const world = await startWorld();
    await world.setPool('default', 2);
    await world.apply(pipeline('p', { ...many(3, { mutex: 't' }), free: {} }));
    await world.apply(pipeline('other', { a: { mutex: 't', pool: 'other' } }));
    const [{ id }, other] = [await world.run('p'), await world.run('other')];
    await world.batchOf(id, 'free');
    expect((await world.why(other.id)).reason).toBe(
      `job a is queued because the job j0 of the run ${id} holds the mutex t`,
    );

    for (const [run, job] of [
      [id, 'j0'],
      [other.id, 'a'],
      [id, 'j1'],
      [id, 'j2'],
    ]) {
      const batch = await world.batchOf(run, job);
      expect(world.livy.launches.filter(({ isLive }) => isLive)).toHaveLength(2);
      batch.finish();
    }
  });

  it('admits runs up to maxActiveRuns, oldest first, and more when that grows', async () => {
    const world = await startWorld();
    await world.apply(pipeline('p', { a: {} }, { ...numbered, maxActiveRuns: 1 }));
    const [first, second, third] = [
      await world.run('p', { n: '1' }),
      await world.run('p', { n: '2' }),
      await world.run('p', { n: '3' }),
    ];
    expect(second).toMatchObject({
      state: 'waiting',
      reason: 'waits for its turn, as p has maxActiveRuns 1',
    });
    (await world.batchOf(first.id, 'a')).finish();
    await world.batchOf(second.id, 'a');
    expect((await world.get(third.id)).state).toBe('waiting');
    await world.apply(pipeline('p', { a: {} }, { ...numbered, maxActiveRuns: 2 }));
    await world.batchOf(third.id, 'a');
  });
});
