// Outputs and Spark's own variables, as values of later statements.
import { eventually } from '../../harness';
import { openSqlSession, uniqueName } from '../../harness/warm-sql';
import { ended, lib, pipeline, product, rowsOf, start } from './rig';

const output = (column: string) => `{{ jobs.stats.output.${column} }}`;

test('an output keeps its type, and the API gives it as text', async () => {
  const cells = {
    mean: ['avg(qty)', '1.5'],
    price: ['1.50', '1.50'],
    tiny: ['1e-7', '1e-7'],
    single: ['0.1F', '0.1'],
    nan: ["double('NaN')", 'NaN'],
    n: ['count(*)', '2'],
    no: ['false', 'false'],
    day: ["DATE '2026-12-30'", '2026-12-30'],
    at: ["TIMESTAMP '2026-12-30 14:00:00.000001Z'", '2026-12-30T15:00:00.000001+01:00'],
    wall: ["TIMESTAMP_NTZ '2026-12-30 14:00:00'", '2026-12-30T14:00:00'],
    span: ["INTERVAL '1 02' DAY TO HOUR", "INTERVAL '1 02' DAY TO HOUR"],
    bytes: ["X'00ff'", 'AP8='],
    code: ["'123'", '123'],
  };
  const each = (write) => Object.entries(cells).map(([name, [sql, text]]) => write(name, sql, text));
  const from = 'FROM VALUES (1), (2) AS t(qty)';
  const { stats, same, used } = await ended(
    await start({
      stats: {
        conf: { 'spark.sql.session.timeZone': 'Europe/Berlin' },
        sql: `SELECT ${each((name, sql) => `${sql} AS ${name}`)} ${from}`,
      },
      same: {
        needs: 'stats',
        sql: `SELECT ${each(
          (name, sql) => `typeof(${output(name)}) = typeof(${sql}) AND ${output(name)} = ${sql} AS ${name}`,
        )} ${from}`,
      },
      used: {
        needs: 'stats',
        sql: `SELECT count_if(qty >= ${output('mean')}) AS above, count_if('0123' = ${output('code')}) AS codes,
          ${output('n')} * 2000000000 AS large, ${output('day')} + INTERVAL ${output('n')} DAYS AS later
          ${from} LIMIT ${output('n')}`,
      },
    }),
    'succeeded',
  );
  expect(used.output).toEqual({ above: '1', codes: '0', large: '4000000000', later: '2027-01-01' });
  expect(same.output).toEqual(Object.fromEntries(each((name) => [name, 'true'])));
  expect(stats.output).toEqual(Object.fromEntries(each((name, _sql, text) => [name, text])));
});

test('an output that was stored as bare text is shown and read, and never cut to a whole number', async () => {
  const table = uniqueName('gate');
  const id = await start({
    stats: { sql: 'SELECT 1' },
    gate: { needs: 'stats', retries: 100, retryDelay: '1s', retryBackoff: 1, sql: `SELECT * FROM ${table}` },
    read: { needs: 'gate', sql: `SELECT ${output('n')} + 1 AS n, ${output('who')} AS who` },
    compare: { needs: 'gate', sql: `SELECT count_if(id >= ${output('mean')}) FROM range(3)` },
  });
  const stored = { n: '41', who: 'me', mean: '1.5', nothing: null };
  const where = { runId: id, name: 'stats', state: 'succeeded' };
  await eventually('the first job', async () => {
    return (await lib.db.job.updateMany({ where, data: { output: stored } })).count;
  });
  await lib.query(`CREATE VIEW ${table} AS SELECT 1`);
  const { stats, read, compare } = await ended(id, 'failed');
  expect([stats.output, read.output]).toEqual([stored, { n: '42', who: 'me' }]);
  expect(compare.reason).toContain("'1.5' is compared with a whole number");
});

describe("Spark's ${variable}", () => {
  test('fails a job before its first write unless SET or conf has given it', async () => {
    const table = uniqueName('kept');
    await lib.query(`CREATE TABLE ${table} USING parquet AS SELECT '2026-12-30' AS dt`);
    const overwrite = (variable) =>
      `INSERT OVERWRITE ${table} SELECT 'new' WHERE '2026-12-30' = '${variable}'`;
    const run = await pipeline({
      params: { dt: { type: 'date' } },
      // Through a var, the SQL is out of validation's sight.
      vars: { script: `INSERT INTO ${table} VALUES ('early');\n${overwrite('${dt}')}` },
      jobs: {
        unset: { sql: '{{ script }}' },
        environment: { sql: overwrite('${env:FLINTWHEEL_NO_SUCH_NAME}') },
        given: {
          conf: { a: '{{ dt }}' },
          sql: "SET hivevar:b = 7; SELECT '${a}' AS a, ${hivevar:b} AS b, '$\\{c}' AS c -- ${dt}",
        },
      },
    });
    const { unset, environment, given } = await ended(await run({ dt: '2026-12-30' }), 'failed');
    expect(await rowsOf(`SELECT * FROM ${table}`)).toEqual([['2026-12-30']]);
    expect(unset.reason).toMatch(/Line 2 .*\$\{dt\}.*write :dt/);
    expect(environment.reason).toContain('${env:FLINTWHEEL_NO_SUCH_NAME}, which has no value');
    expect(given.output).toEqual({ a: '2026-12-30', b: '7', c: '${c}' });
  });

  test('is judged anew for each statement of a session', async () => {
    const session = await openSqlSession(product);
    const select = "SELECT '${dt}'";
    expect((await session.run(select)).error).toContain('write :dt');
    await session.rows('SET dt = 1');
    expect(await session.rows(select)).toEqual([['1']]);
    expect((await session.run(`RESET dt; ${select}`)).error).toContain('write :dt');
    await session.rows('SET spark.sql.variable.substitute = false; SET dt = ${inner}');
    expect(await session.rows(select)).toEqual([['${dt}']]);
    const nested = await session.run(`SET spark.sql.variable.substitute = true; ${select}`);
    expect(nested.error).toContain('${inner}, which has no value');
    await session.close();
  });
});
