// The person on call, in real Chromium, with all four services on real Livy and Spark.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startLivy } from '@flintwheel/testing';
import { eventually, startProduct } from '../harness';
import { button, confirm, openConsole, runIdOf, shows } from './browser';

const MARKUP = '<img src=x onerror="document.title=1">';
const SPARK_PATIENCE = { timeout: 200_000 };

it('walks a failed check from the first page to a finished run', async () => {
  const product = await startProduct({
    services: { 'job-scheduler': 1, 'data-quality': 1, 'state-reconciler': 1, 'heartbeat-keeper': 1 },
  });
  const [landing, loaded] = ['landing.csv', 'loaded.csv'].map((name) => join(product.dir, name));
  const checks = [
    {
      path: loaded,
      format: 'csv',
      options: { header: 'true' },
      samples: { columns: ['id'] },
      rules: [{ notNull: 'amount' }],
    },
  ];
  const jobs = {
    load: { file: './load.py', args: [landing, loaded, '{{ shop }}'], checks },
    publish: { needs: ['load'], sql: 'SELECT :shop AS shop' },
  };
  await product.apply(JSON.stringify({ name: 'orders', params: { shop: { type: 'string' } }, jobs }), {
    'load.py': 'import shutil, sys\nprint("Loading", sys.argv[3])\nshutil.copy(sys.argv[1], sys.argv[2])\n',
    'landing.csv': 'id,amount\norder-1,10\norder-2,\n',
  });
  const page = await openConsole(product, '/');
  await shows(page, 'Nothing needs attention');

  // It shows up with no reload.
  const { id } = await product.run('orders', { shop: MARKUP });
  const trouble = page.getByRole('article', {
    name: 'Job load is held because its check notNull(amount) failed on 1 of 2 rows',
  });
  await trouble.waitFor(SPARK_PATIENCE);
  await trouble.getByRole('link', { name: MARKUP }).click();
  await page.getByRole('cell', { name: 'order-2', exact: true }).waitFor();
  await page.getByRole('searchbox', { name: 'Search the log' }).fill('Loading <img');
  await page.getByRole('group', { name: 'Log' }).getByText(`Loading ${MARKUP}`).waitFor();
  expect(await page.locator('main img').count()).toBe(0);

  await product.write({ 'landing.csv': 'id,amount\norder-1,10\norder-2,20\n' });
  await button(page.locator('main .notice'), 'Re-run').click();
  await confirm(page, 'Re-run', 'load, publish', 'this blocked run, which is cancelled');
  await page.getByRole('heading', { level: 1 }).getByText('succeeded').waitFor(SPARK_PATIENCE);
  await shows(page, 'Passed on 2 rows');

  const runs = [await product.waitForRun(id), await product.waitForRun(runIdOf(page))];
  expect(runs).toMatchObject([
    { state: 'cancelled' },
    { state: 'succeeded', jobs: [{}, { output: { shop: MARKUP } }] },
  ]);
  await page.getByRole('link', { name: 'Sessions' }).click();
  await page.getByRole('group', { name: 'Contexts' }).getByText(runs[1].jobs[1].attempts[0].appId).waitFor();
  await page.getByRole('link', { name: 'Needs attention' }).click();
  await shows(page, 'Nothing needs attention');
});

it('walks a correction to its stale readers, and repairs them', async () => {
  const product = await startProduct({
    services: { 'job-scheduler': 1, 'state-reconciler': 1, 'heartbeat-keeper': 1 },
  });
  const [landing, rates] = ['landing.csv', 'rates.csv'].map((name) => join(product.dir, name));
  const params = { date: { type: 'date' } };
  const load = { file: './load.py', args: [landing, rates] };
  await product.apply(JSON.stringify({ name: 'rates', params, jobs: { load } }), {
    'load.py': 'import shutil, sys\nshutil.copy(sys.argv[1], sys.argv[2])\n',
    'landing.csv': '2\n',
  });
  const table = `walk_orders_${Date.now()}`;
  const jobs = {
    write: {
      sql: `DROP TABLE IF EXISTS ${table}; CREATE TABLE ${table} USING parquet AS SELECT 10 * int(_c0) AS amount FROM csv.\`${rates}\``,
    },
  };
  await product.apply(JSON.stringify({ name: 'orders', params, waitsFor: [{ pipeline: 'rates' }], jobs }));
  const read = { sql: `SELECT sum(amount) AS total FROM ${table}` };
  await product.apply(
    JSON.stringify({ name: 'report', params, waitsFor: [{ pipeline: 'orders' }], jobs: { read } }),
  );
  const totalAfter = async (runs: number) => {
    const { id } = await eventually(
      'the report',
      async () => {
        const { items } = (await product.cli('runs', '--pipeline', 'report', '--json')).json();
        return items.length === runs && items[0];
      },
      SPARK_PATIENCE.timeout,
    );
    return (await product.waitForRun(id, 'succeeded', SPARK_PATIENCE.timeout)).jobs[0].output.total;
  };
  const { id } = await product.run('rates', { date: '2026-12-30' });
  expect(await totalAfter(1)).toBe('20');

  await product.write({ 'landing.csv': '3\n' });
  const page = await openConsole(product, `/runs/${id}`);
  await button(page, 'Run again').click();
  await page.getByLabel('Why? (optional)').fill('The rate was wrong');
  await confirm(page, 'Re-run', 'Makes stale2 partitions of orders, report');
  await page.waitForURL((url) => !url.pathname.includes(id));
  await page.getByRole('heading', { level: 1 }).getByText('succeeded').waitFor(SPARK_PATIENCE);
  await shows(page, 'started the re-run: The rate was wrong');

  await page.getByRole('heading', { level: 1 }).getByRole('link').click();
  await page.getByRole('link', { name: 'read by orders' }).click();
  await shows(page, 'rates 2026-12-30 was replaced');
  await button(page, 'Repair').click();
  await confirm(page, 'Run 2 partitions', 'orders 2026-12-30', 'report 2026-12-30');
  expect(await totalAfter(2)).toBe('30');
  await shows(page, 'Nothing is stale');
}, 600_000);

it("walks a restart of Livy to an unknown job, whose log it followed, and resolves that by the job's data", async () => {
  const livy = await startLivy({});
  try {
    const product = await startProduct({
      kit: false,
      settings: { LIVY_URL: livy.url, FLINTWHEEL_LAUNCH_GRACE: '5s' },
    });
    const [script, go, rows] = ['job.py', 'go', 'rows.txt'].map((name) => join(product.dir, name));
    const jobs = {
      load: { file: script, args: ['load', go, rows] },
      next: { file: script, args: ['next', go, rows], needs: ['load'] },
    };
    await product.apply(JSON.stringify({ name: 'orders', jobs }), {
      'job.py': [
        'import os, sys, time',
        'name, go, rows = sys.argv[1:]',
        'open(rows, "a").write(name + "\\n")',
        'for tick in range(600):',
        '    if os.path.exists(go): break',
        '    print("tick", tick)',
        '    time.sleep(0.5)',
      ].join('\n'),
      'rows.txt': '',
    });
    const { id } = await product.run('orders');
    const page = await openConsole(product, `/runs/${id}`);
    const log = page.getByRole('group', { name: 'Log' });
    await log.getByText('tick 0', { exact: true }).waitFor(SPARK_PATIENCE);
    const ticks = (await log.innerText()).match(/tick/g).length;
    await log.getByText(`tick ${ticks + 2}`, { exact: true }).waitFor();

    await livy.kill();
    await product.write({ go: '' });
    await livy.start();
    await page.getByRole('link', { name: 'Needs attention' }).click();
    const trouble = page.getByRole('article', {
      name: 'Job load is unknown: Livy no longer knows its batch',
    });
    await trouble.waitFor(SPARK_PATIENCE);
    await button(trouble, 'Resolve').click();
    await page.getByRole('radio', { name: /^succeeded/ }).check();
    await confirm(page, 'Resolve', 'May let startnext');

    const { history } = await product.waitForRun(id, 'succeeded', SPARK_PATIENCE.timeout);
    expect(history.at(-1).deed).toBe('resolved load as succeeded');
    expect(readFileSync(rows, 'utf8')).toBe('load\nnext\n');
    await shows(page, 'Nothing needs attention');
  } finally {
    await livy.dispose();
  }
}, 600_000);
