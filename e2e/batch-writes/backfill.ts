import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { listRuns } from '@flintwheel/api';
import { stagingIn } from '../../job-kit/test-support/side-by-side';
import { type Product, startProduct } from '../harness';
import { uniqueName } from '../harness/warm-sql';

export const startForBackfills = () =>
  startProduct({ services: { 'job-scheduler': 1, 'state-reconciler': 1, 'heartbeat-keeper': 1 } });

/** Backfills 3 to 9 days of load_day.py into one table, with no setting but `retries`. */
export async function expectWholeBackfill(
  product: Product,
  api: 'save' | 'insertInto' | 'saveAsTable',
  dayCount: number,
) {
  const days = Array.from({ length: dayCount }, (_, index) => index + 1);
  const name = uniqueName('days');
  const folder = join(product.dir, name);
  const sql = async (text) => {
    const result = await product.cli('sql', '--json', '-e', text);
    if (result.code !== 0) throw new Error(result.stderr);
    return result.json().items.at(-1).rows;
  };
  await mkdir(folder);
  if (api === 'insertInto') {
    await sql(`CREATE TABLE ${name} (id BIGINT, work STRING, day STRING) USING parquet
      PARTITIONED BY (day) LOCATION '${folder}/table'`);
  }
  const load = {
    file: './load_day.py',
    args: ['{{ date }}', api, name, folder],
    retries: 1,
    retryDelay: '1s',
  };
  await product.apply(JSON.stringify({ name, params: { date: { type: 'date' } }, jobs: { load } }), {
    'load_day.py': await readFile(join(__dirname, 'load_day.py')),
  });
  const backfill = await product.cli(
    'backfill',
    name,
    '--from',
    '2026-12-01',
    '--to',
    `2026-12-0${dayCount}`,
    '--wait',
  );

  const table = api === 'save' ? `parquet.\`${folder}/table\`` : name;
  expect(await sql(`SELECT day, count(*), count(DISTINCT id) FROM ${table} GROUP BY 1 ORDER BY 1`)).toEqual(
    days.map((day) => [`2026-12-0${day}`, `${day}000`, `${day}000`]),
  );
  expect(backfill.code).toBe(0);
  expect(stagingIn(folder)).toEqual([]);

  const { items } = await product.api.call(listRuns, { query: { pipeline: name } });
  const runs = await Promise.all(items.map(({ id }) => product.waitForRun(id)));
  const retried = runs.filter(({ jobs }) => jobs[0].attempts.length > 1).map(({ params }) => params.date);
  expect(retried.sort()).toEqual(['2026-12-01', '2026-12-03']);
}
