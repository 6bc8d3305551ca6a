// One short storm strikes two products at once, one with the job kit and one without, on the parts of
// `npm run chaos`. CRASH_SEED picks another.
import { getRun, listDeadLetters, listPools, listRuns } from '@flintwheel/api';
import { startKafka, startScriptedLivy } from '@flintwheel/testing';
import { Client } from '../chaos/client';
import { Journal } from '../chaos/journal';
import { type Pipeline, planRun } from '../chaos/plan';
import { oneOf, seeded } from '../chaos/random';
import { ScriptedCluster } from '../chaos/scripted-cluster';
import { findUnsettled, judge, readRuns } from '../chaos/verdict';
import { World } from '../chaos/world';
import { eventually, startProduct } from '../harness';

const SEED = process.env.CRASH_SEED ?? '1';
const ROUNDS = 8;
const RUNS = 50;
const DIAMOND: Pipeline = {
  name: 'crash',
  jobs: {
    first: { needs: [], pool: 'default' },
    left: { needs: ['first'], pool: 'default' },
    right: { needs: ['first'], pool: 'default' },
    last: { needs: ['left', 'right'], pool: 'default' },
  },
};

async function startSide(kit: boolean, brokers: string) {
  const random = seeded(SEED, `kit ${kit}`);
  const livy = await startScriptedLivy();
  const [journal, accidents] = [new Journal(), []];
  const cluster = new ScriptedCluster(livy, journal, brokers, (error) => accidents.push(String(error)));
  const product = await startProduct({
    livy,
    services: { 'job-scheduler': 2, 'state-reconciler': 2 },
    settings: { KAFKA_BROKERS: brokers, FLINTWHEEL_LAUNCH_GRACE: '5s', FLINTWHEEL_POLL_INTERVAL: '1s' },
    start: false,
  });
  const world = await World.around({ product, cluster, journal, accidents, kit });
  await world.start();
  const client = new Client(world, {
    pipelines: [DIAMOND],
    poolSizes: { default: 200 },
    runsOf: (n) => [planRun(DIAMOND, n, 'api', () => ({ durationMs: random(300), failures: 0 }))],
  });
  await client.define();

  return {
    world,
    client,
    cluster,
    livy,
    /** One or two services, some moments into whatever they are doing. */
    async crashAtRandom() {
      for (let made = 0; made < (RUNS - 2) / ROUNDS; made++) client.requestNext();
      await world.sleep(random(400));
      await world.crash([...new Set([0, 1].map(() => oneOf(random, world.replicas)))]);
    },
    /** Chance alone seldom hits a POST, so one is held while the schedulers die. */
    async crashDuringPost(fault: 'hang-before' | 'hang-after') {
      const held = livy.failNext('submit', fault);
      client.requestNext();
      await held.triggered;
      await world.crash(world.replicasOf('job-scheduler'));
      return held;
    },
    async runs() {
      const stored = await readRuns(world);
      expect(stored).toHaveLength(RUNS);
      return Promise.all(stored.map(({ id }) => product.api.call(getRun, { params: { id } })));
    },
  };
}

type Side = Awaited<ReturnType<typeof startSide>>;

let kafka;
let withKit: Side;
let withoutKit: Side;
let lostPostWithKit;

beforeAll(async () => {
  kafka = await startKafka();
  withKit = await startSide(true, kafka.brokers);
  withoutKit = await startSide(false, kafka.brokers);
  const inBoth = (act) => Promise.all([withKit, withoutKit].map(act));
  let kafkaIsBack;

  for (let round = 0; round < ROUNDS; round++) {
    if (round === 2) await kafka.kill();
    if (round === 4) kafkaIsBack = kafka.start();
    if (round === 6) await kafkaIsBack;
    await inBoth((side) => side.crashAtRandom());
    if (round === 1) await inBoth((side) => side.crashDuringPost('hang-after'));
    if (round === 5) [lostPostWithKit] = await inBoth((side) => side.crashDuringPost('hang-before'));
  }
}, 900_000);

afterAll(async () => {
  await Promise.all([withKit, withoutKit].flatMap((side) => [side?.world.close(), side?.cluster.close()]));
  await kafka?.dispose();
});

const startsOf = ({ world }: Side) =>
  world.journal.entries.flatMap((entry) => (entry.type === 'started' ? `${entry.run}/${entry.job}` : []));
const attemptsOf = (runs) => runs.flatMap(({ jobs }) => jobs.flatMap(({ attempts }) => attempts));

async function expectEveryJobOnceAndInOrder(side: Side) {
  const { world, client } = side;
  await eventually('everything to settle', async () => {
    expect(await findUnsettled(world, client)).toEqual([]);
    return true;
  });
  const runs = await side.runs();
  expect(runs.filter(({ state }) => state !== 'succeeded')).toEqual([]);
  const allJobs = [...client.runs.keys()].flatMap((run) =>
    Object.keys(DIAMOND.jobs).map((job) => `${run}/${job}`),
  );
  expect(startsOf(side).sort()).toEqual(allJobs.sort());
  // The order of the jobs, services that died by themselves, and what the scripted jobs threw.
  expect(await judge(world, client, await readRuns(world))).toEqual([]);

  const { api, services } = world.product;
  expect((await api.call(listRuns, { query: {} })).items).toHaveLength(RUNS);
  expect((await api.call(listPools, {})).items).toMatchObject([{ open: 0, queued: 0 }]);
  expect((await api.call(listDeadLetters, { query: {} })).items).toEqual([]);
  expect(services.filter(({ isRunning }) => !isRunning)).toEqual([]);
  return runs;
}

it('runs each of 200 jobs once with the kit, although a lost POST arrives after all', async () => {
  const runs = await expectEveryJobOnceAndInOrder(withKit);
  expect(withKit.cluster.reports.kafka).toBeGreaterThan(0);
  expect(withKit.cluster.reports.http).toBeGreaterThan(0);

  const lostName = await lostPostWithKit.triggered;
  expect(attemptsOf(runs).find(({ batchName }) => batchName === lostName).state).toBe('revoked');
  lostPostWithKit.release();
  const latecomer = await withKit.livy.waitForLaunch(({ name }) => name === lostName);
  await eventually('the latecomer to end', () => !latecomer.isLive);
  expect(startsOf(withKit)).toHaveLength(200);
});

it('runs no job twice without the kit, and calls unknown only what never reached Livy', async () => {
  const unknown = await eventually('all that Livy ran to be accounted for', async () => {
    const runs = await withoutKit.runs();
    const launched = new Set(withoutKit.livy.launches.map(({ name }) => name));
    const attempts = attemptsOf(runs);
    expect(runs.filter(({ state }) => state !== 'succeeded' && state !== 'blocked')).toEqual([]);
    expect(
      attempts.filter(
        ({ batchName, state }) => state !== (launched.has(batchName) ? 'succeeded' : 'unknown'),
      ),
    ).toEqual([]);
    return attempts.filter(({ state }) => state === 'unknown');
  });
  expect(unknown.length).toBeGreaterThan(0);
  expect(new Set(startsOf(withoutKit)).size).toBe(startsOf(withoutKit).length);

  expect(await withoutKit.world.product.cli('resolve', 'retry', '--since', '1h')).toMatchObject({ code: 0 });
  await expectEveryJobOnceAndInOrder(withoutKit);
});
