// Secrets on the ways that take more than one context, or data-quality.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { createTestDatabase, mavenJar, testSettings } from '@flintwheel/testing';
import { Client } from 'pg';
import { eventually, startProduct } from '../harness';
import { Exposure } from '../harness/exposure';
import {
  buildUdfJar,
  connectTo,
  define,
  openSqlSession,
  PATIENCE_MS,
  startForSql,
  uniqueName,
} from '../harness/warm-sql';

const [SHARED, OWN] = [0, 1].map(() => `it's-${randomBytes(8).toString('hex')}`);
const TELLTALES = [SHARED, OWN].map((secret) => secret.slice(-16));
const [sharedUser, ownUser] = ['shared', 'own'].map(uniqueName);
let product, lib, database, postgres: Client, url: string;

const catalog = (name: string, user: string, secret: string) => ({
  [`spark.sql.catalog.${name}`]: 'org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog',
  [`spark.sql.catalog.${name}.url`]: url,
  [`spark.sql.catalog.${name}.user`]: user,
  [`spark.sql.catalog.${name}.password`]: `{{ secrets.${secret} }}`,
});

beforeAll(async () => {
  database = await createTestDatabase();
  const { host, pathname } = new URL(database.url);
  url = `jdbc:postgresql://${host}${pathname}`;
  postgres = new Client({ connectionString: database.url });
  await postgres.connect();
  await postgres.query(`CREATE ROLE ${sharedUser} LOGIN PASSWORD ${postgres.escapeLiteral(SHARED)};
    CREATE ROLE ${ownUser} LOGIN PASSWORD ${postgres.escapeLiteral(OWN)};
    CREATE TABLE shops (id int); GRANT ALL ON shops TO ${sharedUser}, ${ownUser}`);

  product = await startProduct({
    services: { 'job-scheduler': 1, 'state-reconciler': 1, 'heartbeat-keeper': 1, 'data-quality': 1 },
    kit: false,
    start: false,
    settings: { FLINTWHEEL_SECRET_SHARED: SHARED, FLINTWHEEL_SECRET_OWN: OWN },
  });
  const jars = [
    join(testSettings().SPARK_HOME, 'jars', '*'),
    await mavenJar('org.postgresql:postgresql:42.7.7'),
  ];
  const contextConf = {
    'spark.driver.extraClassPath': jars.join(':'),
    ...catalog('shared', sharedUser, 'SHARED'),
  };
  await product.write({
    'clusters.yaml': JSON.stringify({ default: { url: testSettings().LIVY_URL, contextConf } }),
  });
  for (const service of product.services) {
    Object.assign(service.settings, {
      LIVY_URL: 'off',
      FLINTWHEEL_CLUSTERS: join(product.dir, 'clusters.yaml'),
    });
    await service.start();
  }
  for (const service of product.services) await service.ready();
  lib = connectTo(product);
});

afterAll(async () => {
  await lib.close();
  await postgres.query(`DROP OWNED BY ${sharedUser}, ${ownUser}; DROP ROLE ${sharedUser}, ${ownUser}`);
  await postgres.end();
  await database.drop();
});

const leaks = async () =>
  (
    await Promise.all(
      (await lib.readyContexts()).map(({ id }) => new Exposure(product, lib, id).leaksOf(TELLTALES)),
    )
  ).flat();

test("checks read through the cluster's catalog and through the job's own, each with its secret", async () => {
  const checks = ['shared', 'own'].map((name) => ({
    table: `${name}.public.shops`,
    rules: [{ rowCount: { min: 3, max: 3 } }],
  }));
  const load = {
    conf: catalog('own', ownUser, 'OWN'),
    sql: 'INSERT INTO own.public.shops VALUES (1), (2), (3)',
    checks,
  };
  await define(product, { name: 'checked', jobs: { load } });
  const run = await product.waitForRun((await product.run('checked')).id, undefined, PATIENCE_MS);
  expect([run.state, run.jobs[0].reason]).toEqual(['succeeded', null]);
  expect((await postgres.query('SELECT id FROM shops ORDER BY id')).rows).toEqual([
    { id: 1 },
    { id: 2 },
    { id: 3 },
  ]);
  expect(await leaks()).toEqual([]);
});

test('a keeper that starts again with the same secrets keeps its contexts', async () => {
  const session = await openSqlSession(product);
  await session.rows('SELECT 1');
  await product.service('heartbeat-keeper').stop();
  const stoppedAt = new Date();
  await startForSql(product.service('heartbeat-keeper'));
  await eventually('a visit', async () => (await lib.readyContexts())[0].seenAt > stoppedAt);
  expect(await lib.readyContexts()).toMatchObject([{ draining: false }]);
  await session.close();
});

test('a job that moves to another context takes its views along, and Postgres never holds their secret', async () => {
  const [first, second] = await Promise.all(
    ['1', '2'].map((it) => buildUdfJar(join(product.dir, it), 'Twin', it)),
  );
  const create = (jar: string) => `CREATE TEMPORARY FUNCTION f AS 'Twin' USING JAR '${jar}'`;
  const holder = await openSqlSession(product);
  await holder.rows(`${create(first)}; SELECT f(1)`);
  const sql = `CREATE TEMP VIEW shops USING jdbc OPTIONS (
      url '${url}', dbtable 'shops', user '${ownUser}', password {{ secrets.OWN }});
    ${create(second)};
    SELECT f(count(*)) AS version, count(*) AS n FROM shops`;
  await define(product, { name: 'moving', jobs: { read: { sql } } });
  const { id } = await product.run('moving');
  const seat = await eventually(
    'the move',
    () => lib.db.seat.findFirst({ where: { firstStep: 1 } }),
    PATIENCE_MS,
  );
  expect(JSON.stringify(seat.carried)).toContain('CREATE TEMP VIEW shops');
  expect(await leaks()).toEqual([]);
  const { jobs } = await product.waitForRun(id, 'succeeded', PATIENCE_MS);
  expect(jobs[0].output).toEqual({ version: '2', n: '3' });
  expect(await leaks()).toEqual([]);
  await holder.close();
});

test('a secret that the keeper lacks is named, and no context starts', async () => {
  const keeper = product.service('heartbeat-keeper');
  await keeper.stop();
  keeper.settings.FLINTWHEEL_SECRET_SHARED = '';
  await startForSql(keeper);
  const query = lib.spark.withSession({ cluster: 'default', queue: 'new' }, (session) =>
    session.query('SELECT 1'),
  );
  await expect(query).rejects.toThrow('Set FLINTWHEEL_SECRET_SHARED on heartbeat-keeper');
});
