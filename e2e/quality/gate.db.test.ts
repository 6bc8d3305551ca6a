// The engine's side of the gate. The verdicts and audits that other services would store are stored here.
import { recheckJob, rerun, waiveChecks } from '@flintwheel/api';
import { envelope } from '@flintwheel/events';
import { publish } from '../harness/topics';
import { eventually, pipeline, startWorld, statesOf } from '../harness/world';

const checks = (min) => [{ table: 't', rules: [{ rowCount: { min } }] }];
const gated = (min, fields = {}) =>
  pipeline('p', { a: { checks: checks(min), ...fields }, b: { needs: ['a'], when: 'always' } });

async function finishFirstJob(world, id, number = 1) {
  (await world.batchOf(id, 'a', number)).finish();
  const { jobs } = await world.until(id, (run) => run.jobs[0].state === 'checking');
  return jobs[0].attempts.at(-1).id;
}

const judge = (world, runId, attemptId, round, passed) =>
  world.db.checkVerdict.create({
    data: {
      runId,
      attemptId,
      round,
      passed,
      outcome: passed ? 'pass' : 'fail',
      summary: 'check rowCount found 0 rows',
      rules: [],
    },
  });

async function startBlocked() {
  const world = await startWorld();
  await world.apply(gated(1));
  const { id } = await world.run('p');
  const attemptId = await finishFirstJob(world, id);
  await judge(world, id, attemptId, 1, false);
  const run = await world.until(id, 'blocked');
  return { world, id, attemptId, run, params: { id, job: 'a' } };
}

describe('the gate', () => {
  it('holds every successor until a recheck on the latest rules passes', async () => {
    const { world, id, attemptId, run, params } = await startBlocked();
    expect([run.reason, statesOf(run)]).toEqual([
      'job a is held because its check rowCount found 0 rows',
      { a: 'checking', b: 'waiting' },
    ]);
    await world.apply(gated(0));
    await world.api.call(recheckJob, { params });
    await world.settle();
    expect(await world.db.job.findFirst({ where: { name: 'a' } })).toMatchObject({
      blocked: false,
      checkRound: 2,
      checkVersion: 2,
    });
    expect(world.livy.launches).toHaveLength(1);
    await judge(world, id, attemptId, 2, true);
    await world.batchOf(id, 'b');
  });

  it('opens for a waiver, on record, and only for a job that it holds', async () => {
    const { world, id, params } = await startBlocked();
    const waive = (round = 1) =>
      world.api.call(waiveChecks, { params, body: { reason: 'a holiday', round } });
    await expect(waive(2)).rejects.toThrow('The job a has been checked again since.');
    expect((await waive()).jobs[0]).toMatchObject({
      state: 'succeeded',
      waiver: 'a holiday',
      checks: { outcome: 'fail' },
    });
    await world.batchOf(id, 'b');
    await expect(waive()).rejects.toThrow('The job a has succeeded.');
  });

  it('is not opened by a verdict that data-quality has not stored', async () => {
    const world = await startWorld();
    await world.apply(gated(1));
    const { id } = await world.run('p');
    const attemptId = await finishFirstJob(world, id);
    const data = { runId: id, job: 'a', attemptId, round: 1, outcome: 'pass', summary: 'checks passed' };
    const forged = { ...envelope('job', 'x', id, new Date()), type: 'flintwheel.quality.judged', data };
    await publish(world, 'quality-verdicts', [forged, 'the end']);
    await eventually('both to be handled', () => world.db.deadLetter.count({ where: { offset: 1 } }));
    await world.settle();
    expect([await world.db.deadLetter.count(), statesOf(await world.get(id))]).toEqual([
      1,
      { a: 'checking', b: 'waiting' },
    ]);
  });

  it('is not opened for a re-run by a verdict on an earlier attempt', async () => {
    const { world, id, attemptId } = await startBlocked();
    const next = await world.api.call(rerun, { params: { id }, body: { from: 'a' } });
    expect(await world.get(id)).toMatchObject({ state: 'cancelled', reason: 'was replaced by a rerun' });
    await finishFirstJob(world, next.id);
    await judge(world, id, attemptId, 2, true);
    await world.settle();
    expect(statesOf(await world.get(next.id))).toEqual({ a: 'checking', b: 'waiting' });
  });
});

describe('an attempt with Hive transactions', () => {
  async function startWithTransaction() {
    const world = await startWorld();
    await world.apply(pipeline('p', { a: {}, b: { needs: ['a'] } }));
    const { id } = await world.run('p');
    const batch = await world.batchOf(id, 'a');
    const { id: attemptId } = await world.db.attempt.findFirstOrThrow();
    await world.db.settlement.create({ data: { attemptId } });
    return {
      world,
      id,
      batch,
      audit: (data) => world.db.settlement.update({ where: { attemptId }, data }),
    };
  }
  const lost = { outcome: 'lost', reason: 'Hive transaction 17 was aborted' };

  it('stays checking until the keeper confirms them', async () => {
    const { world, id, audit } = await startWithTransaction();
    await finishFirstJob(world, id);
    await world.settle();
    expect(world.livy.launches).toHaveLength(1);
    await audit({ outcome: 'complete' });
    await world.batchOf(id, 'b');
  });

  it('fails after its end if one was lost', async () => {
    const { world, id, audit } = await startWithTransaction();
    await finishFirstJob(world, id);
    await audit(lost);
    expect((await world.until(id, 'failed')).reason).toBe(
      'job a failed because Hive transaction 17 was aborted',
    );
  });

  it('is stopped if one is lost while it runs', async () => {
    const { world, id, batch, audit } = await startWithTransaction();
    await audit(lost);
    await eventually('the kill', () => batch.killed);
    expect((await world.until(id, 'failed')).reason).toBe(
      'job a failed because Hive transaction 17 was aborted',
    );
  });
});
