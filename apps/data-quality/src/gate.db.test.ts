import { qualityJudged } from '@flintwheel/events';
import { SparkError } from '@flintwheel/livy-sql';
import { Causes, Definitions } from '@flintwheel/runs';
import { eventually } from '@flintwheel/testing/product';
import { Assignments } from './assignments';
import { CHECKS } from './duties';
import { createRig, never, scriptedSpark } from './test-support/rig';

const checksOf = (table, min = 1) => ({ checks: [{ table, rules: [{ rowCount: { min } }] }] });
const hangsOnSlow = () => scriptedSpark((sql) => (sql.includes('slow') ? never() : 5));

let rig;
beforeEach(async () => {
  rig = await createRig();
  await rig.define('quick', checksOf('quick'));
  await rig.define('slow', checksOf('slow'));
});
afterEach(() => rig.close());

test('three replicas give each round one verdict and one event', async () => {
  const spark = scriptedSpark();
  for (let replica = 0; replica < 3; replica++) rig.startGate(spark);
  const jobs = await Promise.all(Array.from({ length: 30 }, () => rig.makeDue('quick')));
  for (const job of jobs)
    expect(await job.verdict()).toMatchObject({ passed: true, summary: '1 check passed' });

  const outbox = await rig.db.outboxMessage.findMany({ orderBy: { key: 'asc' } });
  expect(
    outbox.map(({ topic, key, payload }) => [topic, key, qualityJudged.parse(JSON.parse(payload)).data]),
  ).toEqual(
    jobs.map(({ runId, attemptId }) => [
      'quality-verdicts',
      runId,
      { runId, attemptId, job: 'load', round: 1, outcome: 'pass', summary: '1 check passed' },
    ]),
  );
  expect(spark.sessions).toHaveLength(30);
});

test("a pipeline's backlog of checks lets another's through, and an assignment from a clock ahead expires", async () => {
  const assignments = new Assignments(rig.db, CHECKS);
  const backlog = [];
  for (let made = 0; made < 4; made++) backlog.push(await rig.makeDue('slow'));
  const running = await assignments.take([], 1);
  const single = await rig.makeDue('quick');
  const taken = async (places) => (await assignments.take(running, places)).map(({ runId }) => runId);
  expect(await taken(2)).toEqual([single.runId]);

  expect(await taken(4)).toHaveLength(3);
  const expiresAt = new Date(Date.now() + 3_600_000);
  await rig.db.checkAssignment.updateMany({
    where: { attemptId: backlog[3].attemptId },
    data: { expiresAt },
  });
  expect(await taken(4)).toEqual([backlog[3].runId]);
});

test('a later round uses the rules of its own version, and round 0 is not due', async () => {
  await rig.define('quick', checksOf('quick', 9));
  const spark = scriptedSpark();
  rig.startGate(spark);
  await rig.makeDue('quick', { checkRound: 0 });
  const job = await rig.makeDue('quick', { version: 2 });
  expect(await job.verdict()).toMatchObject({
    passed: false,
    summary: 'check rowCount counted 5 rows, below the minimum of 9',
  });
  await job.update({ checkRound: 2, checkVersion: 1 });
  expect(await job.verdict(2)).toMatchObject({ passed: true });
  expect(spark.sessions).toHaveLength(2);
});

test("checks run on the job's cluster, user, queue and zone, and with none of its settings that hide damage", async () => {
  const conf = { 'spark.sql.session.timeZone': '{{ zone }}', 'spark.sql.files.ignoreCorruptFiles': 'true' };
  await rig.define(
    'own',
    { ...checksOf('t'), proxyUser: 'ada', queue: 'etl', conf },
    { vars: { zone: 'Asia/Tokyo' } },
  );
  const spark = scriptedSpark();
  rig.startGate(spark);
  await (await rig.makeDue('own', { cluster: 'east' })).verdict();
  await (await rig.makeDue('quick')).verdict();
  expect(spark.sessions).toMatchObject([
    {
      ...{ cluster: 'east', proxyUser: 'ada', queue: 'etl' },
      conf: { 'spark.sql.session.timeZone': 'Asia/Tokyo', 'spark.sql.files.ignoreCorruptFiles': 'false' },
    },
    { cluster: 'default' },
  ]);
  expect(Object.keys(spark.sessions[1].conf)).not.toContain('spark.sql.session.timeZone');

  const rechecked = await rig.makeDue('own', { checkRound: 0 });
  await rig.define('own', { ...checksOf('t'), conf: { 'spark.sql.session.timeZone': 'UTC' } });
  await rechecked.update({ checkRound: 2, checkVersion: 2 });
  await rechecked.verdict(2);
  expect(spark.sessions[2].conf).toMatchObject({ 'spark.sql.session.timeZone': 'Asia/Tokyo' });
});

test("checks have their job's catalog and branch, and none of its secrets", async () => {
  const seen = { 'spark.wap.branch': 'audit', 'spark.sql.catalog.lake': 'Lake' };
  const conf = { ...seen, 'spark.sql.catalog.lake.token': '{{ secrets.LAKE }}' };
  await rig.define('branch', { ...checksOf('lake.t'), conf });
  const spark = scriptedSpark();
  rig.startGate(spark, {}, { FLINTWHEEL_SECRET_LAKE: 'open-sesame' });
  await (await rig.makeDue('branch')).verdict();
  expect(spark.sessions).toMatchObject([{ conf: seen }]);
  expect(JSON.stringify(spark.sessions)).not.toMatch(/open-sesame|lake.token/);
});

test('a slow check delays no other, and is stopped when its job is cancelled', async () => {
  const spark = hangsOnSlow();
  rig.startGate(spark);
  const slow = await rig.makeDue('slow');
  await eventually('the slow check', () => spark.sessions.length === 1);
  await (await rig.makeDue('quick')).verdict();
  expect(spark.sessions[0].signal.aborted).toBe(false);

  await slow.update({ state: 'cancelled' });
  await eventually('it to be stopped', () => spark.sessions[0].signal.aborted);
  expect(await rig.db.checkVerdict.count()).toBe(1);
});

test('a cluster that is full holds up no other, and its rounds follow as room is made', async () => {
  const spark = hangsOnSlow();
  const [first] = [await rig.makeDue('slow'), await rig.makeDue('slow')];
  rig.startGate(spark, { roundsPerCluster: 2 });
  await eventually('the cluster to fill', () => spark.sessions.length === 2);
  const third = await rig.makeDue('quick');
  await (await rig.makeDue('quick', { cluster: 'east' })).verdict();
  expect(await third.assignment()).toBeNull();
  await first.update({ state: 'cancelled' });
  await third.verdict();
});

test('what was measured for an earlier round is no verdict on a later one', async () => {
  let asked = 0;
  const spark = scriptedSpark(async () => {
    if (++asked > 1) return 0;
    await job.update({ checkRound: 2 });
    return 5;
  });
  const job = await rig.makeDue('quick');
  rig.startGate(spark);
  await job.verdict(2);
  expect(await rig.db.checkVerdict.findMany()).toMatchObject([{ round: 2, passed: false }]);
});

test('a lost context and an outage give no verdict, and their cause is kept', async () => {
  const faults = [
    new SparkError('context-lost', 'The context died.'),
    new SparkError('outage', 'Livy is away.'),
  ];
  rig.startGate(scriptedSpark(() => (faults.length > 0 ? Promise.reject(faults.shift()) : 5)));
  const job = await rig.makeDue('quick');
  expect(await job.verdict()).toMatchObject({ passed: true });
  expect(await job.assignment()).toMatchObject({ tries: 3, setbacks: 1, interruption: 'Livy is away.' });
});

test("the job's reason tells why its checks were interrupted", async () => {
  const faults = [new SparkError('outage', 'Livy is away.'), new SparkError('outage', 'Livy is still away.')];
  const spark = scriptedSpark(() => (faults.length > 0 ? Promise.reject(faults.shift()) : never()));
  rig.startGate(spark);
  const job = await rig.makeDue('quick');
  await eventually('the third try', () => spark.sessions.length === 3);
  const run = await rig.db.run.findUnique({ where: { id: job.runId } });
  expect((await new Causes(rig.db, new Definitions(rig.db)).ofRun(run)).reason).toBe(
    'job load waits for its checks, which run again after being interrupted 2 times: Livy is still away.',
  );
});

test.each([
  new SparkError('sql', 'ExecutorLostFailure (executor 2 exited caused by one of the running tasks)'),
  new SparkError('context-lost', 'The context ran out of memory'),
])('the third setback is an error, and an outage does not count as one: $kind', async (setback) => {
  const faults = [new SparkError('outage', 'Livy is away.')];
  const spark = scriptedSpark(() => Promise.reject(faults.shift() ?? setback));
  rig.startGate(spark);
  const verdict = await (await rig.makeDue('quick')).verdict();
  expect(verdict).toMatchObject({ passed: false, outcome: 'error' });
  expect(JSON.stringify(verdict)).toContain(setback.message);
  expect(spark.sessions).toHaveLength(4);
});

test('a file that stays unreadable ends as an error, with secrets masked', async () => {
  const error = new SparkError('sql', 'java.io.FileNotFoundException: /hunter2/\0a (Permission denied)');
  const spark = scriptedSpark(() => Promise.reject(error));
  rig.startGate(spark, {}, { FLINTWHEEL_SECRET_KEY: 'hunter2' });
  const verdict = await (await rig.makeDue('quick')).verdict();
  expect(verdict).toMatchObject({
    passed: false,
    rules: [{ message: 'could not run: /***/ a (Permission denied)' }],
  });
  expect(spark.sessions).toHaveLength(3);
});

test('checks that cannot even start never pass', async () => {
  await rig.define('bound', checksOf('t', '{{ least }}'), { params: { least: {} } });
  rig.startGate({ withSession: () => Promise.reject(new SparkError('sql', 'There is no cluster "west".')) });
  const jobs = [
    await rig.makeDue('quick', { cluster: 'west' }),
    await rig.makeDue('bound', { params: { least: 'x' } }),
  ];
  expect(await Promise.all(jobs.map((job) => job.verdict()))).toMatchObject([
    { passed: false, outcome: 'error', summary: 'checks could not run: There is no cluster "west"' },
    {
      passed: false,
      outcome: 'error',
      summary: expect.stringMatching(/rowCount.min is not valid once filled in/),
    },
  ]);
});

test('a replica that stops hands its rounds on, and so in time does one that died', async () => {
  const stuck = hangsOnSlow();
  const first = rig.startGate(stuck);
  const [handedOn, orphan] = [await rig.makeDue('slow'), await rig.makeDue('slow')];
  await eventually('both to start', () => stuck.sessions.length === 2);
  await first.stop();
  const where = { attemptId: orphan.attemptId };
  await rig.db.checkAssignment.updateMany({
    where,
    data: { holder: orphan.runId, expiresAt: new Date(Date.now() + 170_000) },
  });

  rig.startGate(scriptedSpark());
  await handedOn.verdict();
  expect(await orphan.assignment()).toMatchObject({ tries: 1 });
  await rig.db.checkAssignment.updateMany({ where, data: { expiresAt: new Date(0) } });
  await orphan.verdict();
});
