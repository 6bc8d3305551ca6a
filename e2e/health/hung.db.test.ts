import { getSystem, listAttention } from '@flintwheel/api';
import { startService } from '@flintwheel/service';
import { startFaultProxy } from '@flintwheel/testing';
import { heartbeatKeeper } from '../../apps/heartbeat-keeper/src/service';
import { eventually, pipeline, startWorld } from '../harness/world';
import { problemsAbout, signsAt } from './signs';

const closers: (() => Promise<unknown>)[] = [];
afterEach(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

async function proxyTo(url: string) {
  const proxy = await startFaultProxy(url);
  closers.push(() => proxy.close());
  return proxy;
}

it('tells of servers that hang, in every place, and of their return', async () => {
  const world = await startWorld({ settings: { FLINTWHEEL_HEALTH_TIMEOUT: '1s' } });
  const { api, settings, token } = world;
  const [postgres, livy] = [await proxyTo(settings.DATABASE_URL), await proxyTo(settings.LIVY_URL)];
  await world.apply(pipeline('p', { a: {} }));
  const { id } = await world.run('p');
  const batch = await world.batchOf(id, 'a');
  await eventually('the batch to be seen', () => world.db.batchObservation.count());
  const direct = { ...settings };
  Object.assign(settings, {
    DATABASE_URL: postgres.route(settings.DATABASE_URL),
    LIVY_URL: livy.route(settings.LIVY_URL),
  });
  await world.restartScheduler();
  const shows = (url, dependency, signs) =>
    eventually(`${dependency} to be ${signs}`, async () => (await signsAt(url, token, dependency)) === signs);
  const why = async () => (await world.why(id)).reason;

  // The keeper has nothing to do, and never gets as far as the metastore behind its proxy.
  const [kafka, metastore] = [
    await proxyTo(`kafka://${direct.KAFKA_BROKERS}`),
    await proxyTo(direct.LIVY_URL),
  ];
  for (const proxy of [livy, kafka, metastore]) proxy.freeze();
  const keeper = await startService(heartbeatKeeper, {
    ...direct,
    PORT: '0',
    KAFKA_BROKERS: `127.0.0.1:${kafka.port}`,
    HIVE_METASTORE_URI: `thrift://127.0.0.1:${metastore.port}`,
  });
  closers.push(async () => {
    await Promise.all([kafka.restore(), metastore.refuse()]);
    await keeper.stop();
  });
  const hung = { 'Livy (default)': world.url, Kafka: keeper.url, 'Hive Metastore': keeper.url };
  for (const [dependency, url] of Object.entries(hung)) {
    await shows(url, dependency, 'down 0');
    await eventually(`the page to name ${dependency}`, async () =>
      (await problemsAbout(api, dependency))[0].startsWith(`${dependency} does not answer`),
    );
  }
  await eventually('why to name the cluster', async () =>
    (await why()).startsWith(
      'job a is running, but the cluster default does not answer: Livy (default) gave no',
    ),
  );

  await livy.restore();
  await eventually('why to name Kafka', async () => (await why()).includes('Kafka does not answer'));
  await kafka.restore();
  await shows(world.url, 'Livy (default)', 'up 1');
  await shows(keeper.url, 'Kafka', 'up 1');
  await eventually('the page to clear', async () => (await problemsAbout(api, 'Livy')).length === 0);
  await eventually('why to name the metastore', async () => (await why()).includes('Hive Metastore'));

  postgres.freeze();
  try {
    const refusal = {
      problem: { status: 503, detail: expect.stringMatching(/^Postgres has not answered since/) },
    };
    await expect(api.call(listAttention, { query: {} })).rejects.toMatchObject(refusal);
    await Promise.all([
      expect(api.call(getSystem, {})).rejects.toMatchObject(refusal),
      expect(world.cancel(id)).rejects.toMatchObject(refusal),
    ]);
    const readiness = await fetch(`${world.url}/readyz`);
    expect([readiness.status, (await readiness.json()).outages.Postgres]).toEqual([
      503,
      { since: expect.any(String), hangs: true },
    ]);
  } finally {
    await postgres.restore();
  }
  await shows(world.url, 'Postgres', 'up 1');
  // The cancel that was refused has no effect now.
  batch.finish();
  await eventually('the end', async () => (await world.get(id)).endedAt);
  expect((await world.get(id)).state).toBe('succeeded');
  await world.scheduler.stop();
});
