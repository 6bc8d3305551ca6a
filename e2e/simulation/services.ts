/** The real engine, batch runner and watcher, as replicas that start again whenever they die. */
import { readSettings } from '@flintwheel/service';
import { schedulerSettings } from '../../apps/job-scheduler/src/settings';
import { Engine } from '../../libs/engine/src/engine';
import { watchWork } from '../../libs/engine/src/follow/watch';
import { livyBatch } from '../../libs/runners/livy-batch/src';
import { Batches } from '../../libs/runners/livy-batch/src/batches';
import { BatchRunner } from '../../libs/runners/livy-batch/src/runner';
import { startListener } from './check-ins';
import { Life } from './life';
import type { Livy } from './livy';
import { memoryStore } from './memory-store';
import { publish } from './messages';
import { LIMITS, type World } from './world';

const SETTINGS = {
  ...readSettings(schedulerSettings, {
    DATABASE_URL: 'postgresql://postgres.invalid/flintwheel',
    KAFKA_BROKERS: 'kafka.invalid:9092',
  }),
  FLINTWHEEL_POLL_INTERVAL: LIMITS.pollMs,
  FLINTWHEEL_LAUNCH_GRACE: LIMITS.launchGraceMs,
};

const TOKENS = {
  ticketFor: async () => 'ticket',
  tokenFor: async () => 'token',
  fileSignatureFor: async () => 'signature',
};

const clientsOf = (clusters: Livy[], life: Life) =>
  new Map(clusters.map((livy) => [livy.cluster, livy.clientOf(life)]));

function serviceOf(world: World, { runtime }: Life) {
  const FLINTWHEEL_PUBLIC_URL = world.kit ? 'http://flintwheel.invalid' : undefined;
  return { ...runtime, environment: {}, settings: { ...SETTINGS, FLINTWHEEL_PUBLIC_URL } };
}

/** `onCommit` sees what each transaction of the engine wrote. */
export function startScheduler(
  world: World,
  clusters: Livy[],
  replica: number,
  onCommit: (changes, by: string) => void,
): void {
  const { tables } = world;
  const life = new Life(world, `scheduler ${replica}`, () =>
    startScheduler(world, clusters, replica, onCommit),
  );
  const service = serviceOf(world, life);
  const engine = new Engine(service, {
    reportGraceMs: LIMITS.reportGraceMs,
    onTimerSet: () => undefined,
    // It waits for no timer, so it runs whole at one instant, as under the engine's lock.
    transact: (work) =>
      life.commit('deciding', async (commits) => {
        const advanced = await work(memoryStore(commits ? tables : tables.scratch()));
        if (commits) for (const changes of advanced.written) onCommit(changes, life.name);
        return advanced;
      }),
    kinds: {
      batch: { ...livyBatch, open: (context) => new BatchRunner(context, clientsOf(clusters, life)) },
    },
    context: { service, tokens: TOKENS },
  });
  world.schedulers[replica] = {
    life,
    engine,
    listener: world.checksIn ? startListener(world, life, engine) : undefined,
  };

  service.loop('sweeping, and firing timers', LIMITS.pollMs, async () => {
    const now = new Date();
    const { timers, events } = await life.read('sweeping', () => ({
      timers: [...tables.timers.values()].filter(({ dueAt }) => dueAt <= now),
      events: [
        ...tables.findUnreviewed(now).map((attemptId) => ({ type: 'review', attemptId })),
        ...(tables.hasPoolWithWork() ? [{ type: 'nudge' }] : []),
      ],
    }));
    await Promise.all(
      [...events, ...timers.map(({ payload }) => payload)].map((event) => engine.submit(event)),
    );
    for (const timer of timers) if (tables.timers.get(timer.key) === timer) tables.timers.delete(timer.key);
  });
}

/** Every replica believes that it leads, as one does that wakes from a pause. */
export function startReconciler(world: World, clusters: Livy[], replica: number): void {
  const { tables } = world;
  const life = new Life(world, `reconciler ${replica}`, () => startReconciler(world, clusters, replica));
  const service = serviceOf(world, life);
  const ledger = {
    lead: (intervalMs, poll) => service.loop('following', intervalMs, poll),
    safeLog: async (_watch, lines) => lines.join('\n'),
    unwatch: (attemptId) => life.commit('unwatching', (commits) => commits && tables.unwatch(attemptId)),
    async store(observations) {
      if (observations.length === 0) return;
      await life.commit('observing', (commits) => {
        if (!commits) return;
        for (const { attemptId, state } of observations)
          world.trace?.(`${life.name} saw ${attemptId} ${state}`);
        for (const attemptId of tables.storeObservations(observations))
          publish(world, { type: 'review', attemptId });
      });
    },
  };
  const batches = new Batches(service, clientsOf(clusters, life));
  for (const livy of clusters) {
    const findWatches = () => life.read('reading watches', () => tables.findWatches('batch', livy.cluster));
    watchWork(service, { ...ledger, findWatches }, batches, { ...LIMITS, cluster: livy.cluster });
  }
}
