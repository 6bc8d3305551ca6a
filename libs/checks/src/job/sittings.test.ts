import { checksSchema, type RanJob, runChecksOf } from '..';
import { planSittings } from './sittings';

const checksOf = (...tables: string[]) =>
  checksSchema.parse(tables.map((table) => ({ table, rules: [{ rowCount: { min: 1 } }] })));

const script = (sql: string, conf = {}): RanJob => ({ kind: 'sql', conf, statements: sql.split(/;\s*/) });
const batch = (conf, rest = {}): RanJob => ({
  kind: 'batch',
  conf,
  holdsSecret: (value) => value.includes('SECRET'),
  jars: [],
  ...rest,
});
const viewOf = (job: RanJob, table = 't') => planSittings(checksOf(table), job)[0].view;

describe('a script', () => {
  const on = (branch: string) => `SET spark.wap.branch=${branch}`;

  test.each([
    [`${on('b')}; INSERT INTO t VALUES (1)`, 'b'],
    ['set /* why */ `spark.wap.branch` = `b`; insert overwrite table db.`T` select 1', 'b'],
    [`SET hivevar:n=1; ${on('b${hivevar:n}')}; DELETE FROM t`, 'b1'],
    [`${on('b')}; UPDATE t SET a = 1; RESET spark.wap.branch; INSERT INTO log VALUES (1)`, 'b'],
    [`${on('b')}; WITH s AS (SELECT 1) INSERT INTO t TABLE s; RESET; ALTER TABLE t ADD COLUMN a int`, 'b'],
    [`${on('b')}; INSERT INTO IDENTIFIER('db.t') VALUES (1); RESET; INSERT INTO log VALUES (1)`, 'b'],
    [`${on('b')}; MERGE INTO under_a_view USING s ON true WHEN MATCHED THEN DELETE; RESET; SELECT 1`, 'b'],
    [`CREATE TABLE t AS SELECT 1; ${on('b')}; INSERT INTO t VALUES (1)`, 'b'],
    [`${on('b')}; SET spark.wap.branch; SELECT 1`, 'b'],
    [`INSERT INTO t VALUES (1); ${on('b')}; INSERT INTO other VALUES (1)`, undefined],
    [`${on('b')}; RESET; INSERT INTO t VALUES (1)`, undefined],
  ])('%s is checked on the branch %s', (sql, branch) => {
    const { conf, refusal } = viewOf(script(sql));
    expect([conf['spark.wap.branch'], refusal]).toEqual([branch, undefined]);
  });

  test.each([
    [
      `${on('a')}; INSERT INTO t VALUES (1); RESET; INSERT INTO t VALUES (2)`,
      /on the branch a and then elsewhere/,
    ],
    [`${on('${env:BRANCH}')}; INSERT INTO t VALUES (1)`, /reads \$\{env:BRANCH\}/],
    ['USE ${spark.app.name}; INSERT INTO t VALUES (1)', /reads \$\{spark.app.name\}/],
  ])('%s cannot be followed', (sql, reason) => {
    expect(viewOf(script(sql)).refusal).toMatch(reason);
  });

  test('fills in a variable whose value holds another', () => {
    const job = script(`${on('${a}')}; INSERT INTO t VALUES (1)`, { a: 'x${b}', b: 'y' });
    expect(viewOf(job).conf['spark.wap.branch']).toBe('xy');
  });

  test('gives the zone that was set last', () => {
    const [zone, setting] = ["SET TIME ZONE 'Asia/Tokyo'", 'SET spark.sql.session.timeZone=UTC'];
    expect(viewOf(script(`USE a; ${setting}; ${zone}`)).statements).toEqual(['USE a', zone]);
    expect(viewOf(script(`USE a; ${zone}; ${setting}`)).statements).toEqual(['USE a']);
  });

  test('shares one session among the tables that it wrote alike', () => {
    const job = script(
      'INSERT INTO a TABLE x; SET n=1; SET n=2; INSERT INTO b TABLE x; INSERT INTO c TABLE x',
    );
    expect(planSittings(checksOf('b', 'a', 'c'), job).map(({ checks }) => checks)).toEqual([[0, 2], [1]]);
  });
});

describe('a batch job', () => {
  test('gives the settings of its data, and none of its application or of what SQL means', () => {
    const taken = { 'spark.sql.defaultCatalog': 'lake', 'spark.databricks.delta.x': '1' };
    const left = ['spark.sql.ansi.enabled', 'spark.sql.extensions', 'spark.scheduler.pool', 'fs.defaultFS'];
    const { conf } = viewOf(
      batch({
        ...taken,
        ...Object.fromEntries(left.map((key) => [key, 'x'])),
        'spark.sql.files.ignoreCorruptFiles': 'true',
        'spark.hadoop.fs.s3a.path.style.access': 'true',
      }),
    );
    expect(conf).toMatchObject({
      ...taken,
      'spark.sql.files.ignoreCorruptFiles': 'false',
      'fs.s3a.path.style.access': 'true',
      'fs.s3a.impl.disable.cache': 'true',
    });
    expect(Object.keys(conf).filter((key) => left.includes(key))).toEqual([]);
  });

  test('gives no secret, and no half of a login', () => {
    const view = viewOf(
      batch({
        'spark.export.url': 'SECRET',
        'spark.hadoop.fs.s3a.access.key': 'half',
        'spark.hadoop.fs.s3a.secret.key': 'SECRET',
        'spark.hadoop.javax.jdo.option.ConnectionURL': 'SECRET',
        'spark.sql.catalog.users.uri': 'db?password=SECRET',
      }),
    );
    expect(JSON.stringify(view)).not.toMatch(/SECRET|half/);
    expect(view).toMatchObject({
      hints: [expect.stringContaining('fs.s3a.secret.key')],
      closedCatalogs: { users: expect.stringContaining('uri holds a secret') },
    });
    expect(view.refusal).toBeUndefined();
    expect(viewOf(batch({ 'spark.wap.branch': 'SECRET' })).refusal).toMatch(
      /spark.wap.branch holds a secret/,
    );
  });

  describe('gives its jars', () => {
    const jar = (name: string) => ({ name, uri: name });
    const job = batch(
      { 'spark.sql.catalog.lake': 'Lake', 'spark.jars.packages': 'g:a:1' },
      { jars: [jar('/lib.jar')], applicationJar: jar('s3a://b/app.jar') },
    );
    const libraries = ["ADD JAR 'hdfs://nn/lib.jar'", "ADD JAR 'ivy://g:a:1'"];

    /** The jars of each session, where the table cannot be read without `needed`. */
    async function jarsAdded(table: string, needed = '') {
      const sessions: string[][] = [];
      const withSession = (_, use) => {
        const added: string[] = [];
        sessions.push(added);
        return use(async (sql: string) => {
          if (sql.startsWith('SET')) return { rows: [['fs.defaultFS', 'hdfs://nn/']] };
          if (sql.startsWith('ADD')) added.push(sql);
          else if (!added.join().includes(needed))
            return { error: 'java.lang.ClassNotFoundException: SerDe' };
          return { rows: [['1', 'int'].slice(0, sql.startsWith('SELECT') ? 1 : 2)] };
        });
      };
      const { outcome } = await runChecksOf(job, checksOf(table), {
        withSession,
        values: {},
        now: new Date(0),
      });
      return { outcome, sessions };
    }

    test.each([
      ['to no check that needs none', 't', '', 'pass', [[]]],
      ['at once for its catalog', 'lake.t', 'lib.jar', 'pass', [libraries]],
      [
        'when Spark misses a class',
        't',
        'app.jar',
        'pass',
        [[], libraries, [...libraries, "ADD JAR 's3a://b/app.jar'"]],
      ],
      ['and then gives up', 'lake.t', 'other.jar', 'error', [libraries, expect.anything()]],
    ])('%s', async (_, table, needed, outcome, sessions) => {
      expect(await jarsAdded(table, needed)).toEqual({ outcome, sessions });
    });
  });
});
