import { listAttention } from '@flintwheel/api';
import { Prisma } from '@flintwheel/database';
import { startService } from '@flintwheel/service';
import { stateReconciler } from '../../apps/state-reconciler/src/service';
import { storeFailedRuns } from '../harness/stored-runs';
import { eventually, pipeline, startWorld } from '../harness/world';

const HOUR_MS = 3_600_000;
const params = { n: { type: 'int' } };

/** Notes how many rows each DELETE takes, and holds one that has taken jobs while the lock 1 is held. */
const WATCH_DELETES = [
  'CREATE TABLE deletes (of_table text, count int)',
  `CREATE FUNCTION note_delete() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO deletes SELECT TG_TABLE_NAME, count(*) FROM gone;
    IF TG_TABLE_NAME = 'jobs' THEN PERFORM pg_advisory_xact_lock_shared(1, 1); END IF;
    RETURN NULL;
  END $$`,
  ...['jobs', 'attempts', 'skipped_ticks'].map(
    (table) => `CREATE TRIGGER noted AFTER DELETE ON ${table} REFERENCING OLD TABLE AS gone
      FOR EACH STATEMENT EXECUTE FUNCTION note_delete()`,
  ),
];

it('prunes by batches of rows, shows a run whole until it is gone, and takes a cancel for no outage', async () => {
  const world = await startWorld({ livy: { onLaunch: (batch) => batch.finish() } });
  const { db } = world;
  for (const statement of WATCH_DELETES) await db.$executeRawUnsafe(statement);
  for (const name of ['wide', 'narrow']) await world.apply(pipeline(name, { j0: {} }, { params }));
  await world.reconciler.stop();
  await storeFailedRuns(db, { pipeline: 'wide', runs: 2, jobs: 1500, daysAgo: 101 });
  await storeFailedRuns(db, { pipeline: 'narrow', runs: 300, daysAgo: 100 });
  await db.$executeRaw`
    INSERT INTO skipped_ticks (pipeline, first_at, last_at, key, reason)
    SELECT 'wide', '2000-01-01', '2000-01-01', n, 'old' FROM generate_series(1, 1500) n`;
  const oldest = await db.run.findFirstOrThrow({ orderBy: { endedAt: 'asc' } });

  const holder = db.openDirect();
  await holder.query(Prisma.sql`SELECT pg_advisory_lock(1, 1)`);
  const reconciler = await startService(stateReconciler, { ...world.settings, PORT: '0' }, world.clock);
  try {
    const pruning = () => db.$queryRaw<{ pid: number }[]>`
      SELECT pid FROM pg_stat_activity
      WHERE datname = current_database() AND wait_event = 'advisory' AND query LIKE '%DELETE FROM%' AND query NOT LIKE '%INSERT%'`;
    const { pid } = await eventually('pruning to be half done', async () => (await pruning())[0]);
    const { jobs } = await world.get(oldest.id);
    expect([jobs.length, jobs.flatMap(({ attempts }) => attempts).length]).toEqual([1500, 1500]);
    await world.batchOf((await world.run('wide', { n: '1' })).id, 'j0');

    const logged = jest.spyOn(reconciler.log, 'error');
    await db.$executeRaw`SELECT pg_cancel_backend(${pid}::int)`;
    await eventually(
      'the other tables to have their turn',
      async () => (await db.skippedTicks.count()) === 0,
    );
    expect(logged.mock.calls.join()).not.toContain('Postgres is unavailable');
    expect(await db.attempt.count({ where: { runId: oldest.id } })).toBe(1500);
    await holder.close();

    world.clock.skip(HOUR_MS);
    await eventually('the old runs to go', async () => (await db.run.count()) === 1);
    expect([await db.job.count(), await db.attempt.count()]).toEqual([1, 1]);
    expect((await world.api.call(listAttention, { query: {} })).counts.failed).toBe(0);
    expect(await db.$queryRaw`SELECT max(count) FROM deletes`).toEqual([{ max: 1000 }]);
  } finally {
    await holder.close();
    await reconciler.stop();
  }
});
