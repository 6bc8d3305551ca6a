// The clock moves only when a test moves it, so that no job falls silent because the machine is slow.
import { randomUUID } from 'node:crypto';
import { checkIn, resolveJob } from '@flintwheel/api';
import { playCheckIns, playKit } from '@flintwheel/testing';
import { engineLock } from '../../libs/engine/src/postgres/lock';
import { eventually, pipeline, startWorld, statesOf } from '../harness/world';

const INTERVAL_MS = 100;
const RETRIED = { retries: 1, retryDelay: '0s' };

/** Every job without `needs` has claimed, and checks in unless it is among `older`. */
async function startJobs(specs, { older = [] } = {}) {
  const world = await startWorld({
    kit: true,
    frozenAt: '2026-03-01T00:00:00Z',
    settings: { FLINTWHEEL_CHECK_IN_INTERVAL: `${INTERVAL_MS}ms`, FLINTWHEEL_REPORT_GRACE: '300ms' },
  });
  await world.apply(pipeline('p', specs, { alerts: { webhook: `${world.livy.url}/unread` } }));
  const { id } = await world.run('p');
  const jobs = {};
  for (const name of Object.keys(specs).filter((name) => !specs[name].needs)) {
    const batch = await world.batchOf(id, name);
    const kit = playKit(batch);
    await kit.claim();
    jobs[name] = { batch, kit, checkIns: older.includes(name) ? undefined : await playCheckIns(batch, kit) };
  }
  await world.settle();

  const isHeard = ({ batch, checkIns }) => checkIns && batch.isLive && !checkIns.isCutOff;
  async function hearAll() {
    // The first answer may be to a check-in that was already on its way.
    const targets = Object.values(jobs).map((job) => [job, (job.checkIns?.answered ?? 0) + 2]);
    await eventually('the check-ins', () =>
      targets.every(([job, target]) => !isHeard(job) || job.checkIns.answered >= target),
    );
  }
  const view = async () => Object.fromEntries((await world.get(id)).jobs.map((job) => [job.name, job]));
  /** Lets time pass, an interval at a time, until the jobs are so. */
  const passUntil = (holds) =>
    eventually(`${holds}`, async () => {
      world.clock.skip(INTERVAL_MS);
      await Promise.all([hearAll(), world.settle()]);
      const now = await view();
      return holds(now) && now;
    });
  const gracesBegun = (count) =>
    eventually(
      'the graces',
      async () => (await world.db.attempt.count({ where: { reportDueAt: { not: null } } })) === count,
    );
  return { world, id, jobs, view, hearAll, passUntil, gracesBegun };
}

const attemptsOf = ({ attempts }) => attempts.map(({ state }) => state);

it('starts no retry and no successor while a job checks in, whatever Livy says, and fails one that died', async () => {
  const { world, id, jobs, passUntil, gracesBegun } = await startJobs(
    {
      dead: RETRIED,
      success: {},
      lost: { onUnknown: 'retry' },
      next: { needs: ['success'] },
      died: {},
      old: {},
    },
    { older: ['old'] },
  );
  jobs.dead.batch.misreport('dead');
  jobs.success.batch.misreport('success');
  world.livy.forget(jobs.lost.batch.name);
  await gracesBegun(3);
  jobs.died.batch.finish('dead');
  jobs.old.batch.finish('success');

  const now = await passUntil(({ died, old }) => died.state === 'failed' && old.state === 'succeeded');
  expect([now.dead, now.success, now.lost, now.next].map(attemptsOf)).toEqual([
    ['running'],
    ['running'],
    ['running'],
    [],
  ]);
  expect(now.dead.reason).toBe(
    'is running, since it has been checking in, although Livy reports its batch as dead',
  );
  expect(world.livy.batch(jobs.dead.batch.name)).toMatchObject({ killed: false });

  for (const name of ['dead', 'success', 'lost']) {
    jobs[name].checkIns.end();
    await jobs[name].kit.report('succeeded');
  }
  await playKit(await world.batchOf(id, 'next')).run();
  expect(statesOf(await world.until(id, 'failed'))).toMatchObject({ dead: 'succeeded', lost: 'succeeded' });
  await eventually('the batches to be deleted', () => world.livy.batches().length === 0);
});

it('takes the silence of a job that Livy was wrong about, or forgot, for no death', async () => {
  const { world, jobs, passUntil } = await startJobs({ dead: RETRIED, success: {}, lost: RETRIED });
  const allAre = (wanted) => (now) => Object.values(now).every(({ state }) => state === wanted);
  const cutOff = (isCutOff) => Object.values(jobs).forEach(({ checkIns }) => (checkIns.isCutOff = isCutOff));
  jobs.dead.batch.misreport('dead');
  jobs.success.batch.misreport('success');
  world.livy.forget(jobs.lost.batch.name);
  await passUntil((now) => Object.values(now).every(({ reason }) => reason?.includes('although Livy')));

  cutOff(true);
  expect((await passUntil(allAre('unknown'))).dead.reason).toMatch(
    /ran on after Livy reported its batch as dead/,
  );
  cutOff(false);
  await passUntil(allAre('running'));
  expect(world.livy.launches).toHaveLength(3);
});

it('counts no silence while the scheduler is away, and stops no job for it', async () => {
  const { world, jobs, view, passUntil, gracesBegun } = await startJobs({ a: RETRIED, died: {} });
  jobs.a.batch.misreport('dead');
  jobs.died.batch.finish('dead');
  await gracesBegun(2);
  await world.scheduler.stop();
  jobs.a.checkIns.isCutOff = true;
  world.clock.skip(3_600_000);
  world.scheduler = await world.startScheduler(Number(new URL(world.url).port));
  await eventually('the graces to be over', async () => (await world.db.timer.count()) === 0);
  await world.settle();
  expect(Object.values(await view()).map(attemptsOf)).toEqual([['running'], ['running']]);

  jobs.a.checkIns.isCutOff = false;
  expect(attemptsOf((await passUntil(({ died }) => died.state === 'failed')).a)).toEqual(['running']);
  expect(jobs.a.checkIns.wasToldToStop).toBe(false);
});

it('has a job stop itself at a timeout, a resolve or a cancel, and confirms none while it runs on', async () => {
  const { world, id, jobs, view, hearAll, passUntil } = await startJobs({
    slow: { timeout: '1h' },
    resolved: {},
    lost: {},
    spared: {},
    killed: {},
  });
  jobs.slow.batch.misreport('dead');
  for (const name of ['resolved', 'lost']) world.livy.forget(jobs[name].batch.name);
  jobs.resolved.checkIns.isCutOff = true;
  await passUntil(({ resolved }) => resolved.state === 'unknown');
  await world.api.call(resolveJob, { params: { id, job: 'resolved' }, body: { outcome: 'failed' } });
  jobs.resolved.checkIns.isCutOff = false;
  await eventually('the resolved job to stop', () => !jobs.resolved.batch.isLive);

  const isNamed = (job) => (name) => name === jobs[job].batch.name;
  world.livy.failNext('delete', 'kill-fails', { match: isNamed('slow') });
  world.clock.skip(3_600_000);
  await world.until(id, (run) => run.jobs[0].reason === 'timed out after 1h');
  expect(jobs.slow.checkIns.wasToldToStop).toBe(true);

  // Livy's DELETE spares it, and it has yet to hear of the cancel.
  world.livy.failNext('delete', 'kill-fails', { match: isNamed('spared') });
  jobs.spared.checkIns.isCutOff = true;
  // A check-in that is already on its way must be answered first, or it would bring the cancel.
  await hearAll();
  await world.cancel(id);
  await world.until(id, (run) => ['lost', 'killed'].every((name) => statesOf(run)[name] === 'cancelled'));
  const where = { attemptId: jobs.spared.kit.attemptId, state: 'killed' };
  await eventually('the DELETE', () => world.db.batchObservation.count({ where }));
  await world.settle();
  expect((await view()).spared.state).toBe('running');
  jobs.spared.checkIns.isCutOff = false;
  await world.until(id, 'cancelled');
  expect(jobs.spared.checkIns.wasToldToStop).toBe(true);
});

it('tells of a report that contradicts the recorded outcome, once, and keeps that outcome', async () => {
  const { world, jobs, view, passUntil } = await startJobs(
    { a: {}, b: {}, c: {} },
    { older: ['a', 'b', 'c'] },
  );
  for (const [name, state] of Object.entries({ a: 'dead', b: 'success', c: 'dead' }))
    jobs[name].batch.finish(state);
  await passUntil((now) => Object.values(now).every(({ state }) => state !== 'running'));
  // So that the alerts stay in their table.
  await world.reconciler.stop();
  for (let time = 0; time < 2; time++) {
    await jobs.a.kit.report('succeeded');
    await jobs.b.kit.report('failed', { error: 'KeyError: 1' });
    await jobs.c.kit.report('failed', { error: 'KeyError: 2' });
  }
  const told = [
    'failed: Livy reports its batch as dead, but later reported that it succeeded',
    'was taken to have succeeded, but later reported that it failed: KeyError: 1',
  ];
  expect(await view()).toMatchObject({
    a: { state: 'failed', reason: told[0], attempts: [{ reason: told[0] }] },
    b: { state: 'succeeded', reason: told[1], attempts: [{ error: 'KeyError: 1' }] },
  });
  const stored = await world.db.alert.findMany({ where: { kind: 'late-report' }, orderBy: { id: 'asc' } });
  expect(stored.map(({ reason }) => reason)).toEqual(told);
});

it('takes check-ins while the engine is locked, keeps no record of them, and stops no stranger', async () => {
  const { world, jobs, hearAll } = await startJobs({ a: {} });
  const calls = await world.db.auditEntry.count();
  await world.db.$transaction(
    async (tx) => {
      await tx.$executeRaw(engineLock({ attempts: [jobs.a.kit.attemptId] }));
      await hearAll();
    },
    { timeout: 60_000 },
  );
  expect(await world.db.auditEntry.count()).toBe(calls);
  const stranger = { params: { id: randomUUID() }, body: { state: 'running' } };
  await expect(world.api.call(checkIn, stranger)).rejects.toThrow('There is no attempt');
});

it("tries again for free when YARN's log hides why the kit never claimed, and then names the cause", async () => {
  const world = await startWorld({ kit: true });
  await world.apply(pipeline('p', { a: {} }));
  const { id } = await world.run('p');
  const log = [
    'Application application_1_0001 failed 1 times (global limit =2; local limit is =1) due to AM Container for appattempt_1_0001_000001 exited with  exitCode: 13',
  ];
  (await world.batchOf(id, 'a')).finish('dead', { log });
  (await world.batchOf(id, 'a', 2)).finish('dead', { log });
  const { jobs, reason } = await world.until(id, 'failed');
  expect(attemptsOf(jobs[0])).toEqual(['revoked', 'failed']);
  expect(reason).toMatch(/failed on YARN before it claimed its attempt.*FLINTWHEEL_PUBLIC_URL/);
});
