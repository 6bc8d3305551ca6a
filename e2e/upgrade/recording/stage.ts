// A release's own services, harness and stand-in for the job kit, taken from its checkout.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { RunView } from '@flintwheel/api';
import { freePort } from '@flintwheel/local-stack';
import type * as Testing from '@flintwheel/testing';
import type * as Harness from '@flintwheel/testing/product';
import { caller } from '../caller';
import { type KitCall, SECRET } from '../fixture';

const PATIENCE_MS = 600_000;

export type Stage = Awaited<ReturnType<typeof startStage>>;

export async function startStage(checkout: string) {
  const load = createRequire(join(checkout, 'package.json'));
  const { playKit, startScriptedLivy, testSettings } = load('@flintwheel/testing') as typeof Testing;
  const { eventually, KafkaReporter, startProduct } = load('@flintwheel/testing/product') as typeof Harness;

  const livy = await startScriptedLivy();
  /** Nothing listens there. */
  const nowhere = `127.0.0.1:${await freePort()}`;
  const product = await startProduct({
    livy,
    start: false,
    services: { 'job-scheduler': 1, 'state-reconciler': 1, 'data-quality': 1, 'heartbeat-keeper': 1 },
    settings: {
      FLINTWHEEL_CLUSTERS: 'clusters.yaml',
      FLINTWHEEL_LAUNCH_GRACE: '5s',
      FLINTWHEEL_SECRET_SHOP: SECRET,
      FLINTWHEEL_SECRET_HOOK: `http://${nowhere}/hook`,
    },
  });
  await product.write({ 'clusters.yaml': JSON.stringify({ spark: { url: testSettings().LIVY_URL } }) });
  const call = caller(product.settings);
  const until = <Value>(what: string, probe: () => Value | Promise<Value>) =>
    eventually(() => `${what}\n${product.logTail(8)}`, probe, PATIENCE_MS);

  const stage = {
    product,
    livy,
    nowhere,
    call,
    until,
    playKit,
    reporter: new KafkaReporter(product.settings.KAFKA_BROKERS),

    reach: (id: string, wanted: RunView['state'] | ((run: RunView) => unknown)) =>
      product.waitForRun(id, wanted, PATIENCE_MS),

    /** Once Livy has answered its POST. */
    batchOf: (id: string, job: string, number = 1) =>
      until(`attempt ${number} of ${job} in ${id}`, async () => {
        const { jobs } = await call<RunView>('GET', `/v1/runs/${id}`);
        const { batchName } = jobs.find(({ name }) => name === job)?.attempts[number - 1] ?? {};
        return livy.launches.find(({ name }) => name === batchName);
      }),

    /** What the kit would send, written down and not delivered. */
    async overhear(
      batch: Testing.ScriptedBatch,
      act: (kit: ReturnType<typeof playKit>) => Promise<unknown>,
    ): Promise<KitCall[]> {
      const calls: KitCall[] = [];
      const server = createServer(async (request, response) => {
        const { url: path = '', headers } = request;
        calls.push({ path, authorization: headers.authorization ?? '', body: await json(request) });
        response.setHeader('Connection', 'close').end('{}');
      });
      await once(server.listen(0, '127.0.0.1'), 'listening');
      await act(playKit(batch, { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` }));
      server.close();
      return calls;
    },
  };
  return stage;
}
