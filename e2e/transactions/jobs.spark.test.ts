// Real jobs, launched through Livy, whose transactions are on a real metastore.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { listSessions, type SessionView } from '@flintwheel/api';
import { createDatabase } from '@flintwheel/database';
import { AttemptTokens } from '@flintwheel/runs';
import { createLogger, createRuntime, projectRoot } from '@flintwheel/service';
import { startFaultProxy } from '@flintwheel/testing';
import { HiveKeeper } from '../../libs/hive/src/heartbeats/hive-keeper';
import { openRegistry } from '../../libs/hive/src/test-support/registry';
import { eventually, type Product, startProduct } from '../harness';
import { type Hive, SLOWDOWN, startHive } from './hive';
import { startRudeRelay } from './relays';
import { keeperOf, newSession, refusal, sessionAt } from './session';

/** Long enough for a metastore that shares two cores with four starting drivers. */
const TXN_TIMEOUT_MS = 16_000 * SLOWDOWN;
const LAUNCH_MS = 200_000 * SLOWDOWN;
const fixture = (name) => join(__dirname, name);

let hive: Hive, product: Product, postgres, rudeRelay, survivor;

async function launch(name, job, files, uri = hive.uri) {
  const conf = { 'spark.hadoop.hive.metastore.uris': uri };
  await product.apply(JSON.stringify({ name, jobs: { merge: { ...job, conf } } }), files);
  return (await product.run(name)).id;
}

async function buildJar(name) {
  const run = (tool, ...args) => promisify(execFile)(tool, args, { cwd: product.dir });
  const classpath = [
    join(projectRoot(), 'dist/job-kit/flintwheel-job.jar'),
    `${product.settings.SPARK_HOME}/jars/*`,
  ];
  await run('javac', '-proc:none', '-cp', classpath.join(delimiter), '-d', '.', fixture(`${name}.java`));
  await run('jar', 'cfe', `${name}.jar`, name, `${name}.class`);
}

/** Returns once merge.py holds its transactions and its lock. */
async function startMerge(name) {
  const job = { file: `./${name}.py`, args: [join(product.dir, name)] };
  const runId = await launch(name, job, { [`${name}.py`]: await readFile(fixture('merge.py')) });
  const holdsAll = ({ attempt, txns, locks }: SessionView) =>
    attempt?.runId === runId && txns.length + locks.length === 3;
  const session = await eventually(
    `${name} to hold its transactions`,
    async () => {
      const { items } = await keeperOf(product).call(listSessions, { query: {} });
      return (
        items.find(holdsAll) ??
        (await product.waitForRun(runId, () => true)).jobs.find(({ state }) => state === 'failed')
      );
    },
    LAUNCH_MS,
  );
  expect(session).toMatchObject({ attempt: { pipeline: name, job: 'merge', number: 1 } });
  const { handle, txns, locks } = session as SessionView;
  return {
    runId,
    handle,
    txns: txns.map(({ id }) => BigInt(id)),
    lock: BigInt(locks[0].id),
    order: (what) => product.write({ [`${name}/${what}`]: '' }),
  };
}

beforeAll(async () => {
  hive = await startHive(TXN_TIMEOUT_MS);
  product = await startProduct({
    services: { 'job-scheduler': 1, 'state-reconciler': 1, 'heartbeat-keeper': 2 },
    settings: { HIVE_METASTORE_URI: hive.uri },
    start: false,
  });
  postgres = await startFaultProxy(product.settings.DATABASE_URL);
  for (const { settings } of product.services) settings.DATABASE_URL = postgres.route(settings.DATABASE_URL);
  await Promise.all(product.services.map((service) => service.start().then(() => service.ready())));
  survivor = startMerge('survivor');
  survivor.catch(() => {});
});

afterAll(async () => {
  // No job may be left waiting on the shared Livy.
  await product
    ?.write({ 'survivor/die': '', 'killed/die': '', 'robbed/die': '', 'unlocked/die': '', 'unheard/die': '' })
    .catch(() => {});
  await postgres?.close();
  rudeRelay?.close();
  await hive?.stop();
});

describe('an attempt', () => {
  test.concurrent('that is killed has its transactions aborted and its lock released', async () => {
    const job = await startMerge('killed');
    const released = Promise.all([
      ...job.txns.map((id) => hive.untilReleased('txn', id)),
      hive.untilReleased('lock', job.lock),
    ]);
    await job.order('die');
    await product.waitForRun(job.runId, 'failed');
    expect(await released).toEqual(['aborted', 'aborted', 'gone']);
  });

  test.concurrent('is stopped and failed when a transaction is aborted under it', async () => {
    const job = await startMerge('robbed');
    await hive.user.abort(job.txns[0]);
    const { jobs } = await product.waitForRun(job.runId, 'failed');
    expect(jobs[0].reason).toContain(`Hive transaction ${job.txns[0]} was aborted`);
    expect(await hive.untilReleased('txn', job.txns[1])).toBe('aborted');
  });

  test.concurrent(
    'on the JVM fails for an open transaction, and not for a failed lock or rollback',
    async () => {
      await buildJar('Forgetful');
      rudeRelay = await startRudeRelay(hive.port, 'check_lock', 'abort_txn');
      const note = join(product.dir, 'unwanted');
      const runId = await launch('forgetful', { file: './Forgetful.jar', args: [note] }, {}, rudeRelay.uri);
      const unwanted = await eventually('the failed rollback', () => readFile(note, 'utf8'), LAUNCH_MS);
      expect(await hive.untilReleased('txn', BigInt(unwanted))).toBe('aborted');
      const { jobs } = await product.waitForRun(runId, 'failed', LAUNCH_MS);
      const leftOpen = /Hive transaction (\d+) was left open/;
      expect(jobs[0].reason).toMatch(leftOpen);
      expect(await hive.untilReleased('txn', BigInt(leftOpen.exec(jobs[0].reason)[1]))).toBe('aborted');
    },
  );
});

describe('a lock that is lost', () => {
  const takeAway = (id) => hive.user.metastore.release([{ kind: 'lock', id }]);

  test('stops and fails the job that holds it', async () => {
    const job = await startMerge('unlocked');
    await takeAway(job.lock);
    const { jobs } = await product.waitForRun(job.runId, 'failed');
    expect(jobs[0].reason).toContain(`Hive lock ${job.lock} was lost`);
    expect(await hive.untilReleased('txn', job.txns[0])).toBe('aborted');
  });

  test('makes the unlock throw, and fails a job that catches that', async () => {
    await buildJar('Robbed');
    const note = join(product.dir, 'late');
    const runId = await launch('late', { file: './Robbed.jar', args: [note] }, {});
    const { state, jobs } = await product.waitForRun(runId, ({ endedAt }) => Boolean(endedAt), LAUNCH_MS);
    expect(state).toBe('failed');
    const [lock, error] = (await readFile(note, 'utf8')).split(': ');
    for (const text of [error, jobs[0].reason]) expect(text).toContain(`Hive lock ${lock} was lost`);
  });

  test.each([
    ['the settlement', (keeper, { handle }) => keeper.settle(handle)],
    ['giving it up', (keeper, lock) => keeper.giveUp(lock, 'discard')],
  ])('is found with no heartbeat, by %s', async (_way, end) => {
    const registry = await openRegistry();
    const runtime = createRuntime(createLogger('test', 'silent'));
    const keeper = new HiveKeeper(runtime, hive.user.metastore, registry.holdings, registry.settlements);
    try {
      for (const isLost of [false, true]) {
        const handle = await registry.attempt();
        const lock = { handle, kind: 'lock' as const, id: await hive.user.lock(`unbeaten_${isLost}`) };
        await keeper.register(lock);
        if (isLost) await takeAway(lock.id);
        await end(keeper, lock);
        await takeAway(lock.id);
        const audit = await registry.db.settlement.findUnique({ where: { attemptId: handle } });
        expect(audit.reason).toBe(isLost ? `Hive lock ${lock.id} was lost` : null);
      }
    } finally {
      await registry.close();
    }
  });
});

test("an attempt's token opens its own session, and nothing else", async () => {
  const { handle } = await survivor;
  const db = createDatabase(product.settings.DATABASE_URL);
  const token = await new AttemptTokens(db).tokenFor(handle).finally(() => db.$disconnect());
  const asJob = keeperOf(product, 0, token);
  expect(await sessionAt(asJob, handle).view()).toMatchObject({ handle });
  await expect(sessionAt(asJob, handle).close()).rejects.toMatchObject(refusal(409, 'belongs to an attempt'));

  const other = sessionAt(asJob, (await newSession(keeperOf(product))).handle);
  const calls = [other.view, other.close, () => other.keep(1), () => newSession(asJob)];
  for (const call of [...calls, () => asJob.call(listSessions, { query: {} })]) {
    await expect(call()).rejects.toMatchObject(refusal(401, 'token'));
  }
});

test("a job commits after five timeouts, through each keeper's SIGKILL and an outage of Postgres", async () => {
  const job = await survivor;
  const keepers = [0, 1].map((replica) => product.service('heartbeat-keeper', replica));
  const untilBeatenBy = (replica) =>
    eventually(`keeper ${replica} to beat`, async () => {
      const { txns, locks } = await sessionAt(keeperOf(product, replica), job.handle).view();
      return [...txns, ...locks].every(({ lastBeatAt }) => lastBeatAt);
    });

  await untilBeatenBy(1);
  await keepers[0].kill();
  await hive.outlastTimeout();

  await postgres.refuse();
  await hive.outlastTimeout();
  expect((await keepers[1].readiness()).dependencies).toMatchObject({ Postgres: 'down' });
  await postgres.restore();
  postgres.freeze();
  await hive.outlastTimeout();
  await postgres.restore();

  await Promise.all([keepers[0].start().then(() => untilBeatenBy(0)), hive.outlastTimeout()]);
  await keepers[1].kill();
  await hive.outlastTimeout();

  expect([await hive.user.statesOf(...job.txns), await hive.user.hasLock(job.lock)]).toEqual([
    ['open', 'open'],
    true,
  ]);
  await job.order('commit');
  await product.waitForRun(job.runId, 'succeeded');
  expect([await hive.user.statesOf(...job.txns), await hive.user.hasLock(job.lock)]).toEqual([
    ['gone', 'gone'],
    false,
  ]);
});

test('a job that unlocks while the keeper cannot take its word goes on, and succeeds', async () => {
  const job = await startMerge('unheard');
  await postgres.refuse();
  await job.order('commit');
  await eventually('the job to go on', () => existsSync(join(product.dir, 'unheard', 'unlocked')));
  expect(await hive.user.hasLock(job.lock)).toBe(true);
  await postgres.restore();
  await product.waitForRun(job.runId, 'succeeded');
  expect(await hive.untilReleased('lock', job.lock)).toBe('gone');
});
