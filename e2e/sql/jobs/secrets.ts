// Secrets of contexts and of SQL jobs, on the context of lake-context.ts. The cases run in order.
import { getRun } from '@flintwheel/api';
import { eventually } from '../../harness';
import { Exposure } from '../../harness/exposure';
import { openSqlSession, PATIENCE_MS, startForSql } from '../../harness/warm-sql';
import { erp, inPostgres, QUEUE, restartKeeper, SECRETS, WRITTEN_PASSWORD } from './lake-context';
import { ended, lib, pipeline, product } from './rig';

const TELLTALES = [...Object.values(SECRETS), WRITTEN_PASSWORD].map((secret) => secret.slice(-16));
let session, exposure: Exposure, contextId: string;
const context = () => lib.db.context.findUniqueOrThrow({ where: { id: contextId } });

beforeAll(async () => {
  const [scheduler, other] = [0, 1].map((replica) => product.service('job-scheduler', replica));
  await Promise.all([scheduler.stop(), other.stop()]);
  Object.assign(scheduler.settings, {
    FLINTWHEEL_SECRET_ERP: SECRETS.ERP,
    FLINTWHEEL_SECRET_LOGIN: SECRETS.LOGIN,
  });
  session = await openSqlSession(product, { queue: QUEUE });
  await Promise.all([startForSql(scheduler), session.rows('SELECT 1')]);
  ({ contextId } = await lib.db.seat.findFirstOrThrow({ where: { handle: session.handle } }));
  exposure = new Exposure(product, lib, contextId);
  await exposure.look();
});
afterAll(() => session.close());

async function run(jobs: Record<string, object>, state: string) {
  const inPool = Object.entries(jobs).map(([name, job]) => [name, { ...job, queue: QUEUE }]);
  const id = await (await pipeline({ jobs: Object.fromEntries(inPool) }))();
  await eventually(
    'the run to end',
    async () => (await exposure.look(), await product.api.call(getRun, { params: { id } })).endedAt,
    PATIENCE_MS,
  );
  return ended(id, state);
}

test("a job copies from a database into the cluster's catalog, each behind a password", async () => {
  await inPostgres(
    () => `CREATE TABLE shops AS SELECT generate_series(1, 3) AS id; GRANT ALL ON shops TO ${erp.user}`,
  );
  const { copy } = await run(
    {
      copy: {
        sql: `CREATE TEMP VIEW shops USING jdbc OPTIONS (
            url '${erp.url}', dbtable 'shops', user '${erp.user}', password '{{ secrets.ERP }}');
          CREATE TABLE vault.db.shops USING iceberg AS SELECT * FROM shops;
          SELECT {{ secrets.ERP }}, 'is {{ secrets.ERP }}' AS shown`,
      },
    },
    'succeeded',
  );
  expect(copy.output).toEqual({ '***': '***', shown: 'is ***' });
  expect(await session.rows('SELECT id FROM vault.db.shops ORDER BY id')).toEqual([[1], [2], [3]]);
  expect(await inPostgres(() => 'SELECT table_name FROM iceberg_tables')).toEqual([{ table_name: 'shops' }]);
});

test('errors and SET give no secret away, and no variable turns one into SQL', async () => {
  const conf = { 'spark.shop.login': 'as {{ secrets.LOGIN }}' };
  const { task, long, syntax, shown, variable } = await run(
    {
      task: { sql: "SELECT raise_error(concat('bad ', {{ secrets.LOGIN }}, id)) FROM range(0, 1, 1, 1)" },
      // Wherever the error is cut, it is cut within a secret.
      long: { sql: 'SELECT raise_error(repeat({{ secrets.ERP }}, 500))' },
      syntax: { sql: 'SELECT 1 AS a {{ secrets.ERP }}' },
      shown: { conf, sql: 'SET spark.shop.login' },
      variable: { conf, sql: "SELECT '${spark.shop.login}'" },
    },
    'failed',
  );
  expect(task.reason).toContain('bad ***0');
  expect(long.attempts[0].error).toMatch(/\*{1500}/);
  expect(syntax.reason).toMatch(/PARSE_SYNTAX_ERROR.*\*\*\*/);
  expect(shown.output).toEqual({ key: 'spark.shop.login', value: '***' });
  expect(variable.reason).toContain('${spark.shop.login}, which holds a secret');
});

test("another session has the cluster's settings over the common ones, and no secret to read", async () => {
  const settings = Object.fromEntries(await session.rows('SET'));
  expect(settings).toMatchObject({
    'spark.sql.shuffle.partitions': '1',
    'spark.databricks.delta.snapshotPartitions': '1',
    'spark.sql.catalog.vault.jdbc.password': '***',
    'spark.hadoop.fs.s3a.secret.key': '***',
  });
  expect(Object.keys(settings)).not.toContain('spark.shop.login');
  await expect(session.rows("SELECT hex('${spark.hadoop.fs.s3a.secret.key}')")).rejects.toThrow(
    'holds a secret',
  );
  const inHadoop = 'len(sc._jsc.hadoopConfiguration().get("fs.s3a.secret.key"))';
  expect(await lib.python(await context(), inHadoop)).toBe(WRITTEN_PASSWORD.length);
});

test("no secret stands in Livy's replies or log, in a command line or in a backup", async () => {
  expect(await exposure.leaksOf(TELLTALES)).toEqual([]);
  // Each place was really looked at.
  const { replies, log, commands, backup } = await exposure.everywhere();
  expect(replies).toMatch(/"op":"run","seat":"[\w-]+","step":\d,"sealed"/);
  const driversLog = '\n"java.lang.RuntimeException: bad ***0"\n';
  expect(replies).toContain(driversLog);
  expect(log).toContain('Starting server');
  expect(backup).toContain('bad ***0');
  expect(commands).toContain('SparkSubmit');
  // The local Livy does not yet show a session's conf, but the driver has kept what it started with.
  const started = 'sc._jvm.java.lang.System.getProperties().toString()';
  const properties = await lib.python(await context(), started);
  expect(properties).toContain('spark.sql.catalog.vault.uri');
  expect(TELLTALES.filter((telltale) => properties.includes(telltale))).toEqual([]);
});

test('a context drains when a secret or a setting changes, and its sessions go on', async () => {
  const drained = () => eventually('the drain', async () => (await context()).draining && context());
  expect((await context()).draining).toBe(false);
  await restartKeeper({}, { FLINTWHEEL_SECRET_VAULT: 'rotated' });
  expect(await drained()).toMatchObject({ state: 'ready', reason: 'Its settings have changed.' });

  await product.service('heartbeat-keeper').stop();
  await lib.db.context.update({ where: { id: contextId }, data: { draining: false, reason: null } });
  await restartKeeper({ 'spark.sql.catalog.lake.cache-enabled': 'false' });
  expect(await drained()).toMatchObject({ state: 'ready', reason: 'Its settings have changed.' });
  expect(await session.rows('SELECT count(*) FROM vault.db.shops')).toEqual([['3']]);
});
