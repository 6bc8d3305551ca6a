import { listStale, rerun, startRepair } from '@flintwheel/api';
import { eventually, pipeline, startWorld } from '../harness/world';
import { DAILY, external, finishJobs, runsOf, untilQuiet, untilRuns } from './rig';

const at = (day, country = 'DE') => ({ date: `2026-03-0${day}`, country });
const reader = (name, waitsFor, job = {}) => pipeline(name, { a: job }, { ...DAILY, waitsFor });
const labelOf = ({ pipeline, params }) => `${pipeline} ${params.date.at(-1)} ${params.country}`;
const stale = (world, query = {}) => world.api.call(listStale, { query });
const repair = (world, body = {}) => world.api.call(startRepair, { body });

/** What data-quality would store. The scheduler's sweep finds it. */
async function judge(world, runId, passed) {
  const { jobs } = await world.until(runId, ({ jobs: [job] }) => job.state === 'checking');
  const verdict = {
    passed,
    outcome: passed ? 'pass' : 'fail',
    summary: 'check unique(id) failed on 12 rows',
    rules: [],
  };
  await world.db.checkVerdict.create({
    data: { attemptId: jobs[0].attempts[0].id, runId, round: 1, ...verdict },
  });
}

describe('a correction', () => {
  it('reaches downstream behind its gate, once, and leaves the other country alone', async () => {
    const world = await startWorld();
    finishJobs(world);
    await world.apply(
      pipeline('daily', { a: { checks: [{ table: 't', rules: [{ unique: ['id'] }] }] } }, DAILY),
    );
    await world.apply(reader('weekly', [{ pipeline: 'daily', date: { from: -6, to: 0 } }]));
    const days = await Promise.all(
      [1, 2, 3, 4, 5, 6, 7].flatMap((day) =>
        ['DE', 'FR'].map((country) => world.mark('daily', at(day, country))),
      ),
    );
    const old = (await untilRuns(world, 'weekly', 2, 'succeeded')).find(
      ({ params }) => params.country === 'DE',
    );
    const wednesday = days.find((run) => labelOf(run) === 'daily 4 DE');
    const again = (id, body) => world.api.call(rerun, { params: { id }, body });

    const bad = await again(wednesday.id, { downstream: true });
    expect(bad.downstream.map(labelOf)).toEqual(['weekly 7 DE']);
    const [{ id }] = bad.downstream;
    await judge(world, bad.id, false);
    await world.until(bad.id, 'blocked');
    expect((await world.why(id)).reason).toBe(
      'waits for daily 2026-03-04 DE, whose check unique(id) failed on 12 rows',
    );

    const good = await again(bad.id, { downstream: true });
    expect(good.downstream).toMatchObject([{ id, startedAt: null }]);
    await world.setPool('default', 0);
    await judge(world, good.id, true);
    await world.until(good.id, 'succeeded');
    expect(await world.get(old.id)).toMatchObject({
      stale: true,
      jobs: [{ attempts: [{ state: 'succeeded' }] }],
    });
    await world.setPool('default', 1);
    await world.until(id, 'succeeded');

    await untilQuiet(world);
    expect((await runsOf(world, 'weekly')).map(labelOf).sort()).toEqual([
      'weekly 7 DE',
      'weekly 7 DE',
      'weekly 7 FR',
    ]);
    const reads = (await world.db.runInput.findMany({ where: { runId: id } })).map(
      ({ readRunId }) => readRunId,
    );
    const unchanged = days.filter((run) => run.params.country === 'DE' && run !== wednesday);
    expect(reads.sort()).toEqual([...unchanged, good].map((run) => run.id).sort());
    expect((await stale(world)).total).toBe(0);
  });
});

describe('a reader that did not succeed', () => {
  it('is taken again if it failed or was blocked on the old data, and named if it is still at work', async () => {
    const world = await startWorld();
    const checks = [{ table: 't', rules: [{ unique: ['id'] }] }];
    await world.apply(pipeline('source', { a: {} }, DAILY));
    for (const name of ['busy', 'failing']) await world.apply(reader(name, ['source']));
    await world.apply(reader('gated', ['source'], { checks }));
    await world.mark('source', at(1));
    async function stop(round) {
      const [failing, gated] = [
        (await untilRuns(world, 'failing', round)).at(-1),
        (await untilRuns(world, 'gated', round)).at(-1),
      ];
      (await world.batchOf(failing.id, 'a')).finish('dead');
      (await world.batchOf(gated.id, 'a')).finish();
      await judge(world, gated.id, false);
      await Promise.all([world.until(failing.id, 'failed'), world.until(gated.id, 'blocked')]);
    }
    await stop(1);
    await untilRuns(world, 'busy', 1, 'running');
    expect((await stale(world)).total).toBe(0);

    const { id } = await world.mark('source', at(1));
    expect((await repair(world, { pipeline: 'gated' })).items).toMatchObject([
      { problem: null, causeCount: 1 },
    ]);
    expect((await repair(world)).items.map(labelOf)).toEqual(['failing 1 DE']);
    await stop(2);
    expect((await repair(world)).items).toEqual([]);

    const { downstream, leftOut } = await world.api.call(rerun, {
      params: { id },
      body: { downstream: true },
    });
    expect(downstream.map((run) => `${run.pipeline} ${run.state}`).sort()).toEqual([
      'failing waiting',
      'gated waiting',
    ]);
    expect(leftOut).toMatchObject([
      { pipeline: 'busy', problem: expect.stringContaining('already started') },
    ]);
  });
});

describe('repair', () => {
  it('makes no run that would wait for a partition which never existed', async () => {
    const world = await startWorld();
    finishJobs(world);
    const { date } = DAILY.params;
    const source = (...values) => pipeline('source', { a: {} }, { params: { date, country: { values } } });
    await world.apply(source('DE'));
    await world.apply(pipeline('total', { a: {} }, { params: { date }, waitsFor: ['source'] }));
    await world.apply(pipeline('top', { a: {} }, { params: { date }, waitsFor: ['total'] }));
    await world.mark('source', at(1));
    await untilRuns(world, 'top', 1, 'succeeded');
    await world.apply(source('DE', 'FR'));
    await world.mark('source', at(1));

    const remedy =
      'flintwheel backfill source -p country=FR --from 2026-03-01 --to 2026-03-01 --only-missing';
    for (const dryRun of [true, false])
      expect((await repair(world, { dryRun })).items).toMatchObject([
        { runId: null, problem: `It lacks source 2026-03-01 FR. First: ${remedy}` },
        { runId: null, problem: expect.stringContaining('reads total 2026-03-01, which gets no run') },
      ]);
    expect(await world.db.run.count({ where: { trigger: 'repair' } })).toBe(0);
    await world.mark('source', at(1, 'FR'));
    await repair(world);
    await untilRuns(world, 'top', 2, 'succeeded');
  });

  /** A diamond whose names sort against its order, and whose top reads its own past. */
  async function startCorrected() {
    const world = await startWorld();
    const stopFinishing = finishJobs(world);
    await world.apply(external('source'));
    await world.apply(reader('right', ['source']));
    await world.apply(reader('left', ['right']));
    await world.apply(
      reader('books', ['left', 'source', { pipeline: 'books', date: -1, start: '2026-03-01' }]),
    );
    for (const params of [at(1), at(2), at(3), at(1, 'FR')]) await world.mark('source', params);
    await untilRuns(world, 'books', 4, 'succeeded');
    await world.mark('source', at(2));
    await untilQuiet(world);
    return { world, stopFinishing };
  }
  const ORDER = ['right 2 DE', 'left 2 DE', 'books 2 DE', 'books 3 DE'];

  it('says what is stale and why, and runs only that, each once and in order, though two ask at once', async () => {
    const { world } = await startCorrected();
    const { items } = await repair(world, { dryRun: true });
    const causes = items.map((item) =>
      item.causes.map((cause) => `${labelOf(cause)} ${cause.replacedAt ? 'replaced' : 'stale'}`),
    );
    expect(items.map(labelOf)).toEqual(ORDER);
    expect(causes).toEqual([
      ['source 2 DE replaced'],
      ['right 2 DE stale'],
      ['source 2 DE replaced', 'left 2 DE stale'],
      ['books 2 DE stale'],
    ]);
    expect(await stale(world, { limit: 1 })).toMatchObject({ total: 4, items: [{ pipeline: 'right' }] });
    expect(world.livy.launches).toHaveLength(12);

    await Promise.all([repair(world), repair(world)]);
    await eventually('nothing to be stale', async () => (await stale(world)).total === 0);
    await untilQuiet(world);
    const runs = await world.db.run.findMany({ where: { trigger: 'repair' }, orderBy: { startedAt: 'asc' } });
    expect(runs.map(labelOf)).toEqual(ORDER);
    for (const [index, run] of runs.slice(1).entries())
      expect(+run.startedAt).toBeGreaterThanOrEqual(+runs[index].endedAt);
    expect(world.livy.launches).toHaveLength(16);
    expect((await repair(world)).items).toEqual([]);
  });

  it('takes one pipeline with what it reads, goes on after a failure, and passes over what no longer exists', async () => {
    const { world, stopFinishing } = await startCorrected();
    stopFinishing();
    const first = await repair(world, { pipeline: 'left' });
    expect(first.items.map(labelOf)).toEqual(ORDER.slice(0, 2));
    expect(first.elsewhere).toBe(2);
    (await world.batchOf(first.items[0].runId, 'a')).finish('dead');
    await world.until(first.items[0].runId, 'failed');
    expect((await world.why(first.items[1].runId)).reason).toMatch(
      /^waits for right 2026-03-02 DE, whose job a failed/,
    );

    finishJobs(world);
    await world.apply(pipeline('books', { a: {} }, { params: { month: { type: 'month' } } }));
    const second = await repair(world);
    expect(second).toMatchObject({ activeRunIds: [first.items[1].runId], obsolete: 2 });
    expect(second.items.map((item) => [labelOf(item), item.problem])).toEqual([['right 2 DE', null]]);
    await world.until(first.items[1].runId, 'succeeded');
    expect((await stale(world)).total).toBe(0);
    await expect(repair(world, { pipeline: 'nope' })).rejects.toThrow('There is no pipeline "nope"');
  });
});
