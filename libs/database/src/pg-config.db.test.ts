import { createTestDatabase } from '@flintwheel/testing';
import { createDatabase, migrate, Prisma, readMigrations } from '.';

const SERVER_DEFAULTS = [
  "TimeZone = 'America/New_York'",
  "DateStyle = 'SQL, DMY'",
  "IntervalStyle = 'sql_standard'",
  'extra_float_digits = -3',
  'standard_conforming_strings = off',
  'array_nulls = off',
  "default_transaction_isolation = 'repeatable read'",
];
const AT = new Date('2026-12-03T02:30:00.000Z');

let database;
beforeAll(async () => {
  database = await createTestDatabase();
  const db = createDatabase(database.url);
  const name = new URL(database.url).pathname.slice(1);
  for (const setting of SERVER_DEFAULTS) await db.$executeRawUnsafe(`ALTER DATABASE ${name} SET ${setting}`);
  await db.$disconnect();
});
afterAll(() => database.drop());

describe.each([
  ['no options', '', '0'],
  ['options', '?options=-c%20lock_timeout%3D7s', '7s'],
  [
    'a zone in its options',
    '?application_name=a&options=-c+TimeZone=Asia/Tokyo+-c+lock_timeout=7s&b=c',
    '7s',
  ],
])('on a server with other defaults, by a URL with %s,', (name, query, lockTimeout) => {
  test('the pool and the direct connection keep every value', async () => {
    const db = createDatabase(database.url + query);
    const direct = db.openDirect();
    try {
      await db.lease.create({ data: { name, holder: '', expiresAt: AT } });
      const statement = Prisma.sql`
        SELECT expires_at AS at, extract(epoch FROM expires_at)::float8 AS seconds,
          0.1::float8 + 0.2::float8 AS sum, length('\\n') AS characters, (${[null]}::text[])[1] AS nothing,
          interval '1 day'::text AS span, current_setting('transaction_isolation') AS isolation,
          current_setting('lock_timeout') AS "lockTimeout"
        FROM leases WHERE name = ${name}`;
      const row = {
        at: AT,
        seconds: AT.getTime() / 1000,
        sum: 0.1 + 0.2,
        characters: 2,
        nothing: null,
        span: '1 day',
        isolation: 'read committed',
        lockTimeout,
      };
      expect([await db.$queryRaw(statement), await direct.query(statement)]).toEqual([[row], [row]]);
    } finally {
      await Promise.all([db.$disconnect(), direct.close()]);
    }
  });
});

test('a migration reads instants as the services do', async () => {
  const sql = "INSERT INTO leases VALUES ('migrated', '', '2026-12-03 02:30')";
  const url = `${database.url}?options=-c%20lock_timeout%3D7s`;
  await migrate(url, [...readMigrations(), { name: '9999_instant_additive', sql }]);
  const db = createDatabase(database.url);
  const lease = await db.lease.findUnique({ where: { name: 'migrated' } }).finally(() => db.$disconnect());
  expect(lease.expiresAt).toEqual(AT);
});
