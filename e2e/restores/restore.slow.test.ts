// The other kinds of work that a restore must not repeat, and the events that must not be taken for one.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { planRecovery, recover, rerun } from '@flintwheel/api';
import { startKafka, startPostgres } from '@flintwheel/testing';
import { readiness, SHOP, startRestorable, untilHeld } from '../harness/backups';
import { busOf, publish } from '../harness/topics';
import { eventually, pipeline, statesOf, type WorldOptions } from '../harness/world';
import { finishJobs, pause, resume } from '../triggers/rig';

let postgres: Awaited<ReturnType<typeof startPostgres>>;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres?.dispose());

const start = (options?: WorldOptions) => startRestorable(() => postgres, postgres.url, options);
type World = Awaited<ReturnType<typeof start>>;

const untilCount = (world: World, from: string, count: number) =>
  eventually(`${count} of ${from}`, async () => (await world.sql(`SELECT FROM ${from}`)).length === count);

/** Whether a new run is launched, and ends. */
async function expectWorkToGoOn(world: World): Promise<void> {
  const stop = finishJobs(world);
  await world.until((await world.run('sales')).id, 'succeeded').finally(stop);
  expect((await readiness(world)).details.recovery).toBeUndefined();
}

test('a backfill, a re-run, a retry, a cancel and a mark are put back as they were', async () => {
  const world = await start();
  await world.apply(pipeline('days', { load: {} }, { params: { date: { type: 'date' } }, maxActiveRuns: 8 }));
  await world.apply(pipeline('chain', { a: {}, b: { needs: ['a'] }, c: { needs: ['b'] } }));
  await world.apply(pipeline('flaky', { load: { retries: 1, retryDelay: '0s' } }));
  await world.apply(pipeline('unwanted', { a: {}, b: { needs: ['a'] } }));
  await world.apply({ name: 'source', external: true });
  const first = await world.run('chain');
  (await world.launchesOf('chain.a', 1))[0].finish();
  (await world.launchesOf('chain.b', 1))[0].finish('dead');
  await world.until(first.id, 'failed');
  let restore;
  await world.whileStopped(async () => {
    await world.sql(`
      INSERT INTO backfills (id, pipeline, version, "from", "to", filter, newest_first, only_missing, total, created_at)
      VALUES (gen_random_uuid(), 'days', 1, '2026-01-01', '2026-01-03', '{}', false, false, 3, now())`);
    restore = await world.backUp();
  });

  const days = await world.launchesOf('days.load', 3);
  days[0].finish();
  days[1].finish('dead');
  const again = await world.api.call(rerun, { params: { id: first.id }, body: { from: 'b' } });
  const [, b] = await world.launchesOf('chain.b', 2);
  const flaky = await world.run('flaky');
  (await world.launchesOf('flaky.load', 1))[0].finish('dead');
  const [, retry] = await world.launchesOf('flaky.load', 2);
  const unwanted = await world.run('unwanted');
  await world.launchesOf('unwanted.a', 1);
  await world.cancel(unwanted.id);
  await world.mark('source');
  await untilCount(world, 'runs WHERE ended_at IS NOT NULL', 5);
  await world.relayed();
  const states = () => world.sql('SELECT run_id, name, state, attempt_id, failures FROM jobs ORDER BY 1, 2');
  const runs = () => world.sql('SELECT id, state, sequence, backfill_id FROM runs ORDER BY 1');
  const partitions = () =>
    world.sql(
      'SELECT pipeline, key, latest_run_id, active, done_run_id, intact FROM partitions ORDER BY 1, 2',
    );
  const before = [await states(), await runs(), await partitions()];
  const launched = world.livy.launches.length;

  await world.whileStopped(restore);
  await untilHeld(world);
  expect((await world.api.call(recover, {})).runs.filter(({ problem }) => problem)).toEqual([]);
  expect([await states(), await runs(), await partitions()]).toEqual(before);
  days[2].finish();
  retry.finish('dead');
  b.finish();
  (await world.launchesOf('chain.c', 1))[0].finish();
  await world.until(again.id, 'succeeded');
  await world.until(flaky.id, 'failed');
  await untilCount(world, 'backfills WHERE ended_at IS NULL', 0);
  expect(world.livy.launches).toHaveLength(launched + 1);
});

test("messages of a pipeline's own topic that waited, for a run or for `resume`, each get one run", async () => {
  const world = await start();
  const topic = busOf(world).prefixed('orders');
  await busOf(world).withAdmin((admin) => admin.createTopics({ topics: [{ topic }], waitForLeaders: false }));
  await world.apply(
    pipeline('shops', { load: {} }, { ...SHOP, triggers: [{ topic, params: { shop: '{{ event.shop }}' } }] }),
  );
  await publish(world, 'orders', [{ shop: 'old' }]);
  (await world.launchesOf('shops.load', 1))[0].finish();
  await untilCount(world, 'runs WHERE ended_at IS NOT NULL', 1);
  const restore = await world.backUp();

  await publish(world, 'orders', [{ shop: 'busy' }]);
  await world.launchesOf('shops.load', 2);
  await publish(world, 'orders', [{ shop: 'busy' }]);
  await untilCount(world, 'held_requests', 1);
  await pause(world, 'shops');
  await publish(world, 'orders', [{ shop: 'paused' }]);
  await untilCount(world, 'held_requests', 2);
  await resume(world, 'shops').then(() => world.launchesOf('shops.load', 3));
  await world.relayed();

  await world.whileStopped(restore);
  expect(await world.api.call(recover, {})).toMatchObject({ released: true, triggers: 3 });
  finishJobs(world);
  await untilCount(world, 'runs WHERE ended_at IS NOT NULL', 4);
  await untilCount(world, 'held_requests', 0);
  expect(await world.sql("SELECT params->>'shop' AS shop FROM runs ORDER BY id")).toEqual(
    ['old', 'busy', 'paused', 'busy'].map((shop) => ({ shop })),
  );
  expect(world.livy.launches).toHaveLength(4);
});

test('a claim that the restore has lost does not make a forgotten batch one that never started', async () => {
  const world = await start({ kit: true });
  await world.apply(pipeline('sales', { load: {} }));
  const { id } = await world.run('sales');
  await untilCount(world, 'attempts WHERE accepted_at IS NOT NULL', 1);
  const restore = await world.backUp();
  await world.apply(pipeline('other', { load: {} }));
  await world.run('other');

  await world.whileStopped(async () => {
    await restore();
    await world.livy.restart();
  });
  await world.api.call(recover, {});
  expect(statesOf(await world.until(id, 'blocked'))).toEqual({ load: 'unknown' });
});

test('a SQL job that was running at the backup is not begun again', async () => {
  const world = await start();
  await world.apply({ name: 'sums', jobs: { total: { sql: 'SELECT 1' } } });
  await world.apply(pipeline('sales', { load: {} }));
  const { id } = await world.run('sums');
  let restore;
  await world.whileStopped(async () => {
    await world.sql('DELETE FROM seats');
    restore = await world.backUp();
  });
  await expectWorkToGoOn(world);

  await world.whileStopped(restore);
  await untilHeld(world);
  await world.api.call(recover, {});
  expect(statesOf(await world.get(id))).toEqual({ total: 'unknown' });
  expect(await world.sql('SELECT FROM seats')).toEqual([]);
});

test.each([
  ['has left its note in Kafka', false],
  ['was the earlier release too', true],
])(
  'a backup from before installations had names is noticed, when what ran since %s',
  async (_, isUnnoted) => {
    const world = await start();
    await world.apply(pipeline('sales', { load: {} }));
    await expectWorkToGoOn(world);
    const restore = await world.backUp();
    await expectWorkToGoOn(world);
    await world.relayed();

    await world.whileStopped(async () => {
      await restore();
      // As the migration leaves it.
      await world.sql(
        'UPDATE installation SET name = NULL, named_at = NULL, fingerprint = NULL, upgraded = true',
      );
      await world.sql('DELETE FROM commit_counts');
      const groups = ['installation', 'progress'].map((group) => busOf(world).prefixed(group));
      if (isUnnoted) await busOf(world).withAdmin((admin) => admin.deleteGroups(groups));
    });
    expect(await world.api.call(recover, {})).toMatchObject({
      released: true,
      runs: [{ state: 'succeeded' }],
    });
    await world.restartScheduler();
    await expectWorkToGoOn(world);
    expect(world.livy.launches).toHaveLength(3);
  },
);

test('a copy of the files is noticed by services that were stopped meanwhile', async () => {
  const own = await startPostgres();
  const world = await startRestorable(() => own, own.url);
  const data = join(own.dir, 'postgres', 'data');
  const offline = (script: string) =>
    world.whileStopped(async () => {
      await own.stop();
      execFileSync('sh', ['-c', script, 'sh', data]);
      await own.start();
    });
  try {
    await world.apply(pipeline('sales', { load: {} }));
    await offline('cp -a "$1" "$1.copy"');
    await expectWorkToGoOn(world);
    await eventually(
      'Livy to be empty',
      async () => (await world.sql('SELECT FROM batch_watches')).length === 0,
    );
    await offline('rm -r "$1" && mv "$1.copy" "$1"');
    expect((await world.api.call(planRecovery, {})).held).toContain('Kafka knows of a commit');
  } finally {
    await Promise.all([world.scheduler.stop(), world.reconciler.stop()]);
    await own.dispose();
  }
});

test('a whole dump waits for Kafka and then goes on, and no outage or loss of Kafka holds the work', async () => {
  const kafka = await startKafka();
  try {
    const world = await start({ settings: { KAFKA_BROKERS: kafka.brokers } });
    await world.apply(pipeline('sales', { load: {} }));
    await expectWorkToGoOn(world);
    await world.whileStopped(() => kafka.stop());
    await expectWorkToGoOn(world);

    await world.whileStopped(async () => (await world.backUp())());
    expect(await untilHeld(world)).toContain('Kafka has yet to tell');
    await expect(world.api.call(recover, {})).rejects.toThrow('Bring Kafka back');
    await kafka.start();
    await eventually('the hold to end', async () => !(await readiness(world)).details.recovery);
    await expectWorkToGoOn(world);

    await world.whileStopped(() =>
      busOf(world).withAdmin(async (admin) =>
        admin.deleteTopics({
          topics: (await admin.listTopics()).filter((topic) => topic.startsWith('test-')),
        }),
      ),
    );
    await expectWorkToGoOn(world);
    await Promise.all([world.scheduler.stop(), world.reconciler.stop()]);
  } finally {
    await kafka.dispose();
  }
});
