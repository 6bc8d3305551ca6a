import { resolveJob, startBackfill } from '@flintwheel/api';
import { eventually, pipeline, startWorld } from '../harness/world';

const DATED = { params: { date: { type: 'date' } }, defaults: {} };
const day = (n) => ({ date: `2026-03-0${n}` });
const live = (world) => world.livy.launches.filter(({ isLive }) => isLive);
const waitsFor = (runId) =>
  `job a is queued until its turn in the run ${runId} is over: without the job kit, the runs of a job take turns unless it says \`concurrent: true\``;

describe('the runs of one batch job', () => {
  it('take turns without the kit, in both lanes, and hold up no other job', async () => {
    const world = await startWorld();
    await world.apply(pipeline('p', { a: {} }, DATED));
    await world.apply(pipeline('namesake', { a: {} }));
    await world.setPool('default', 0);
    const [first, second] = [await world.run('p', day(1)), await world.run('p', day(2))];
    await world.api.call(startBackfill, { body: { pipeline: 'p', from: day(3).date, to: day(4).date } });
    await eventually(
      'the backfill',
      async () => (await world.db.job.count({ where: { state: 'queued' } })) === 4,
    );
    const namesake = await world.run('namesake');
    await world.setPool('default', 3);
    (await world.batchOf(namesake.id, 'a')).finish();
    await world.until(namesake.id, 'succeeded');
    expect((await world.why(second.id)).reason).toBe(waitsFor(first.id));

    for (let turn = 0; turn < 4; turn++) {
      const batch = await eventually('a turn', () => live(world)[0]);
      await world.settle();
      expect(live(world)).toHaveLength(1);
      batch.finish(turn === 0 ? 'dead' : 'success');
    }
  });

  it('wait for one that is unknown, also where the next version names another mutex', async () => {
    const world = await startWorld({ settings: { FLINTWHEEL_LAUNCH_GRACE: '2s' } });
    await world.apply(pipeline('p', { a: { mutex: 'old' } }, DATED));
    const first = await world.run('p', day(1));
    const { name } = await world.batchOf(first.id, 'a');
    world.livy.forget(name);
    await world.until(first.id, 'blocked');
    await world.apply(pipeline('p', { a: { mutex: 'new' } }, DATED));
    const second = await world.run('p', day(2));
    expect((await world.why(second.id)).reason).toBe(waitsFor(first.id));

    await world.api.call(resolveJob, { params: { id: first.id, job: 'a' }, body: { outcome: 'succeeded' } });
    await world.batchOf(second.id, 'a');
  });

  it('go side by side with the kit, but for an R script that does not say concurrent', async () => {
    const world = await startWorld({ kit: true });
    const file = 'hdfs:///job.R';
    await world.apply(
      pipeline('p', { a: { file }, wrapped: {}, declared: { file, concurrent: true } }, DATED),
    );
    await world.run('p', day(1));
    const { jobs } = await world.get((await world.run('p', day(2))).id);
    expect(jobs.map(({ state }) => state)).toEqual(['queued', 'running', 'running']);
  });
});
