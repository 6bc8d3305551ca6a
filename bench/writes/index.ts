import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startProduct } from '@flintwheel/testing/product';
import type { Bench, BenchContext, Figure } from '../bench';
import { timingFigures } from '../figures';

const RUN_TIMEOUT_MS = 1_800_000;
const TARGET = { text: 'within 5%', maxRatio: 1.05 };
const WRITES = {
  append: 'an append of 8 files',
  overwrite: 'an overwrite of 8 files',
  partitions: 'an append of 400 files to 50 partitions',
  managed: "an overwrite of a managed table's partition",
  external: "an overwrite of an external table's partition",
};

type Samples = Record<keyof typeof WRITES, Record<'kit' | 'plain', number[]>>;

async function run({ quick }: BenchContext): Promise<Figure[]> {
  const product = await startProduct();
  try {
    const [rows, rounds] = quick ? [10_000, 1] : [5_000_000, 15];
    const write = { file: join(__dirname, 'write.py'), args: [product.dir, String(rows), String(rounds)] };
    await product.apply(JSON.stringify({ name: 'writes', jobs: { write } }));
    await product.waitForRun((await product.run('writes')).id, 'succeeded', RUN_TIMEOUT_MS);
    const samples = JSON.parse(await readFile(join(product.dir, 'samples.json'), 'utf8')) as Samples;
    return Object.entries(WRITES).flatMap(([key, name]) => {
      const { kit, plain } = samples[key as keyof Samples];
      return timingFigures({ name, samplesMs: kit }, { name: 'without the kit', samplesMs: plain }, TARGET);
    });
  } finally {
    await product.close();
  }
}

export default {
  title: "a Parquet write with the job kit's staging, beside the same write without it",
  needs: 'spark',
  run,
} satisfies Bench;
