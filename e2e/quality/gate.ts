import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { projectRoot } from '@flintwheel/service';
import { product, scratchPath, sql } from './spark';

const db = `quality_${randomBytes(4).toString('hex')}`;
beforeAll(() => sql(`CREATE DATABASE ${db}`));
afterAll(() => sql(`DROP DATABASE ${db} CASCADE`));

const settled = async (pipeline, params?) => product.waitForRun((await product.run(pipeline, params)).id);
const states = (run) => [run.state, ...run.jobs.map(({ state }) => state)];

async function command(...args) {
  const { code, stdout, stderr } = await product.cli(...args);
  if (code !== 0) throw new Error(`${args.join(' ')} exited with ${code}: ${stdout}${stderr}`);
  return stdout;
}

test('a check sees what a batch job has just overwritten, and blocks until it is waived', async () => {
  const checks = [{ table: `${db}.ids`, rules: [{ unique: 'id' }] }];
  await sql(`CREATE TABLE ${db}.ids USING parquet AS SELECT * FROM range(3)`);
  await product.write({ 'ids.yaml': JSON.stringify({ checks }) });
  expect(await command('check', 'ids.yaml')).toContain('passed on 3 rows');

  const jobs = { load: { file: scratchPath('load.py'), checks }, read: { needs: ['load'], sql: 'SELECT 1' } };
  await product.apply(JSON.stringify({ name: 'overwrite', jobs }), {
    'load.py': [
      'from pyspark.sql import SparkSession',
      'spark = SparkSession.builder.enableHiveSupport().getOrCreate()',
      `spark.sql("INSERT OVERWRITE ${db}.ids SELECT greatest(id, 11) FROM range(500)")`,
    ].join('\n'),
  });
  const run = await settled('overwrite');
  expect(states(run)).toEqual(['blocked', 'checking', 'waiting']);
  expect(await command('why', run.id)).toContain('check unique(id) failed on 12 of 500 rows');
  expect(await command('status', run.id)).toMatch(/unique\(id\) +failed on 12 of 500 rows/);

  await command('waive', run.id, 'load', '--reason', 'Known test orders');
  const waived = await product.waitForRun(run.id, 'succeeded');
  expect(waived.jobs).toMatchObject([{ waiver: 'Known test orders', checks: { outcome: 'fail' } }, {}]);
});

test('an error blocks, and recheck takes the latest rules and data without running the job again', async () => {
  const define = (column) => {
    const checks = [{ table: `${db}.fees`, rules: [{ notNull: column }] }];
    const load = { sql: `CREATE TABLE ${db}.fees USING parquet AS SELECT int(NULL) AS fee`, checks };
    return product.apply(JSON.stringify({ name: 'fees', jobs: { load } }));
  };
  await define('fe');
  const { id, jobs } = await settled('fees');
  expect(jobs).toMatchObject([{ blocked: true, reason: expect.stringContaining('did you mean fee?') }]);

  await define('fee');
  await command('recheck', id, 'load');
  await product.waitForRun(id, (run) => run.state === 'blocked' && run.jobs[0].checks?.outcome === 'fail');

  await sql(`INSERT OVERWRITE ${db}.fees VALUES (1)`);
  await command('recheck', id, 'load');
  expect((await product.waitForRun(id, 'succeeded')).jobs[0].attempts).toHaveLength(1);
});

test('a repaired re-run is compared with accepted runs, and no earlier verdict passes a re-run', async () => {
  const rules = [{ change: 'rowCount', maxPercent: 20, severity: 'fail' }];
  const load = { sql: 'SELECT 1', checks: [{ table: `${db}.daily`, rules }] };
  await product.apply(JSON.stringify({ name: 'daily', jobs: { load } }));
  const holding = (rows) => sql(`CREATE OR REPLACE VIEW ${db}.daily AS SELECT * FROM range(${rows})`);
  const rerun = async ({ id }) => product.waitForRun(JSON.parse(await command('rerun', id, '--json')).id);

  await holding(100);
  const first = await settled('daily');
  await holding(5);
  const rejected = await rerun(first);
  await holding(101);
  const repaired = await rerun(rejected);
  expect([first, rejected, repaired].map((run) => [run.state, run.jobs[0].checks.rules[0]])).toMatchObject([
    ['succeeded', { outcome: 'no-data' }],
    ['blocked', { outcome: 'fail', baseline: '100', value: '0.05' }],
    ['succeeded', { outcome: 'pass', baseline: '100', value: '1.01' }],
  ]);
});

test('the write-audit-publish example publishes the good day only', async () => {
  await product.write({ 'vars.yaml': `db: ${db}` });
  await command(
    'apply',
    join(projectRoot(), 'examples/write-audit-publish/pipeline.yaml'),
    '--vars',
    'vars.yaml',
  );
  const good = await settled('write-audit-publish', { date: '2026-12-29' });
  const bad = await settled('write-audit-publish', { date: '2026-12-30' });
  expect(states(good)).toEqual(['succeeded', 'succeeded']);
  expect(states(bad)).toEqual(['blocked', 'checking']);
  expect(bad.jobs[0].reason).toContain('check primaryKey(id) failed on 2 of 3 rows');
  expect(await sql(`SELECT day, int(id) FROM ${db}.orders ORDER BY id`)).toEqual([
    ['2026-12-29', 1],
    ['2026-12-29', 2],
  ]);
  const held = await product.cli(
    'sql',
    '--held',
    bad.id,
    'write',
    '--json',
    '-e',
    `SELECT count(*) FROM ${db}.orders`,
  );
  expect(held.json()).toMatchObject({ items: [{ rows: [['5']] }] });
});
