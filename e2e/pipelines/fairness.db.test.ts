import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { partitionKey } from '@flintwheel/pipeline';
import { startScriptedLivy } from '@flintwheel/testing';
import { eventually, pipeline, startWorld } from '../harness/world';
import { external, untilQuiet, untilRuns } from '../triggers/rig';

const numbered = { params: { n: { type: 'int' } } };
const requestMany = (world, name, count) =>
  Promise.all(Array.from({ length: count }, (_, n) => world.run(name, { n: String(n) })));
const pipelinesOf = (launches) => launches.map(({ name }) => name.split('.')[0]);

describe('pipelines in one pool', () => {
  it('give a single run the next free slot, before a backlog that still goes by age', async () => {
    const world = await startWorld();
    const { launches } = world.livy;
    await world.setPool('default', 2);
    await world.apply(pipeline('backlog', { a: {} }, numbered));
    await world.apply(pipeline('single', { a: {} }));
    const ids = (await requestMany(world, 'backlog', 12)).map(({ id }) => id).sort();
    await eventually('the pool to fill', () => launches.length === 2);
    await world.run('single');

    for (const finished of [0, 2, 3]) {
      const before = launches.length;
      launches[finished].finish();
      await eventually('the next launch', () => launches.length > before);
    }
    expect(pipelinesOf(launches)).toEqual(['backlog', 'backlog', 'single', 'backlog', 'backlog']);
    const attempts = await world.db.attempt.findMany({ orderBy: { id: 'asc' } });
    expect(attempts.map(({ runId }) => runId).filter((id) => ids.includes(id))).toEqual(ids.slice(0, 4));
  });
});

it("starts a partition by its inputs ahead of another pipeline's older backlog of them", async () => {
  const world = await startWorld();
  await world.setPool('default', 0);
  await world.apply(external('source', {}));
  for (const name of ['backlog', 'single'])
    await world.apply(pipeline(name, { a: {} }, { ...numbered, waitsFor: ['source'] }));
  await world.mark('source');
  await untilQuiet(world);
  const awaited = (name, n) => {
    const params = { n: String(n) };
    return { pipeline: name, key: partitionKey(params), params, lane: 'live', since: new Date(n) };
  };
  const backlog = Array.from({ length: 40 }, (_, n) => awaited('backlog', n));
  await world.db.awaitedPartition.createMany({ data: [...backlog, awaited('single', 40)] });

  const [{ id }] = await untilRuns(world, 'single', 1);
  expect(await world.db.run.count({ where: { pipeline: 'backlog', id: { lt: id } } })).toBeLessThan(20);
});

describe('a cluster that does not answer', () => {
  let far, dir;
  beforeEach(async () => {
    far = await startScriptedLivy();
    dir = mkdtempSync(join(tmpdir(), 'flintwheel-clusters-'));
  });
  afterEach(async () => {
    await far.close();
    rmSync(dir, { recursive: true });
  });

  /** With a run of twelve such jobs on it, requested after `beforeRun`, in a pool of six. */
  async function startBacklog(job, beforeRun) {
    const FLINTWHEEL_CLUSTERS = join(dir, 'clusters.yaml');
    writeFileSync(FLINTWHEEL_CLUSTERS, JSON.stringify({ far: { url: far.url, timeout: '1s' } }));
    const world = await startWorld({ settings: { FLINTWHEEL_CLUSTERS } });
    const jobs = Object.fromEntries(
      Array.from({ length: 12 }, (_, n) => [`j${n}`, { ...job, cluster: 'far' }]),
    );
    await world.setPool('default', 6);
    await world.apply({ name: 'stuck', jobs });
    await world.apply(pipeline('healthy', { a: {} }));
    // On a slow machine its first probe may have timed out, and the scheduler would then launch nothing.
    await eventually('the cluster to be up', async () => {
      const { dependencies } = await (await fetch(`${world.url}/readyz`)).json();
      return dependencies['Livy (far)'] === 'up';
    });
    const fault = beforeRun();
    const { id } = await world.run('stuck');
    const held = () => world.db.attempt.count({ where: { cluster: 'far' } });
    return { world, id, fault, held };
  }

  const BATCH = { file: 'hdfs:///job.py', concurrent: true };
  const hangWholly = () => far.failNext(['submit', 'list', 'get'], 'hang-before', { times: Infinity });

  async function expectHealthyToRun(world) {
    const { id } = await world.run('healthy');
    (await world.batchOf(id, 'a')).finish();
    await world.until(id, 'succeeded');
  }

  it('holds two slots at most, also after a restart, is probed with reads, and says so', async () => {
    const { world, id, fault, held } = await startBacklog(BATCH, hangWholly);
    await expectHealthyToRun(world);
    const { jobs } = await world.until(id, (run) =>
      run.jobs.every(({ reason }) => /far does not answer/.test(reason)),
    );
    expect(jobs.map(({ reason }) => /^is (in doubt|queued)/.exec(reason)[1])).toEqual([
      ...Array(2).fill('in doubt'),
      ...Array(10).fill('queued'),
    ]);
    expect((await world.why(id)).reason).toMatch(/the cluster far does not answer/);

    await world.restartScheduler();
    const reads = far.requests.get;
    await eventually('another read', () => far.requests.get > reads);
    expect([await held(), far.requests.submit]).toEqual([2, 2]);

    far.onLaunch((batch) => batch.finish());
    fault.release();
    await world.until(id, 'succeeded');
    expect(far.launches).toHaveLength(12);
  });

  it('holds two slots at most for SQL jobs', async () => {
    const { world, id, held } = await startBacklog({ sql: 'SELECT 1' }, hangWholly);
    await expectHealthyToRun(world);
    await world.until(id, ({ jobs }) => /^is queued .* far does not answer/.test(jobs[11].reason));
    expect(await held()).toBeLessThanOrEqual(2);
  });
});
