import { listAttention } from '@flintwheel/api';
import { createDatabase } from '@flintwheel/database';
import { DISTINCT_REASON, storeFailedRuns } from '../../e2e/harness/stored-runs';
import type { Bench, BenchContext, Figure } from '../bench';
import { timingFigures } from '../figures';
import { chainHopsMs } from '../hop/chain';
import { applyChain, JOB_FILE, JOB_MS, type Rig, withRig } from '../hop/workloads';
import { sampleMs } from '../measure';
import { get, withConsoles } from './consoles';

const CONSOLES = 10;
const HOP_TARGET = { text: 'within 2×', maxRatio: 2 };
const PAGE_TARGET = { text: 'within 10×', maxRatio: 10 };

const sizesOf = (quick: boolean) =>
  quick ? { failed: 200, hops: 40, rounds: 10 } : { failed: 5000, hops: 500, rounds: 100 };

async function measure(rig: Rig, { quick, progress }: BenchContext, isDistinct: boolean): Promise<Figure[]> {
  const { product, livy } = rig;
  const { failed, hops, rounds } = sizesOf(quick);
  const causes = isDistinct ? failed : 1;
  const backlog = `${failed} failed, ${isDistinct ? 'each for its own cause' : 'for one cause'}`;
  const pageMs = () => sampleMs({ rounds, warmUp: rounds }, () => get(product, '/v1/attention'));

  progress(`before ${backlog}`);
  const empty = await pageMs();
  const chain = await applyChain(rig, 'kafka', hops + 1);
  const hopsMs = () => chainHopsMs(livy, chain, 1, () => JOB_MS);
  // To warm the services up.
  await hopsMs();
  const quiet = await hopsMs();

  progress(backlog);
  await product.apply(
    JSON.stringify({ name: 'broken', params: { n: { type: 'int' } }, jobs: { j0: { file: JOB_FILE } } }),
  );
  const db = createDatabase(product.settings.DATABASE_URL);
  const reason = isDistinct ? DISTINCT_REASON : undefined;
  await storeFailedRuns(db, { pipeline: 'broken', runs: failed, reason }).finally(() => db.$disconnect());
  const { counts, groupCount } = await product.api.call(listAttention, { query: {} });
  if (counts.failed !== failed || groupCount !== causes)
    throw new Error(`The page shows ${counts.failed} failures with ${groupCount} causes.`);
  const full = await pageMs();
  const watched = await withConsoles(product, CONSOLES, hopsMs);

  return [
    ...timingFigures(
      { name: `hop with ${CONSOLES} consoles and ${backlog}`, samplesMs: watched },
      { name: 'quiet', samplesMs: quiet },
      HOP_TARGET,
    ),
    ...timingFigures(
      { name: `/v1/attention with ${backlog}`, samplesMs: full },
      { name: 'empty', samplesMs: empty },
      PAGE_TARGET,
    ),
  ];
}

export default {
  title: 'the hop and the first page, beside thousands of failed partitions and ten open consoles',
  needs: 'db',
  async run(context) {
    const figures: Figure[] = [];
    for (const isDistinct of [false, true])
      figures.push(...(await withRig({ kit: true }, (rig) => measure(rig, context, isDistinct))));
    return figures;
  },
} satisfies Bench;
