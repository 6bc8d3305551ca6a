// An installation as a release left it, with this build's services ready to be started on it.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { Bus } from '@flintwheel/messaging';
import { type ScriptedLivy, startScriptedLivy, testSettings } from '@flintwheel/testing';
import { Partitioners, type TopicPartitionOffset } from 'kafkajs';
import { Client } from 'pg';
import { ensureBuilt } from '@flintwheel/testing/product';
import { eventually, type Product, startProduct } from '../harness';
import { busOf } from '../harness/topics';
import { caller } from './caller';
import { endContexts } from './contexts';
import { type KafkaState, readFixture, type RecordedBatch, SECRET } from './fixture';

export type Installation = Awaited<ReturnType<typeof restore>>;

async function onServer(sql: string): Promise<void> {
  const server = new Client(testSettings().DATABASE_URL);
  await server.connect();
  await server.query(sql).finally(() => server.end());
}

/** Each message gets the partition and the offset that it had. */
async function restoreKafka(product: Product, { topics, groups }: KafkaState): Promise<void> {
  const bus = busOf(product);
  await bus.withAdmin(async (admin) => {
    const wanted = Object.entries(topics).map(([topic, { partitions }]) => ({
      topic,
      numPartitions: partitions,
    }));
    await admin.createTopics({ topics: wanted, waitForLeaders: false });
    // This fails until every partition has its leader.
    for (const { topic } of wanted) await eventually(topic, () => admin.fetchTopicOffsets(topic));

    const producer = bus.kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
    const topicMessages = Object.entries(topics).map(([topic, { messages }]) => ({
      topic,
      messages: messages.map(({ at, ...message }) => ({ ...message, timestamp: String(Date.parse(at)) })),
    }));
    await producer.sendBatch({ topicMessages }).finally(() => producer.disconnect());
  });

  const groupIds = new Set(groups.map(({ groupId }) => groupId));
  await Promise.all(
    [...groupIds].map((groupId) => {
      const offsets = groups
        .filter((group) => group.groupId === groupId)
        .flatMap(({ topic, partitions }) => partitions.map((place) => ({ topic, ...place })))
        .filter(({ offset }) => offset !== '-1');
      return eventually(`the offsets of ${groupId}`, () => commit(bus, groupId, offsets));
    }),
  );
}

/** Gives whether Kafka has them. The admin client's `setOffsets` waits for ever if its consumer cannot join. */
async function commit(bus: Bus, groupId: string, offsets: TopicPartitionOffset[]): Promise<boolean> {
  const consumer = bus.kafka.consumer({
    groupId,
    maxWaitTimeInMs: 50,
    retry: { restartOnFailure: async () => false },
  });
  try {
    await consumer.subscribe({ topics: [...new Set(offsets.map(({ topic }) => topic))] });
    await consumer.run({ autoCommit: false, eachMessage: async () => undefined });
    await consumer.commitOffsets(offsets);
  } finally {
    await consumer.disconnect();
  }
  const stored = await bus.withAdmin((admin) => admin.fetchOffsets({ groupId }));
  return (
    stored.flatMap(({ partitions }) => partitions).filter(({ offset }) => offset !== '-1').length ===
    offsets.length
  );
}

async function restoreLivy(livy: ScriptedLivy, batches: RecordedBatch[]): Promise<void> {
  for (const { request, state, appId } of batches) {
    const headers = { 'X-Requested-By': 'the release' };
    await fetch(`${livy.url}/batches`, { method: 'POST', headers, body: JSON.stringify(request) });
    Object.assign(livy.batch(request.name)!, { state, appId });
  }
}

const closers: (() => unknown)[] = [];
// Also after a set-up that failed halfway, whose servers would keep Jest from ending.
afterAll(async () => {
  for (const close of closers.splice(0).reverse()) await close();
});

export async function restore(release: string) {
  const alerts: string[] = [];
  const webhook = createServer(async (request, response) => {
    alerts.push(await text(request));
    response.setHeader('Connection', 'close').end();
  });
  await once(webhook.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => webhook.close());

  const database = `upgrade_${randomBytes(8).toString('hex')}`;
  await onServer(`CREATE DATABASE ${database}`);
  closers.push(() => onServer(`DROP DATABASE ${database} WITH (FORCE)`));
  const livy = await startScriptedLivy();
  closers.push(() => livy.close());
  // The release's batches still download the kit.
  await ensureBuilt([], { jobKit: true });
  const product = await startProduct({
    livy,
    start: false,
    services: { 'job-scheduler': 1, 'state-reconciler': 1, 'data-quality': 1, 'heartbeat-keeper': 1 },
    settings: {
      DATABASE_URL: Object.assign(new URL(testSettings().DATABASE_URL), { pathname: database }).href,
      FLINTWHEEL_CLUSTERS: 'clusters.yaml',
      FLINTWHEEL_ALERT_WINDOW: '1s',
      FLINTWHEEL_SECRET_SHOP: SECRET,
      FLINTWHEEL_SECRET_HOOK: `http://127.0.0.1:${(webhook.address() as AddressInfo).port}/hook`,
    },
  });
  const { settings } = product;
  await product.write({ 'clusters.yaml': JSON.stringify({ spark: { url: testSettings().LIVY_URL } }) });

  const fixture = readFixture(release, {
    prefix: settings.FLINTWHEEL_TOPIC_PREFIX,
    scheduler: settings.FLINTWHEEL_URL,
    keeper: settings.FLINTWHEEL_KEEPER_URL,
    brokers: settings.KAFKA_BROKERS,
  });
  const db = new Client(settings.DATABASE_URL);
  await db.connect();
  closers.push(() => db.end());
  await Promise.all([
    db.query(`${fixture.dump}; RESET ALL`),
    restoreKafka(product, fixture.kafka),
    restoreLivy(livy, fixture.batches),
  ]);

  closers.push(async () => {
    await Promise.all(product.services.map((service) => service.kill()));
    await endContexts(settings.DATABASE_URL);
  });
  return { ...fixture, product, livy, db, alerts, call: caller(settings) };
}
