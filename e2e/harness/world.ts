// The scheduler and the reconciler in this process, on real Postgres and Kafka, with a scripted Livy
// and a clock that a test can move.
import * as endpoints from '@flintwheel/api';
import { ApiClient, type RunView } from '@flintwheel/api';
import { createDatabase } from '@flintwheel/database';
import { freePort } from '@flintwheel/local-stack';
import { type RunningService, type ServiceDefinition, startService } from '@flintwheel/service';
import {
  createTestDatabase,
  type ScriptedBatch,
  startScriptedLivy,
  testSettings,
  uniqueTopicPrefix,
} from '@flintwheel/testing';
import { ensureBuilt, eventually } from '@flintwheel/testing/product';
import { jobScheduler } from '../../apps/job-scheduler/src/service';
import { stateReconciler } from '../../apps/state-reconciler/src/service';

export { eventually };

const TOKEN = 'admin-token';
const WAIT_MS = 60_000;

export interface WorldOptions {
  kit?: boolean;
  settings?: Record<string, string>;
  livy?: Parameters<typeof startScriptedLivy>[0];
  /** The clock stands still at this instant until the test moves it. Without it, the clock runs. */
  frozenAt?: string;
}

const closers: (() => Promise<void>)[] = [];
afterEach(() => Promise.all(closers.splice(0).map((close) => close())));

export type World = Awaited<ReturnType<typeof startWorld>>;

export async function startWorld({ kit = false, frozenAt, ...options }: WorldOptions = {}) {
  const [database, livy, port] = await Promise.all([
    createTestDatabase(),
    startScriptedLivy(options.livy),
    freePort(),
    kit && ensureBuilt([], { jobKit: true }),
  ]);
  const url = `http://127.0.0.1:${port}`;
  const settings = {
    DATABASE_URL: database.url,
    KAFKA_BROKERS: testSettings().KAFKA_BROKERS,
    LIVY_URL: livy.url,
    FLINTWHEEL_HOST: '127.0.0.1',
    FLINTWHEEL_TOKEN: TOKEN,
    FLINTWHEEL_TOPIC_PREFIX: uniqueTopicPrefix(),
    FLINTWHEEL_POLL_INTERVAL: '100ms',
    FLINTWHEEL_LOG_LEVEL: process.env.FLINTWHEEL_LOG_LEVEL ?? 'silent',
    ...(kit && { FLINTWHEEL_PUBLIC_URL: url }),
    ...options.settings,
  };
  let skippedMs = 0;
  const clock = {
    now: () => new Date((frozenAt ? Date.parse(frozenAt) : Date.now()) + skippedMs),
    skip: (ms: number) => void (skippedMs += ms),
    set: (instant: string) => clock.skip(Date.parse(instant) - clock.now().getTime()),
  };

  const running = new Set<RunningService>();
  async function start(definition: ServiceDefinition<never>, PORT: number) {
    const service = await startService(definition, { ...settings, PORT: String(PORT) }, clock);
    running.add(service);
    await eventually('readiness', async () => (await fetch(`${service.url}/readyz`)).ok);
    return { url: service.url, stop: () => (running.delete(service), service.stop()) };
  }
  const startScheduler = (onPort = 0) => start(jobScheduler as never, onPort);
  const startReconciler = () => start(stateReconciler as never, 0);
  const db = createDatabase(database.url);
  closers.push(async () => {
    await livy.close();
    await Promise.all([...running].map((service) => service.stop()));
    await db.$disconnect();
    await database.drop();
  });

  const api = new ApiClient(url, TOKEN);
  const get = (id: string) => api.call(endpoints.getRun, { params: { id } });
  const world = {
    url,
    token: TOKEN,
    settings,
    clock,
    livy,
    db,
    api,
    get,
    scheduler: await startScheduler(port),
    reconciler: await startReconciler(),
    startScheduler,
    startReconciler,

    async restartScheduler() {
      await world.scheduler.stop();
      world.scheduler = await startScheduler(port);
    },
    /** A definition as YAML, or as an object. */
    apply: (definition: string | object) =>
      api.call(
        endpoints.applyPipeline,
        {},
        { rawBody: Buffer.from(typeof definition === 'string' ? definition : JSON.stringify(definition)) },
      ),
    run: (pipeline: string, params: Record<string, string> = {}) =>
      api.call(endpoints.requestRun, { body: { pipeline, params } }),
    mark: (pipeline: string, params: Record<string, string> = {}) =>
      api.call(endpoints.markPartition, { body: { pipeline, params } }),
    cancel: (id: string) => api.call(endpoints.cancelRun, { params: { id } }),
    why: (id: string) => api.call(endpoints.explainRun, { params: { id } }),
    setPool: (name: string, size: number) =>
      api.call(endpoints.setPool, { params: { name }, body: { size } }),

    /** Waits for a run's state, or for a condition on it. */
    async until(id: string, wanted: RunView['state'] | ((run: RunView) => unknown)) {
      let run: RunView | undefined;
      const holds = typeof wanted === 'string' ? ({ state }: RunView) => state === wanted : wanted;
      await eventually(
        () => `${String(wanted)} of ${JSON.stringify(run, null, 1)}`,
        async () => holds((run = await get(id))) || (typeof wanted === 'string' && run.endedAt),
        WAIT_MS,
      );
      if (typeof wanted === 'string') expect(run).toMatchObject({ state: wanted });
      return run as RunView;
    },

    /** The batch of an attempt of a run's job, once Livy has launched it. */
    async batchOf(runId: string, job: string, number = 1): Promise<ScriptedBatch> {
      return eventually(
        `attempt ${number} of ${job} to be launched`,
        async () => {
          const attempt = await db.attempt.findFirst({ where: { runId, job, number } });
          return livy.launches.find(({ name }) => name === attempt?.workName);
        },
        WAIT_MS,
      );
    },

    /** Lets the reconciler and the engine each go round a few times, to show that nothing more happens. */
    async settle() {
      for (let round = 0; round < 3; round++) {
        const lists = livy.requests.list;
        await eventually(
          'a poll',
          async () => livy.requests.list > lists || (await db.batchWatch.count()) === 0,
          WAIT_MS,
        );
        await api.call(endpoints.setPool, { params: { name: 'unused' }, body: { size: 0 } });
      }
    },
  };
  return world;
}

/** A pipeline whose jobs have a file, and take no turns, unless it says otherwise. */
export const pipeline = (name: string, jobs: Record<string, object>, rest: object = {}) => ({
  name,
  defaults: { concurrent: true },
  ...rest,
  jobs: Object.fromEntries(
    Object.entries(jobs).map(([job, fields]) => [job, { file: `hdfs:///${job}.py`, ...fields }]),
  ),
});

export const statesOf = ({ jobs }: RunView) =>
  Object.fromEntries(jobs.map(({ name, state }) => [name, state]));
