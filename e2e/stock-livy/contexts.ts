import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { mavenJar, startLivy } from '@flintwheel/testing';
import { eventually, startProduct } from '../harness';
import { define, ICEBERG, openSqlSession, PATIENCE_MS, startForSql, uniqueName } from '../harness/warm-sql';
import { livy, product } from './rig';

const contexts = async () => (await product.cli('contexts', '--json')).json().items;

/** A keeper of its own, whose contexts have these settings. */
async function keeperOn({ url }, conf: Record<string, string>) {
  const own = await startProduct({
    services: { 'heartbeat-keeper': 1 },
    kit: false,
    start: false,
    settings: { LIVY_URL: url, FLINTWHEEL_CONTEXT_CONF: JSON.stringify(conf) },
  });
  await startForSql(...own.services);
  return own;
}

it('keeps a table in the metastore after its context has been drained', async () => {
  const table = uniqueName('kpi');
  const sql = `CREATE TABLE ${table} USING parquet AS SELECT 7 AS n`;
  await define(product, { name: 'kpi', jobs: { make: { sql } } });
  await product.waitForRun((await product.run('kpi')).id, 'succeeded', PATIENCE_MS);

  const [{ id }] = await contexts();
  expect(await product.cli('contexts', 'drain', id)).toMatchObject({ code: 0 });
  await eventually('its end', async () => (await contexts())[0].state === 'ended');
  const session = await openSqlSession(product);
  expect(await session.rows(`SELECT * FROM ${table}`)).toEqual([[7]]);
  await session.close();
  expect((await product.cli('contexts')).stdout).toMatch(new RegExp(`${id} +ended .*drained by hand`));
});

it('runs no SQL for a proxyUser that Livy would ignore', async () => {
  const path = join(product.dir, 'as-ada');
  const session = await openSqlSession(product, { proxyUser: 'ada' });
  const { error } = await session.run(`INSERT OVERWRITE DIRECTORY '${path}' USING parquet SELECT 1`);
  expect(error).toContain('livy.impersonation.enabled');
  expect(existsSync(path)).toBe(false);
  await session.close();
});

describe('on a cluster without a metastore', () => {
  let bare, own, lake;

  beforeAll(async () => {
    // One second stands for Livy's 90, which a busy queue outlasts.
    bare = await startLivy({ stock: true, conf: { 'livy.rsc.server.connect.timeout': '1s' } });
    lake = join(bare.dir, 'lake');
    own = await keeperOn(bare, {
      'spark.driver.extraClassPath': [join(bare.sparkHome, 'jars', '*'), await mavenJar(ICEBERG)].join(
        delimiter,
      ),
      'spark.sql.catalog.lake': 'org.apache.iceberg.spark.SparkCatalog',
      'spark.sql.catalog.lake.type': 'hadoop',
      'spark.sql.catalog.lake.warehouse': lake,
    });
  });
  afterAll(() => bare.dispose());

  const refusal = expect.stringMatching(/would vanish.*hive\.metastore\.uris.*enable-hive-context/);

  it('starts a context that takes longer than Livy would wait', async () => {
    const session = await openSqlSession(own);
    expect(await session.rows('SELECT 1')).toEqual([[1]]);
    await session.close();
  });

  it('refuses to create what would vanish with the context', async () => {
    const session = await openSqlSession(own);
    for (const sql of [
      'CREATE TABLE kpi AS SELECT 1 AS n',
      'CREATE TABLE spark_catalog.default.kpi (n int) USING parquet',
      "CREATE TABLE IDENTIFIER('k' || 'pi') USING parquet AS SELECT 1 AS n",
      'CREATE TABLE kpi LIKE other',
      'CREATE VIEW kpi AS SELECT 1 AS n',
      "CREATE FUNCTION kpi AS 'org.apache.hadoop.hive.ql.udf.UDFPI'",
      'CREATE DATABASE sales',
    ])
      expect([sql, (await session.run(sql)).error]).toEqual([sql, refusal]);
    expect(existsSync(join(bare.dir, 'warehouse', 'kpi'))).toBe(false);
    await session.close();
  });

  it("works on paths, and on Iceberg's catalogs", async () => {
    const [session, fronted] = await Promise.all([openSqlSession(own), openSqlSession(own)]);
    const path = join(product.dir, 'files');
    expect(
      await session.rows(
        `INSERT OVERWRITE DIRECTORY '${path}' USING parquet SELECT 1 AS n;
       CREATE TEMPORARY VIEW files AS SELECT * FROM parquet.\`${path}\`;
       CREATE NAMESPACE lake.sales; CREATE TABLE lake.sales.a AS SELECT * FROM files;
       USE lake.sales; CREATE TABLE b AS SELECT n + 1 AS n FROM a;
       INSERT INTO IDENTIFIER('lake.sales.b') SELECT 3; SELECT * FROM b ORDER BY n`,
      ),
    ).toEqual([[2], [3]]);

    // Iceberg's catalog in front of Spark's keeps Iceberg's tables, and passes the others on.
    await fronted.rows(
      `SET spark.sql.catalog.spark_catalog.type=hadoop;
     SET spark.sql.catalog.spark_catalog.warehouse=${lake};
     SET spark.sql.catalog.spark_catalog=org.apache.iceberg.spark.SparkSessionCatalog;
     CREATE TABLE c USING iceberg AS SELECT 3 AS n`,
    );
    expect((await fronted.run('CREATE TABLE d USING parquet AS SELECT 4 AS n')).error).toEqual(refusal);
    expect(await session.rows('SELECT * FROM lake.default.c')).toEqual([[3]]);
    await Promise.all([session.close(), fronted.close()]);
  });
});

it('names the setting when Livy cannot start Python', async () => {
  const own = await keeperOn(livy, { 'spark.pyspark.python': join(product.dir, 'python') });
  const session = await openSqlSession(own);
  expect((await session.run('SELECT 1')).error).toMatch(/did not start.*Set spark\.pyspark\.python/);
  await session.close();
});
