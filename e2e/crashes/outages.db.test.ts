import { setTimeout as sleep } from 'node:timers/promises';
import { playKit, startFaultProxy, startScriptedLivy } from '@flintwheel/testing';
import { eventually, type Product, startProduct } from '../harness';

const TWO_STEPS = `
name: steps
jobs:
  first: { file: "hdfs:///first.py" }
  second: { file: "hdfs:///second.py", needs: [first] }
`;

/** Long enough for several retries, in which a second complaint would show. */
const OUTAGE_MS = 2500;

const proxies = [];
afterAll(() => Promise.all(proxies.map((proxy) => proxy.close())));

/** A product whose services reach one dependency through a proxy. They are not started yet. */
async function productBehindProxy(setting: 'DATABASE_URL' | 'KAFKA_BROKERS') {
  const livy = await startScriptedLivy();
  const product = await startProduct({ livy, start: false });
  const isUrl = setting === 'DATABASE_URL';
  const direct = product.settings[setting];
  const proxy = await startFaultProxy(isUrl ? direct : `kafka://${direct}`);
  proxies.push(proxy);
  for (const { settings } of product.services)
    settings[setting] = isUrl ? proxy.route(direct) : `${proxy.host}:${proxy.port}`;
  return {
    livy,
    product,
    proxy,
    startAll: () => Promise.all(product.services.map((service) => service.start())),
  };
}

/** By name or by address. On a starved machine a service may rightly complain of others too. */
const complaintsAbout = (service, name: string, port: number | string) =>
  service
    .logs()
    .filter(({ level }) => level === 'error' || level === 'warn')
    .filter(({ message, cause = '' }) => message.includes(name) || cause.includes(`:${port}`))
    .map(({ message }) => message);

async function expectNamedOnce(services: Product['services'], name: string, port: number | string) {
  await eventually(`${name} to be named`, () =>
    services.every((service) => complaintsAbout(service, name, port).length > 0),
  );
  await sleep(OUTAGE_MS);
  for (const service of services) {
    expect(complaintsAbout(service, name, port)).toEqual([
      expect.stringMatching(`^${name}.* is unavailable; retrying$`),
    ]);
    expect(service.isRunning).toBe(true);
  }
}

it('outlives Postgres, whether it is away at the start or leaves during a job', async () => {
  const { livy, product, proxy, startAll } = await productBehindProxy('DATABASE_URL');
  await proxy.refuse();
  await startAll();
  await expectNamedOnce(product.services, 'Postgres', proxy.port);
  expect(await product.cli('runs')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('unavailable'),
  });
  await proxy.restore();
  await Promise.all(product.services.map((service) => service.ready()));

  await product.apply(TWO_STEPS);
  const { id } = await product.run('steps');
  const first = await livy.waitForLaunch();
  await Promise.all(product.services.map((service) => service.ready()));
  for (const { output } of product.services) output.length = 0;
  await proxy.refuse();
  livy.onLaunch((batch) => void playKit(batch).run());
  const firstEnded = playKit(first).run();
  await expectNamedOnce(product.services, 'Postgres', proxy.port);
  await proxy.restore();

  expect(await firstEnded).toBe(true);
  await product.waitForRun(id, 'succeeded');
  expect(livy.launches).toHaveLength(2);
});

it('runs jobs while Kafka is away, and joins it when it comes', async () => {
  const { livy, product, proxy, startAll } = await productBehindProxy('KAFKA_BROKERS');
  livy.onLaunch((batch) => void playKit(batch).run());
  await proxy.refuse();
  await startAll();
  await product.apply(TWO_STEPS);
  await product.waitForRun((await product.run('steps')).id, 'succeeded');
  await expectNamedOnce(product.services, 'Kafka', proxy.port);

  await proxy.restore();
  for (const service of product.services) {
    await service.ready();
    expect(service.logs()).toContainEqual(expect.objectContaining({ message: 'Kafka is available again' }));
  }
});

it('holds a job while Livy is away, says why, and spends no retry on it', async () => {
  const livy = await startScriptedLivy({ onLaunch: (batch) => void playKit(batch).run() });
  const product = await startProduct({ livy });
  await product.apply(TWO_STEPS);
  await livy.stop();
  const { id } = await product.run('steps');
  await expectNamedOnce([product.service('job-scheduler')], 'Livy', new URL(livy.url).port);
  await eventually('why to name Livy', async () => (await product.cli('why', id)).stdout.includes('Livy'));

  await livy.start();
  await product.waitForRun(id, 'succeeded');
  expect(livy.launches).toHaveLength(2);
});

it('finishes its POST before it stops, and the run goes on after a restart', async () => {
  const livy = await startScriptedLivy({ onLaunch: (batch) => batch.finish() });
  const product = await startProduct({ livy, kit: false });
  await product.apply(TWO_STEPS);
  const post = livy.failNext('submit', 'hang-before');
  const { id } = await product.run('steps');
  await post.triggered;

  const scheduler = product.service('job-scheduler');
  const stopping = Promise.all(product.services.map((service) => service.stop()));
  await eventually('the API to close', () =>
    scheduler.readiness().then(
      () => false,
      () => true,
    ),
  );
  await sleep(OUTAGE_MS);
  expect(scheduler.isRunning).toBe(true);
  post.release();
  expect(await stopping).toEqual([0, 0]);

  await Promise.all(product.services.map((service) => service.start()));
  const run = await product.waitForRun(id, 'succeeded');
  expect(run.jobs.map(({ attempts }) => attempts.length)).toEqual([1, 1]);
  expect(livy.launches).toHaveLength(2);
});
