// The person on call, in real Chromium, with all four services on real Livy and Spark.
import { join } from 'node:path';
import { startProduct } from '../harness';
import { button, confirm, openConsole, shows } from './browser';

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

  const runs = [await product.waitForRun(id), await product.waitForRun(page.url().split('/').at(-1))];
  expect(runs).toMatchObject([
    { state: 'cancelled' },
    { state: 'succeeded', jobs: [{}, { output: { shop: MARKUP } }] },
  ]);
  await page.getByRole('link', { name: 'Sessions' }).click();
  await page.getByRole('group', { name: 'Contexts' }).getByText(runs[1].jobs[1].attempts[0].appId).waitFor();
  await page.getByRole('link', { name: 'Needs attention' }).click();
  await shows(page, 'Nothing needs attention');
});
