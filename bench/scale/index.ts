import { getRun, listRuns } from '@flintwheel/api';
import { eventually, type Product } from '@flintwheel/testing/product';
import type { Bench, BenchContext, Figure } from '../bench';
import { timingFigures } from '../figures';
import { type Chain, chainHopsMs } from '../hop/chain';
import { applyChain, JOB_MS, type Rig, withRig } from '../hop/workloads';
import { timeMs } from '../measure';
import { storeHistory, withClient } from './history';
import { runningFigures } from './running';

const SMALL_RUN_JOBS = 10;
const SLOWDOWN = { text: 'within 1.5×', maxRatio: 1.5 };

const sizesOf = (quick: boolean) =>
  quick
    ? { warmUpRuns: 1, smallRuns: 2, largeRunJobs: 30, storedJobs: 5000, runningJobs: 200, holdMs: 1000 }
    : {
        warmUpRuns: 15,
        smallRuns: 20,
        largeRunJobs: 1000,
        storedJobs: 1_000_000,
        runningJobs: 10_000,
        holdMs: 40_000,
      };

type Sizes = ReturnType<typeof sizesOf>;

const count = (value: number) => value.toLocaleString('en-US');
const hopsMs = ({ livy }: Rig, chain: Chain, runs: number) => chainHopsMs(livy, chain, runs, () => JOB_MS);
const stopServices = ({ services }: Product) => Promise.all(services.map((service) => service.stop()));

async function warmHopsMs(rig: Rig, chain: Chain, sizes: Sizes): Promise<number[]> {
  await hopsMs(rig, chain, sizes.warmUpRuns);
  return hopsMs(rig, chain, sizes.smallRuns);
}

/** A count that no noise changes. A connection hands in its counts when it closes, at the latest. */
const rowsRead = (url: string) =>
  withClient(url, async (db) => {
    const { rows } = await db.query<{ read: string }>(
      'SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0)) AS read FROM pg_stat_user_tables',
    );
    return Number(rows[0]?.read);
  });

async function withHistory(rig: Rig, sizes: Sizes, progress: BenchContext['progress']) {
  const { product, livy } = rig;
  const url = product.settings.DATABASE_URL;
  const chain = await applyChain(rig, 'kafka', SMALL_RUN_JOBS);
  await hopsMs(rig, chain, 1);
  await eventually('the batches to be deleted', () => livy.batches().length === 0);
  await stopServices(product);
  const loadMs = await timeMs(() => storeHistory(url, sizes.storedJobs / SMALL_RUN_JOBS));
  progress(`stored in ${Math.round(loadMs / 1000)} s`);

  const readBefore = await rowsRead(url);
  await Promise.all(product.services.map((service) => service.start().then(() => service.ready())));
  const [, copy] = (await product.api.call(listRuns, { query: { limit: 2 } })).items;
  const { jobs } = await product.api.call(getRun, { params: { id: copy?.id ?? '' } });
  if (jobs.filter(({ attempts }) => attempts[0]?.state === 'succeeded').length !== SMALL_RUN_JOBS)
    throw new Error('The API does not show a stored run as a real one.');
  const samplesMs = await warmHopsMs(rig, chain, sizes);
  await stopServices(product);
  const jobsRun = (sizes.warmUpRuns + sizes.smallRuns) * SMALL_RUN_JOBS;
  return { samplesMs, rowsForEachJob: ((await rowsRead(url)) - readBefore) / jobsRun };
}

async function hopFigures(sizes: Sizes, progress: BenchContext['progress']) {
  progress('the hop in small runs, and in a large one');
  const { fresh, large, after } = await withRig({ kit: true }, async (rig) => {
    const small = await applyChain(rig, 'kafka', SMALL_RUN_JOBS);
    return {
      fresh: await warmHopsMs(rig, small, sizes),
      large: await hopsMs(rig, await applyChain(rig, 'kafka', sizes.largeRunJobs), 1),
      after: await hopsMs(rig, small, sizes.smallRuns),
    };
  });
  progress(`storing ${count(sizes.storedJobs)} finished jobs`);
  const old = await withRig({ kit: true }, (rig) => withHistory(rig, sizes, progress));

  // Services get faster as they warm up, so each figure stands beside small runs that were at least as warm.
  const beside = (samplesMs: number[]) => ({ name: `runs of ${SMALL_RUN_JOBS}, no history`, samplesMs });
  const stored = `with ${count(sizes.storedJobs)} jobs stored`;
  return [
    ...timingFigures(
      { name: `hop in a run of ${count(sizes.largeRunJobs)} jobs`, samplesMs: large },
      beside(after),
      SLOWDOWN,
    ),
    ...timingFigures({ name: `hop ${stored}`, samplesMs: old.samplesMs }, beside(fresh), SLOWDOWN),
    { name: `read by Postgres for each job, ${stored}`, value: old.rowsForEachJob, unit: 'rows' },
  ];
}

async function run({ quick, progress }: BenchContext): Promise<Figure[]> {
  const sizes = sizesOf(quick);
  progress(`${count(sizes.runningJobs)} jobs running`);
  const memory = await withRig({ kit: true }, (rig) => runningFigures(rig, sizes, progress));
  return [...(await hopFigures(sizes, progress)), ...memory];
}

export default {
  title: 'the hop in a large run and over a long history, and the cost of many running jobs',
  needs: 'db',
  run,
} satisfies Bench;
