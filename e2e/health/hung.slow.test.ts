// With the default settings, and real servers.
import { listAttention, listPools } from '@flintwheel/api';
import { createDatabase, Prisma } from '@flintwheel/database';
import { descendantsOf, startFaultProxy, startKafka, startPostgres, testSettings } from '@flintwheel/testing';
import { startScriptedLivy } from '@flintwheel/testing';
import { SERVICE_NAMES } from '@flintwheel/service';
import { eventually, startProduct } from '../harness';
import { define, PATIENCE_MS, sleeping, uniqueName } from '../harness/warm-sql';
import { problemsAbout, signsAt } from './signs';

const PROMISED_MS = 30_000;

const closers: (() => Promise<unknown>)[] = [];
afterAll(async () => {
  for (const close of closers.reverse()) await close();
});

function signal(server: { pid: number }, name: 'SIGSTOP' | 'SIGCONT') {
  process.kill(server.pid, name);
  for (const { pid } of descendantsOf(server.pid)) {
    try {
      process.kill(pid, name);
    } catch {
      // A backend that has ended since the listing.
    }
  }
}

it(
  'tells within 30 seconds that a server hangs, and that it is back',
  async () => {
    const [postgres, kafka] = await Promise.all([startPostgres(), startKafka()]);
    const { LIVY_URL, HIVE_METASTORE_URI } = testSettings();
    const [livy, metastore] = await Promise.all([
      startFaultProxy(LIVY_URL),
      startFaultProxy(HIVE_METASTORE_URI),
    ]);
    closers.push(() => Promise.all([postgres.dispose(), kafka.dispose(), livy.close(), metastore.close()]));
    const product = await startProduct({
      services: Object.fromEntries(SERVICE_NAMES.map((name) => [name, 1])),
      kit: false,
      servers: { DATABASE_URL: postgres.url, KAFKA_BROKERS: kafka.brokers },
      settings: { LIVY_URL: livy.route(LIVY_URL), HIVE_METASTORE_URI: metastore.route(HIVE_METASTORE_URI) },
    });
    const { api, services, settings } = product;
    const name = uniqueName('asleep');
    await define(product, { name, jobs: { a: { sql: sleeping() } } });
    const { id } = await product.run(name);
    const db = createDatabase(settings.DATABASE_URL);
    await eventually('a context', () => db.context.count({ where: { state: 'ready' } }), PATIENCE_MS);
    await db.$disconnect();

    const why = async () => (await product.cli('why', id)).stdout;
    const allShow = async (dependency: string, signs: string) => {
      const asked = dependency === 'Hive Metastore' ? [product.service('heartbeat-keeper')] : services;
      const found = await Promise.all(
        asked.map(({ url }) => signsAt(url, settings.FLINTWHEEL_TOKEN, dependency)),
      );
      return found.every((one) => one === signs);
    };
    const others = ['Livy (default)', 'Kafka', 'Hive Metastore'];
    const untilAll = (dependencies: string[], signs: string, problems: number) =>
      Promise.all(
        dependencies.map((dependency) =>
          eventually(
            `${dependency} to be ${signs}`,
            async () =>
              (await allShow(dependency, signs)) &&
              (await problemsAbout(api, dependency)).length === problems,
            PROMISED_MS,
          ),
        ),
      );

    signal(kafka, 'SIGSTOP');
    for (const proxy of [livy, metastore]) proxy.freeze();
    try {
      await untilAll(others, 'down 0', 1);
      expect(await why()).toContain('is running, but the cluster default does not answer');
    } finally {
      signal(kafka, 'SIGCONT');
      await Promise.all([livy.restore(), metastore.restore()]);
    }
    await untilAll(others, 'up 1', 0);
    expect(await why()).not.toContain('does not answer');

    signal(postgres, 'SIGSTOP');
    try {
      const asked = api.call(listAttention, { query: {} }).catch(({ message }) => message);
      await eventually('Postgres to be down', () => allShow('Postgres', 'down 0'), PROMISED_MS);
      expect(await asked).toContain('Postgres');
      expect((await product.cli('runs')).stderr).toContain('Postgres has not answered since');
    } finally {
      signal(postgres, 'SIGCONT');
    }
    await untilAll(['Postgres'], 'up 1', 0);
    await product.cli('cancel', id);
    await product.waitForRun(id, 'cancelled');
  },
  PATIENCE_MS,
);

it('takes slow queries that fill the pool for no outage, and leaves none behind on the server', async () => {
  const product = await startProduct({ livy: await startScriptedLivy(), services: { 'job-scheduler': 1 } });
  const db = createDatabase(product.settings.DATABASE_URL);
  const holder = db.openDirect();
  closers.push(() => holder.close().then(() => db.$disconnect()));
  await holder.query(Prisma.sql`BEGIN`);
  await holder.query(Prisma.sql`SET LOCAL idle_in_transaction_session_timeout = 0`);
  await holder.query(Prisma.sql`LOCK TABLE troubles`);

  const ask = () => product.api.call(listAttention, { query: {} }).catch(({ problem }) => problem.detail);
  const replies = await Promise.all(Array.from({ length: 15 }, ask));
  expect(new Set(replies)).toEqual(new Set(['Postgres took too long over this request. Try again shortly.']));
  expect(
    await db.$queryRaw`SELECT pid FROM pg_locks WHERE relation = 'troubles'::regclass AND NOT granted`,
  ).toEqual([]);
  expect(product.service('job-scheduler').output.join('\n')).not.toContain('Postgres is unavailable');
  await product.api.call(listPools, {});
});
