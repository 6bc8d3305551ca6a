/** Kills the scheduler again and again while it launches jobs without the kit. */
import { setPool } from '@flintwheel/api';
import { createDatabase } from '@flintwheel/database';
import { startScriptedLivy } from '@flintwheel/testing';
import { eventually, startProduct } from '../harness';

const JOBS_IN_A_RUN = 15;
const POOL_SIZE = 32;
const PATIENCE_MS = 300_000;

export async function launchUnderKills({ runs, kills }: { runs: number; kills: number }) {
  const launchedAtMs: number[] = [];
  const livy = await startScriptedLivy({ onLaunch: (batch) => batch.finish() });
  livy.onLaunch(() => launchedAtMs.push(performance.now()));
  const settings = { FLINTWHEEL_LAUNCH_GRACE: '3s' };
  const product = await startProduct({ livy, kit: false, settings }).catch(async (error) => {
    await livy.close();
    throw error;
  });
  const db = createDatabase(product.settings.DATABASE_URL);
  const resize = (size: number) => product.api.call(setPool, { params: { name: 'default' }, body: { size } });
  try {
    const jobs = Array.from({ length: JOBS_IN_A_RUN }, (_, n) => [`j${n}`, { file: 'hdfs:///job.py' }]);
    const common = { name: 'p', params: { n: { type: 'int' } }, defaults: { concurrent: true } };
    await product.apply(JSON.stringify({ ...common, jobs: Object.fromEntries(jobs) }));
    await resize(0);
    for (let n = 0; n < runs; n++) await product.run('p', { n: String(n) });

    const scheduler = product.service('job-scheduler');
    const launchesInALife = Math.floor((runs * JOBS_IN_A_RUN) / (kills + 1) / 2);
    const nextLaunches = (count: number) => {
      const wanted = livy.launches.length + count;
      return livy.waitForLaunch(() => livy.launches.length >= wanted, PATIENCE_MS);
    };
    const lost = async () => {
      const launched = livy.launches.map(({ name }) => name);
      return db.attempt.count({ where: { workName: { notIn: launched } } });
    };
    const lostByKill: number[] = [];
    let struck = nextLaunches(launchesInALife);
    await resize(POOL_SIZE);
    for (let kill = 0; kill < kills; kill++) {
      await struck;
      // So that the kills fall on every step of a launch, however fast the machine is.
      const twoLaunchesMs = (launchedAtMs.at(-1) - launchedAtMs.at(-7)) / 3;
      await new Promise((resolve) => setTimeout(resolve, (twoLaunchesMs * (kill + 0.5)) / kills));
      await scheduler.kill();
      lostByKill.push((await lost()) - lostByKill.reduce((sum, count) => sum + count, 0));
      if (kill + 1 < kills) struck = nextLaunches(launchesInALife);
      await scheduler.start();
    }

    const count = (state) => db.job.count({ where: { state } });
    await eventually(
      'every job to succeed or be unknown',
      async () => (await count('succeeded')) + (await count('unknown')) === runs * JOBS_IN_A_RUN,
      PATIENCE_MS,
    );
    const attempts = await db.attempt.findMany();
    const jobOf = new Map(attempts.map(({ workName, runId, job }) => [workName, `${runId} ${job}`]));
    const launched = livy.launches.map(({ name }) => jobOf.get(name));
    return {
      succeeded: await count('succeeded'),
      unknown: await count('unknown'),
      launches: launched.length,
      repeats: launched.length - new Set(launched).size,
      lostByKill,
    };
  } finally {
    await db.$disconnect();
    await product.close();
  }
}

export function expectFewDoubts({ succeeded, unknown, launches, repeats, lostByKill }): void {
  expect({ repeats, launches }).toEqual({ repeats: 0, launches: succeeded });
  expect(Math.max(...lostByKill)).toBeLessThanOrEqual(2);
  expect(unknown).toBeLessThanOrEqual(2 * lostByKill.length);
  expect(unknown).toBeLessThan(POOL_SIZE);
}
