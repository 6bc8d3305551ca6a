// The test plays the engine. e2e/quality/publishing.db.test.ts has the two together.
import { SparkError } from '@flintwheel/livy-sql';
import { recordHeldTables } from '@flintwheel/runs';
import { eventually } from '@flintwheel/testing/product';
import { heldSpark, latch } from '../test-support/held-spark';
import { createRig, never } from '../test-support/rig';

const HELD = { publish: 'afterChecks', checks: [{ table: 'a', rules: [{ rowCount: { min: 1 } }] }] };
const CONFLICT = { outcome: 'conflict', cause: 'Its partition was replaced.' };
const tablesNamed = (names) => names.map((name) => ({ name, format: 'iceberg' }));

let rig;
beforeEach(async () => {
  rig = await createRig();
  await rig.define('p', {
    ...HELD,
    proxyUser: 'etl',
    queue: 'night',
    conf: { 'spark.sql.catalog.lake': 'Lake' },
  });
});
afterEach(() => rig.close());

/** An attempt that has written these tables, and still runs. */
async function writing(...names: string[]) {
  const job = await rig.makeDue('p', { checkRound: 0 });
  const { attemptId, runId } = job;
  await recordHeldTables(rig.db, attemptId, tablesNamed(names));
  const end = (data = {}) =>
    rig.db.attempt.update({ where: { id: attemptId }, data: { endedAt: new Date(), ...data } });
  return {
    ...job,
    end,
    async ask(publishRound = 1) {
      await end();
      await job.update({ hold: 'publication', publishRound });
    },
    cancel: () => rig.db.run.update({ where: { id: runId }, data: { cancelRequested: true } }),
    outcome: (round = 1) =>
      eventually('the outcome', () =>
        rig.db.publication.findFirst({ where: { attemptId, round, outcome: { not: null } } }),
      ),
    forgotten: () =>
      eventually('the discard', async () => (await rig.db.heldAttempt.count({ where: { attemptId } })) === 0),
  };
}

async function passed(...names: string[]) {
  const job = await writing(...names);
  await job.ask();
  return job;
}

const reached = (spark, { attemptId }, step) =>
  eventually(step, () => spark.stepsOf(attemptId).includes(step));

test('tables are recorded once and in order, within the limits, and only while the attempt is live', async () => {
  const job = await writing('b', 'a', 'b');
  const record = (...names) => recordHeldTables(rig.db, job.attemptId, tablesNamed(names));
  expect(await Promise.all([record('a', 'c'), record('c')])).toEqual([true, true]);
  await expect(record('x'.repeat(1001))).rejects.toThrow('1 to 1000 characters');
  await expect(record(...Array.from({ length: 98 }, (_, index) => `t${index}`))).rejects.toThrow(
    '100 tables at most',
  );
  await job.end();
  expect([await record('d'), await recordHeldTables(rig.db, job.runId, tablesNamed(['d']))]).toEqual([
    false,
    false,
  ]);
  const stored = await rig.db.heldTable.findMany({ orderBy: { position: 'asc' } });
  expect(stored.map(({ name }) => name)).toEqual(['b', 'a', 'c']);
});

test('checks read the held rows by the version that ran, whichever has their rules', async () => {
  await rig.define('p', { checks: HELD.checks });
  const [held, plain] = [await rig.makeDue('p'), await rig.makeDue('p', { version: 2, cluster: 'other' })];
  await held.update({ checkVersion: 2 });
  await plain.update({ checkVersion: 1 });
  const spark = heldSpark();
  rig.startGate(spark);
  await Promise.all([held.verdict(), plain.verdict()]);
  expect(
    Object.fromEntries(spark.sessions.map(({ cluster, conf }) => [cluster, conf['spark.flintwheel.held']])),
  ).toEqual({
    default: held.attemptId,
    other: undefined,
  });
});

test('two replicas publish each job once, as its job saw the tables, and vet only where there are several', async () => {
  const [none, one, two] = [await passed(), await passed('a'), await passed('b', 'a')];
  const spark = heldSpark();
  rig.startGate(spark);
  rig.startGate(spark);
  for (const job of [none, one, two]) expect(await job.outcome()).toMatchObject({ outcome: 'published' });
  expect([none, one, two].map(({ attemptId }) => spark.stepsOf(attemptId))).toEqual([
    [],
    ['publish a'],
    ['vet b', 'vet a', 'publish b', 'publish a'],
  ]);
  expect(await rig.db.outboxMessage.count()).toBe(3);
  const { options } = spark.calls[0];
  expect(options).toMatchObject({
    proxyUser: 'etl',
    queue: 'night',
    conf: { 'spark.sql.catalog.lake': 'Lake' },
  });
  expect(Object.keys(options.conf)).not.toContain('spark.flintwheel.held');

  await two.update({ state: 'succeeded', hold: null });
  await two.forgotten();
  expect(spark.stepsOf(two.attemptId).slice(4)).toEqual(['discard b', 'discard a']);
  await eventually('the pruning', async () => (await rig.db.publication.count()) === 2);
});

test('after a crash between two tables another replica goes on, and neither a cancel nor a conflict undoes the first', async () => {
  const [whole, torn] = [await passed('a', 'b'), await passed('a', 'b')];
  const dying = heldSpark((step) => (step === 'publish b' ? never() : undefined));
  const first = rig.startGate(dying);
  for (const job of [whole, torn]) await reached(dying, job, 'publish b');
  await first.stop();
  await whole.cancel();
  // It had died before it could note the first table.
  await rig.db.heldTable.updateMany({ where: { attemptId: torn.attemptId }, data: { published: false } });

  const spark = heldSpark((step, id) =>
    id === torn.attemptId && step.endsWith(' b') ? CONFLICT : undefined,
  );
  rig.startGate(spark);
  expect(await whole.outcome()).toMatchObject({ outcome: 'published' });
  expect(spark.stepsOf(whole.attemptId)).toEqual(['publish b']);
  expect(await torn.outcome()).toMatchObject({
    outcome: 'failed',
    failure: { table: 'b', published: ['a'] },
  });
});

test('a replica that was paused stores no second outcome', async () => {
  const job = await passed('a');
  const pause = latch();
  // It may notice the loss of its assignment, and take the round again.
  const paused = heldSpark(() => (paused.calls.length === 1 ? pause.opened : undefined));
  const first = rig.startGate(paused);
  await reached(paused, job, 'publish a');
  await rig.db.checkAssignment.updateMany({ data: { holder: null, expiresAt: new Date(0) } });
  rig.startGate(heldSpark());
  await job.outcome();
  pause.open({ outcome: 'gone', cause: 'The branch is gone.' });
  await first.stop();
  expect([(await job.outcome()).outcome, await rig.db.outboxMessage.count()]).toEqual(['published', 1]);
});

test('outages and lost contexts are tried again, and other errors are not', async () => {
  const faults = [
    new SparkError('outage', 'Livy is away.'),
    new SparkError('context-lost', 'The context died.'),
    new SparkError('sql', 'Could not connect to meta store'),
    new SparkError('sql', 'Permission denied for hunter2.'),
  ];
  const jobs = await Promise.all(faults.map(() => passed('a')));
  const left = new Map(jobs.map(({ attemptId }, index) => [attemptId, [faults[index]]]));
  const spark = heldSpark((_, id) =>
    left.get(id).length > 0 ? Promise.reject(left.get(id).pop()) : undefined,
  );
  rig.startGate(spark, {}, { FLINTWHEEL_SECRET_KEY: 'hunter2' });
  const ended = await Promise.all(jobs.map((job) => job.outcome()));
  expect(ended.map(({ outcome }) => outcome)).toEqual(['published', 'published', 'published', 'failed']);
  expect(ended[3].failure).toEqual({ table: 'a', cause: 'Permission denied for ***', published: [] });
});

test('a conflict or a cancel that comes while tables are vetted leaves all unpublished', async () => {
  const [late, cancelled] = [await passed('a', 'b'), await passed('a', 'b')];
  const vetting = latch();
  const spark = heldSpark((step, id) =>
    step === 'vet b' ? (id === late.attemptId ? CONFLICT : vetting.opened) : undefined,
  );
  const gate = rig.startGate(spark);
  await reached(spark, cancelled, 'vet b');
  await cancelled.cancel();
  vetting.open();
  expect([(await late.outcome()).outcome, (await cancelled.outcome()).outcome]).toEqual([
    'conflict',
    'cancelled',
  ]);
  await gate.stop();
  expect(spark.calls.filter(({ step }) => !step.startsWith('vet'))).toEqual([]);
});

test('only what can no longer be published is discarded, also after its run is pruned', async () => {
  const [unknown, blocked, alive] = [await writing('a'), await writing('a'), await writing('a')];
  const [failed, retried, pruned] = [await writing('a'), await writing('a'), await writing('a')];
  await unknown.update({ state: 'unknown', blocked: true });
  await blocked.update({ blocked: true });
  for (const job of [blocked, failed, retried, pruned]) await job.end();
  await alive.end({
    stop: 'abandoned',
    observation: { create: { state: 'alive', seen: true, observedAt: new Date() } },
  });
  for (const job of [alive, failed]) await job.update({ state: 'failed' });
  await retried.update({ attemptId: retried.runId });
  await rig.db.run.delete({ where: { id: pruned.runId } });

  const spark = heldSpark();
  const gate = rig.startGate(spark);
  for (const job of [failed, retried, pruned]) await job.forgotten();
  await gate.stop();
  expect(spark.calls.map(({ attemptId }) => attemptId).sort()).toEqual(
    [failed, retried, pruned].map(({ attemptId }) => attemptId).sort(),
  );
  for (const { options } of spark.calls)
    expect(options).toMatchObject({ proxyUser: 'etl', conf: { 'spark.sql.catalog.lake': 'Lake' } });
});

test('a discard that fails is put off ever longer, and at last given up', async () => {
  const [early, last] = [await writing('a', 'b'), await writing('a')];
  for (const [job, discardTries] of [
    [early, 5],
    [last, 8],
  ]) {
    await job.end();
    await job.update({ state: 'failed' });
    await rig.db.heldAttempt.update({ where: { attemptId: job.attemptId }, data: { discardTries } });
  }
  const spark = heldSpark((step) =>
    step === 'discard a' ? Promise.reject(new SparkError('sql', 'Denied.')) : undefined,
  );
  rig.startGate(spark);
  await last.forgotten();
  const putOff = await eventually('the pause', () =>
    rig.db.heldAttempt.findFirst({ where: { discardTries: 6 }, include: { tables: true } }),
  );
  expect(putOff.tables.map(({ name }) => name)).toEqual(['a']);
  expect(putOff.discardAt.getTime()).toBeGreaterThan(Date.now() + 3_600_000);
});
