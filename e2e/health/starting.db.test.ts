// What stops a service at its start, as its user sees it: the real bundles, and their exit codes.
import { migrate, readMigrations } from '@flintwheel/database';
import { SERVICE_NAMES } from '@flintwheel/service';
import { startScriptedLivy } from '@flintwheel/testing';
import { runCli, startProduct } from '../harness';

let product;
beforeAll(async () => {
  const services = Object.fromEntries(SERVICE_NAMES.map((name) => [name, 1]));
  const settings = { HIVE_METASTORE_URI: 'off', PORT: '0' };
  product = await startProduct({ services, settings, livy: await startScriptedLivy(), start: false });
});

const serve = (name, settings = {}) =>
  runCli(['serve', name], { cwd: product.dir, env: { ...product.settings, ...settings } });

test.each(SERVICE_NAMES)('%s names every wrong variable at once, and repeats no value', async (name) => {
  const wrong = {
    PORT: 'hunter2',
    DATABASE_URL: 'hunter2',
    LIVY_URL: 'hunter2',
    FLINTWHEEL_CLUSTERS: 'missing.yaml',
    FLINTWHEEL_TOKEN: 'off',
    FLINTWHEEL_OIDC_ISSUER: 'hunter2',
    FLINTWHEEL_OIDC_AUDIENCE: 'off',
    KAFKA_PASSWORD: 'hunter2',
    ...(name === 'job-scheduler' && { FLINTWHEEL_JOB_KAFKA_PASSWORD: 'hunter2' }),
  };
  const { code, stderr } = await serve(name, wrong);
  expect(stderr.match(/(?<=^ {2})\w+/gm)).toEqual(expect.arrayContaining(Object.keys(wrong)));
  expect(stderr).not.toContain('hunter2');
  expect(code).toBe(2);
});

test('a service ends on a schema that is newer than it knows', async () => {
  await migrate(product.settings.DATABASE_URL, [...readMigrations(), { name: '9999_next', sql: 'SELECT 1' }]);
  const { code, stderr } = await serve('state-reconciler');
  expect(stderr).toMatch(/cannot run.*9999_next, which is newer than this Flintwheel/);
  expect(code).toBe(2);
});
