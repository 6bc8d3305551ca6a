// Real Iceberg and Delta tables. They need a context that starts with their jars.
import { openSqlSession, uniqueName } from '../../harness/warm-sql';
import { QUEUE, useLakeContext } from './lake-context';
import { product } from './rig';

let session;

useLakeContext();
beforeAll(async () => {
  session = await openSqlSession(product, { queue: QUEUE });
});
afterAll(() => session.close());

async function table(format: string, definition: string) {
  const name = (format === 'iceberg' ? 'lake.db.' : '') + uniqueName(format);
  const run = async (sql: string) => (await session.rows(sql.replaceAll('$T', name))).map(String).sort();
  await run(`CREATE TABLE $T USING ${format} ${definition}`);
  return { run, after: (sql: string) => run(`${sql}; SELECT * FROM $T`) };
}

const DAYS = "AS SELECT id, DATE '2026-12-01' + int(id) AS day FROM range(0, 3, 1, 1)";
const SECOND = "PARTITION (day = DATE '2026-12-02')";

describe.each(['iceberg', 'delta'])('on %s', (format) => {
  test('an overwrite without rows empties the partition that it names, and no other', async () => {
    const { after } = await table(format, `PARTITIONED BY (day) ${DAYS}`);
    expect(await after(`INSERT OVERWRITE $T ${SECOND} SELECT id FROM range(0)`)).toEqual([
      '0,2026-12-01',
      '2,2026-12-03',
    ]);
    // The session is back in dynamic mode.
    expect(await after("INSERT OVERWRITE $T VALUES (7, DATE '2026-12-03')")).toEqual([
      '0,2026-12-01',
      '7,2026-12-03',
    ]);
  });

  test('a date against text deletes nothing unseen, and an overwrite without rows empties a whole table', async () => {
    const { run, after } = await table(format, "AS SELECT '20261230' AS day, '2026-12-30' AS iso");
    const date = "DATE '2026-12-30'";
    for (const sql of [
      `DELETE FROM $T WHERE day = ${date}`,
      `MERGE INTO $T t USING (SELECT ${date} AS d) s ON t.day = s.d WHEN MATCHED THEN DELETE`,
    ])
      await expect(run(sql)).rejects.toThrow("day holds text such as '20261230'");
    expect(await after(`UPDATE $T SET day = 'new' WHERE iso = ${date}`)).toEqual(['new,2026-12-30']);
    expect(await after("INSERT OVERWRITE $T SELECT 'a', 'b' FROM range(0)")).toEqual([]);
  });
});

test('on iceberg, a named partition is replaced in all its buckets, and a hidden one stays dynamic', async () => {
  const bucketed = await table('iceberg', `PARTITIONED BY (day, bucket(16, id)) ${DAYS}`);
  expect(await bucketed.after(`WITH w AS (SELECT 3) INSERT OVERWRITE $T ${SECOND} SELECT * FROM w`)).toEqual([
    '0,2026-12-01',
    '2,2026-12-03',
    '3,2026-12-02',
  ]);
  const hidden = await table('iceberg', `PARTITIONED BY (months(day)) ${DAYS}`);
  expect(await hidden.after("INSERT OVERWRITE $T VALUES (7, DATE '2027-01-01')")).toHaveLength(4);
});

test('on iceberg, a date names no partition of text such as 20261230', async () => {
  const { run } = await table('iceberg', "PARTITIONED BY (day) AS SELECT 1 AS id, '20261202' AS day");
  await expect(run(`INSERT OVERWRITE $T ${SECOND} SELECT 2`)).rejects.toThrow("text such as '20261202'");
});

// Last, since it changes the services' settings.
describe('secrets', () => {
  jest.requireActual('./secrets');
});
