import { button, confirm, mishaps, openConsole, shows } from '../console/browser';
import { createTable, kindOf, rows } from './kinds';
import { holdBadRows } from './publishing';
import { product, untilRun, useLake } from './rig';

useLake(['iceberg']);

test('the console says where held rows are, and a waiver there publishes them', async () => {
  const [iceberg, hive] = await Promise.all(
    ['iceberg on disk', 'orc on disk'].map((title) => createTable(kindOf(title))),
  );
  const sql = [iceberg, hive].map(({ name }) => `INSERT INTO ${name} ${rows('a', 2, -1)}`).join(';');
  const { id, attemptId } = await holdBadRows(iceberg.name, sql);
  const page = await openConsole(product, `/runs/${id}`);
  await shows(page, 'No reader sees these rows yet.');
  await shows(page, `flintwheel_${attemptId.replaceAll('-', '')}`);
  await shows(page, `.flintwheel-held-${attemptId}`);

  await button(page, 'Waive').click();
  await page.getByLabel('Why may the data pass?').fill('Refunds are negative');
  await confirm(page, 'Waive', iceberg.name);
  await untilRun(id, 'succeeded');
  expect([await iceberg.state(), await hive.state(), mishaps]).toEqual(['a 2 -2', 'a 2 -2', []]);
});
