// examples/rollup, as its README runs it, but with one file that lands late.
import { randomBytes } from 'node:crypto';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { explainPartition, listRuns } from '@flintwheel/api';
import { eventually, startProduct } from '../harness';

const EXAMPLE = join(__dirname, '..', '..', 'examples', 'rollup');
const PATIENCE_MS = 900_000;

test(
  'hours roll up into a day, take a correction, and are repaired',
  async () => {
    const product = await startProduct({
      services: { 'job-scheduler': 1, 'state-reconciler': 1, 'data-quality': 1, 'heartbeat-keeper': 1 },
      settings: { FLINTWHEEL_PATH_INTERVAL: '2s' },
      kit: false,
    });
    async function cli(...args) {
      const result = await product.cli(...args);
      expect(result).toMatchObject({ code: 0 });
      return result;
    }
    const runsOf = async (query) => (await product.api.call(listRuns, { query })).items;
    async function latestDay() {
      const { id } = await eventually(
        'a daily run',
        async () => (await runsOf({ pipeline: 'revenue-daily' }))[0],
        PATIENCE_MS,
      );
      return (await product.waitForRun(id, 'succeeded', PATIENCE_MS)).jobs[0].output;
    }

    const landing = join(product.dir, 'landing');
    await cp(join(EXAMPLE, 'landing'), landing, {
      recursive: true,
      filter: (file) => !file.endsWith('T11.csv'),
    });
    const vars = { db: `rollup_${randomBytes(4).toString('hex')}`, landing: pathToFileURL(landing).href };
    await product.write({ 'vars.yaml': JSON.stringify(vars) });
    await cli('apply', EXAMPLE, '--vars', 'vars.yaml');
    await cli('backfill', 'orders-hourly', '--from', '2026-12-30', '--to', '2026-12-30');
    await eventually(
      'two hours',
      async () => (await runsOf({ state: 'succeeded' })).length === 4,
      PATIENCE_MS,
    );
    const why = await product.api.call(explainPartition, {
      body: { pipeline: 'revenue-daily', params: { date: '2026-12-30' } },
    });
    expect(why).toMatchObject({
      id: null,
      reason: expect.stringMatching(/which waits for the path .*T11\.csv$/),
    });

    await cp(join(EXAMPLE, 'landing'), landing, { recursive: true, force: false });
    expect(await latestDay()).toEqual({ orders: '7', revenue: '3185.50' });

    await cp(join(EXAMPLE, 'correction'), landing, { recursive: true });
    await cli('run', 'orders-hourly', '-p', 'hour=2026-12-30T10', '-p', 'country=DE', '--wait');
    expect((await cli('repair', '--wait', '--json')).json().items).toMatchObject([
      {
        pipeline: 'revenue-daily',
        causeCount: 1,
        causes: [{ params: { hour: '2026-12-30T10:00Z', country: 'DE' } }],
      },
    ]);
    expect(await latestDay()).toEqual({ orders: '7', revenue: '215.50' });
    expect(await runsOf({ state: 'succeeded' })).toHaveLength(9);
  },
  2 * PATIENCE_MS,
);
