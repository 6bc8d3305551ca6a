import { createLogger, createRuntime } from '@flintwheel/service';
import { createTestDatabase, startFaultProxy } from '@flintwheel/testing';
import { eventually } from '@flintwheel/testing/product';
import { Client } from 'pg';
import { openDatabase } from './client';
import { isDatabaseOutage } from './errors';
import { Prisma } from './generated/client';
import { migrate, readMigrations } from './migrate';

let database;
let runtime;
let errors;
beforeEach(async () => {
  database = await createTestDatabase();
  runtime = createRuntime(createLogger('test', 'silent'));
  errors = jest.spyOn(runtime.log, 'error');
});
afterEach(() => runtime.stop().then(database.drop));

const addMigration = (name) => migrate(database.url, [...readMigrations(), { name, sql: 'SELECT 1' }]);
const untilPostgresIs = (state) =>
  eventually(`Postgres to be ${state}`, () => runtime.health.readiness().dependencies.Postgres === state);

async function expectNoQueryToPass(db) {
  const direct = db.openDirect();
  for (const query of [
    () => db.lease.count(),
    () => db.$transaction(async () => 1),
    () => direct.query(Prisma.sql`SELECT 1`),
  ])
    expect(await query().then(() => 'passed', isDatabaseOutage)).toBe(true);
  await direct.close();
}

describe('a service', () => {
  it('halts on a newer schema before any query, also when Postgres comes up late', async () => {
    await addMigration('9999_future');
    const proxy = await startFaultProxy(database.url);
    runtime.onStop(() => proxy.close());
    await proxy.refuse();
    const db = openDatabase(runtime, proxy.route(database.url));
    await untilPostgresIs('down');
    await proxy.restore();
    await expectNoQueryToPass(db);
    expect(await runtime.halted).toMatch(/9999_future, which is newer.*Upgrade Flintwheel/);
  });

  it('waits on an older schema, and says what to run', async () => {
    const client = new Client({ connectionString: database.url });
    await client.connect();
    await client.query('DROP SCHEMA public CASCADE; CREATE SCHEMA public').finally(() => client.end());
    await migrate(database.url, readMigrations().slice(0, -1));
    const db = openDatabase(runtime, database.url);
    await untilPostgresIs('down');
    expect(errors.mock.calls[0][1].cause).toMatch(
      /^The database lacks migration \d+_\w+\. Run `flintwheel migrate`/,
    );
    await expectNoQueryToPass(db);
    await migrate(database.url);
    await untilPostgresIs('up');
    expect(await db.lease.count()).toBe(0);
  });

  it('works on an additive migration, and halts when another is applied under it', async () => {
    await addMigration('9998_column_additive');
    const db = openDatabase(runtime, database.url);
    await untilPostgresIs('up');
    expect(await db.lease.count()).toBe(0);
    await addMigration('9999_rename');
    expect(await runtime.halted).toContain('9999_rename');
  });
});
