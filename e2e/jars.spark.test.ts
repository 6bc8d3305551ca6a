// On executors that are processes of their own, since a local one never fetches a jar a second time.
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { getSession } from '@flintwheel/api';
import { contextName } from '@flintwheel/spark-sessions';
import { startLivy, testSettings } from '@flintwheel/testing';
import { eventually, runCli, startProduct } from './harness';
import {
  buildUdfJar,
  connectTo,
  copiesIn,
  define,
  PATIENCE_MS,
  openSqlSession,
  startForSql,
  uniqueName,
} from './harness/warm-sql';
import { DATA_SOURCES, describeServices, jarOf } from './jars/services';

let livy, product, lib, store;
const built = {};

async function buildJar(key, name, version) {
  const file = await buildUdfJar(join(livy.dir, 'jars', key), name, version);
  built[key] = {
    file,
    hash: createHash('sha256')
      .update(await readFile(file))
      .digest('hex'),
  };
}

/** A user's own file, which the test may delete. Every one has the same name. */
async function usersJar(key) {
  const folder = join(product.dir, uniqueName('my jars'));
  await mkdir(folder);
  await copyFile(built[key].file, join(folder, 'udf.jar'));
  return join(folder, 'udf.jar');
}

beforeAll(async () => {
  livy = await startLivy({
    master: 'local-cluster[1,1,1024]',
    metastoreUri: testSettings().HIVE_METASTORE_URI,
  });
  store = join(livy.dir, 'store');
  product = await startProduct({
    services: { 'job-scheduler': 1, 'heartbeat-keeper': 1 },
    kit: false,
    start: false,
    settings: {
      LIVY_URL: livy.url,
      // A Hadoop path that is not `file:`, so executors fetch from it themselves, as from HDFS.
      FLINTWHEEL_JAR_STORE: 'viewfs://lake/jars',
      FLINTWHEEL_JAR_GRACE: '1s',
      FLINTWHEEL_CONTEXT_CONF: JSON.stringify({
        'spark.hadoop.fs.viewfs.mounttable.lake.link./jars': `file://${store}`,
        'spark.executor.extraJavaOptions': '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC',
      }),
    },
  });
  await startForSql(...product.services);
  lib = connectTo(product);
  await Promise.all([
    mkdir(store),
    buildJar('v1', 'Version', 'v1'),
    buildJar('v2', 'Version', 'v2'),
    buildJar('other', 'Other', 'other'),
  ]);
});
afterAll(async () => {
  await lib.close();
  await livy.dispose();
});

const CREATE = "CREATE TEMPORARY FUNCTION f AS 'Version' USING JAR :jar";
/** The first is folded on the driver, and the second runs on an executor. */
const CALL = 'SELECT f(1L), f(id) FROM range(1)';
const ON_AN_EXECUTOR = 'SELECT int(sum(id)) FROM range(3)';

const listed = async (session?) =>
  (session ? await session.rows('LIST JARS') : (await lib.query('LIST JARS')).rows).flat().join();
const isStored = (key) => existsSync(join(copiesIn(store), `${built[key].hash}.jar`));

/** The worker starts another, which fetches every jar of the context. */
async function replaceExecutor() {
  const [context] = await lib.readyContexts();
  const executors = async () =>
    (await lib.python(context, 'sc._jsc.sc().getExecutorIds().mkString(",")')).split(',').filter(Boolean);
  const before = await executors();
  for (const id of before) await lib.python(context, `sc._jsc.sc().killAndReplaceExecutor("${id}")`);
  const areAllNew = (ids) => ids.length > 0 && !ids.some((id) => before.includes(id));
  await eventually('a new executor', async () => areAllNew(await executors()), PATIENCE_MS);
}

test('a bad jar gets a clear error and leaves nothing behind', async () => {
  const session = await openSqlSession(product);
  const whole = await readFile(built.other.file);
  const flipped = Buffer.from(whole);
  flipped[whole.indexOf('Other.class') + 40] ^= 0xff;
  await product.write({ 'text.jar': 'no jar', 'half.jar': whole.subarray(0, 400), 'flipped.jar': flipped });
  const errorOf = async (name) =>
    (await session.run(CREATE, { params: { jar: join(product.dir, name) } })).error;

  expect(await errorOf('none.jar')).toContain('none.jar does not exist');
  expect(await errorOf('.')).toContain('is a folder');
  for (const name of ['text.jar', 'half.jar', 'flipped.jar'])
    expect(await errorOf(name)).toContain(`${name} is corrupt`);
  expect((await session.run("ADD JAR 'nofs://x/y.jar'")).error).toContain('nofs://x/y.jar cannot be read');
  expect(await readdir(store)).toEqual([]);

  const wrongClass = await session.run(CREATE, { params: { jar: await usersJar('other') } });
  expect(wrongClass.error).toContain('Version');
  expect(await listed(session)).not.toContain(built.other.hash);
  await session.close();
});

test('a jar stays while any session holds it, and its copy goes after the last', async () => {
  const [a, b] = await Promise.all([openSqlSession(product), openSqlSession(product)]);
  const { hash } = built.v1;
  const jar = await usersJar('v1');
  await a.rows(CREATE, { params: { jar } });
  await b.rows('ADD JAR :jar', { params: { jar: await usersJar('v1') } });
  expect(await a.api.call(getSession, { params: { handle: a.handle } })).toMatchObject({
    jars: [{ hash, source: jar }],
  });

  await b.close();
  expect(await listed(a)).toContain(`${hash}.jar`);
  expect(isStored('v1')).toBe(true);
  await a.rows('DROP TEMPORARY FUNCTION f');
  expect(await listed(a)).not.toContain(hash);
  await eventually('the copies to go', async () => (await readdir(copiesIn(store))).length === 0);

  await a.rows(CREATE, { params: { jar } });
  const replaced = await a.run(CREATE.replace('CREATE', 'CREATE OR REPLACE'), {
    params: { jar: `${jar}.typo` },
  });
  expect(replaced.error).toContain('does not exist');
  expect(await a.rows(CALL)).toEqual([['v1', 'v1']]);
  await a.close();
  expect(await listed()).not.toContain(hash);
});

describeServices(() => ({ product, store, lib }));

test('two sessions run two versions of one class, each its own', async () => {
  const [a, b] = await Promise.all([openSqlSession(product), openSqlSession(product)]);
  const [database, other] = [uniqueName('moved'), await usersJar('other')];
  await a.rows(CREATE, { params: { jar: await usersJar('v1') } });
  await b.rows(
    `CREATE TEMPORARY FUNCTION g AS 'Other' USING JAR :other; SET x=1; CREATE DATABASE ${database}; USE ${database};
     CREATE TEMP VIEW v AS SELECT g(id) AS g, \${x} AS early FROM range(1); SET x=7`,
    { params: { other } },
  );
  await rm(other);
  await b.rows(CREATE, { params: { jar: await usersJar('v2') } });

  expect(await Promise.all([a.rows(CALL), b.rows(CALL)])).toEqual([[['v1', 'v1']], [['v2', 'v2']]]);
  expect(await lib.readyContexts()).toHaveLength(2);
  expect(await b.rows('SELECT g, early, ${x}, current_database() FROM v')).toEqual([
    ['other', 1, 7, database],
  ]);
  const both = await a.run('ADD JAR :jar', { params: { jar: await usersJar('v2') } });
  expect(both.error).toContain('another version of the class Version');
  await a.rows(CREATE.replace('CREATE', 'CREATE OR REPLACE'), { params: { jar: await usersJar('v2') } });
  expect(await a.rows(CALL)).toEqual([['v2', 'v2']]);
  await Promise.all([a.close(), b.close()]);
});

test('two releases of a jar that differ only in a file each read their own', async () => {
  const code = `public class Rate extends org.apache.hadoop.hive.ql.exec.UDF {
    public String evaluate(Long id) throws Exception {
      return new String(Rate.class.getResourceAsStream("rate.txt").readAllBytes());
    }
  }`;
  for (const rate of ['19%', '21%']) {
    const session = await openSqlSession(product);
    const jar = await jarOf(product, { 'Rate.java': code, 'rate.txt': rate });
    await session.rows(CREATE.replace('Version', 'Rate'), { params: { jar } });
    expect(await session.rows(CALL)).toEqual([[rate, rate]]);
    await session.close();
  }
});

test('a SQL job and the prompt get the version that they name, and run nothing twice', async () => {
  const [table, jar] = [uniqueName('moved'), await usersJar('v2')];
  const sql = `CREATE TABLE ${table} USING parquet AS SELECT 1L AS id; ${CREATE}; SELECT f(id) AS version FROM ${table}`;
  await define(product, { name: 'udf', vars: { jar }, jobs: { call: { sql } } });
  const run = await product.waitForRun((await product.run('udf')).id, 'succeeded', PATIENCE_MS);
  expect(run.jobs[0].output).toEqual({ version: 'v2' });

  const prompt = await runCli(['sql', '--json', '-p', `jar=${jar}`], {
    env: product.settings,
    stdin: `${CREATE}; ${CALL}`,
  });
  expect(prompt.json()).toMatchObject({ items: [{}, { rows: [['v2', 'v2']] }] });
  await eventually('the copy to go', () => !isStored('v2'));
});

test("a stored function's jar is copied too, also when only a view calls it", async () => {
  const [name, view, jar] = [uniqueName('stored'), uniqueName('view'), await usersJar('other')];
  const [a, b] = await Promise.all([openSqlSession(product), openSqlSession(product)]);
  await a.rows(
    `CREATE FUNCTION ${name} AS 'Other' USING JAR :jar; CREATE VIEW ${view} AS SELECT ${name}(id) AS v FROM range(1)`,
    {
      params: { jar: `file://${encodeURI(jar)}` },
    },
  );
  expect(await listed(a)).toContain(built.other.hash);
  await a.close();
  expect(await listed(b)).not.toContain(built.other.hash);
  const recorded = () => lib.db.jarCopy.count({ where: { hash: built.other.hash } });
  await eventually('the copy to go', async () => (await recorded()) === 0);

  // A name that is computed hides the view until Spark has added the jar itself.
  expect(await b.rows(`SELECT * FROM IDENTIFIER(lower('${view}'))`)).toEqual([['other']]);
  expect(await listed(b)).toContain(built.other.hash);
  expect(await listed(b)).not.toContain('udf.jar');
  await eventually('the record that gets the new copy deleted in the end', recorded);
  await b.close();
});

test('a stored view gets the version of its function that the metastore names', async () => {
  const [name, view] = [uniqueName('stored'), uniqueName('view')];
  const [author, reader] = await Promise.all([openSqlSession(product), openSqlSession(product)]);
  await author.rows(
    `CREATE FUNCTION ${name} AS 'Version' USING JAR :jar;
     CREATE VIEW ${view}_inner AS SELECT ${name}(id) AS v FROM range(1);
     CREATE VIEW ${view} AS SELECT (SELECT max(v) FROM ${view}_inner) AS v`,
    { params: { jar: `file://${encodeURI(await usersJar('v2'))}` } },
  );
  // The reader begins on the context that has loaded v1.
  expect(await reader.rows(`SELECT * FROM ${view}`)).toEqual([['v2']]);
  await Promise.all([author.close(), reader.close()]);
});

test('deleting a jar harms nobody, where an unmanaged one breaks every session', async () => {
  const [owner, bystander] = await Promise.all([openSqlSession(product), openSqlSession(product)]);
  const managed = await usersJar('v1');
  await owner.rows(`${CREATE}; ${CALL}`, { params: { jar: managed } });
  await rm(managed);
  await rm(join(copiesIn(store), `${built.v1.hash}.jar`));
  await replaceExecutor();
  expect(await bystander.rows(ON_AN_EXECUTOR)).toEqual([[3]]);
  expect(await owner.rows(CALL)).toEqual([['v1', 'v1']]);
  await Promise.all([owner.close(), bystander.close()]);

  // The control: the same steps on the same context, in sessions that Flintwheel knows nothing of.
  const [context] = await lib.readyContexts();
  const [client, name] = [lib.spark.clusters.livy('default'), contextName(context.id)];
  const raw = async (sql) => {
    const code = `spark.newSession().sql(${JSON.stringify(sql)}).collect()`;
    const { statement } = await client.postStatement(name, { code });
    return eventually(sql, async () => (await client.getStatement(name, statement.id)).output, PATIENCE_MS);
  };
  // Spark never frees a file name, and the stored view has used udf.jar.
  const unmanaged = join(product.dir, 'unmanaged.jar');
  await copyFile(built.v1.file, unmanaged);
  expect(await raw(CREATE.replace(':jar', `'${unmanaged}'`))).toMatchObject({ status: 'ok' });
  expect(await raw(ON_AN_EXECUTOR)).toMatchObject({ status: 'ok' });
  await rm(unmanaged);
  // Now and then Spark gets through on one new executor, so the control gets three.
  let output;
  for (let tries = 0; tries < 3 && output?.status !== 'error'; tries++) {
    await replaceExecutor();
    output = await raw(ON_AN_EXECUTOR);
  }
  expect(output).toMatchObject({
    evalue: expect.stringContaining("Stream '/jars/unmanaged.jar' was not found"),
  });
});

const faultOf = ({ id }) =>
  eventually(
    'the draining',
    () => lib.db.context.findFirst({ where: { id, draining: true, reason: { startsWith: 'It is broken' } } }),
    PATIENCE_MS,
  ).then(({ reason }) => reason);

test('a context whose executors fail every task is replaced, and its sessions move', async () => {
  // The test before has broken it.
  const [context] = await lib.readyContexts();
  const session = await openSqlSession(product);
  await session.rows('SET x=kept');
  expect((await session.run(ON_AN_EXECUTOR)).error).toContain('unmanaged.jar');
  expect(await faultOf(context)).toContain('unmanaged.jar');
  expect(await session.rows("SELECT '${x}', int(sum(id)) FROM range(3)")).toEqual([['kept', 3]]);
  await session.close();
  await eventually('its end', async () => (await lib.readyContexts()).length === 1);
});

test('a context that can find no data source is replaced before a statement fails', async () => {
  const [context] = await lib.readyContexts();
  const [old, fresh] = await Promise.all([openSqlSession(product), openSqlSession(product)]);
  await old.rows('CREATE TEMPORARY VIEW kept AS SELECT 1 AS n');
  const jar = await jarOf(product, { [DATA_SOURCES]: 'com.example.Missing' });
  const url = `sc._jvm.java.net.URL("file:${jar}")`;
  await lib.python(context, `_flintwheel.jvm.class_loader.addURL(${url})`);

  const read = `parquet.\`${join(product.dir, 'seven')}\``;
  expect(await fresh.rows(`SELECT * FROM ${read}`)).toEqual([[7]]);
  expect(await old.rows(`SELECT * FROM kept, ${read}`)).toEqual([[1, 7]]);
  expect(await faultOf(context)).toContain('com.example.Missing');
  await Promise.all([old.close(), fresh.close()]);
});
