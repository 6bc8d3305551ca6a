import { eventually } from '@flintwheel/testing/product';
import { Refusal } from '@flintwheel/service';
import { Partitioners } from 'kafkajs';
import { startConsumer } from './consumer';
import { requestReplay } from './dead-letters';
import { PARTITIONS_PER_TOPIC } from './kafka';
import { decodeJson } from './subscription';
import { startPlace } from './test-support/place';

async function startTopic() {
  const place = await startPlace();
  const topic = place.bus.prefixed('triggers');
  const groupId = place.bus.prefixed('reader');
  return {
    ...place,
    topic,
    groupId,
    async send(values) {
      const producer = place.bus.kafka.producer({
        createPartitioner: Partitioners.DefaultPartitioner,
        retry: { retries: 20 },
      });
      await producer.connect();
      await producer.send({ topic, messages: values.map((value) => ({ partition: 0, value })) });
      await producer.disconnect();
    },
    /** A message's effect is an inbox row under its id. */
    consume(before = async (_id) => undefined) {
      const { runtime, db, bus } = place.replica();
      const handle = async (message) => {
        const key = String(decodeJson(message));
        await before(key);
        await db.inboxEntry.createMany({ data: { scope: 'test', key }, skipDuplicates: true });
      };
      startConsumer(runtime, db, bus, { name: 'reader', topics: [topic], handle });
      return runtime;
    },
    effects: async () =>
      (await place.db.inboxEntry.findMany({ orderBy: { key: 'asc' } })).map(({ key }) => key),
    async committed() {
      const [{ partitions }] = await place.admin.fetchOffsets({ groupId, topics: [topic] });
      return Number(partitions.find(({ partition }) => partition === 0).offset);
    },
  };
}

describe('a consumer', () => {
  it('stores a poison record once, with its bytes and place, and commits past it', async () => {
    const { send, consume, effects, committed, db, admin, topic, groupId } = await startTopic();
    const poison = Buffer.from([0xff, 0x00, 0x7b]);
    await send(['1', poison, '2']);
    const first = consume();
    await eventually('the commit', async () => (await committed()) === 3);
    await first.stop();

    await admin.setOffsets({ groupId, topic, partitions: [{ partition: 0, offset: '0' }] });
    consume();
    await eventually('the second commit', async () => (await committed()) === 3);
    expect(await effects()).toEqual(['1', '2']);
    expect(await db.deadLetter.findMany()).toMatchObject([
      {
        topic,
        partition: 0,
        offset: 1n,
        value: new Uint8Array(poison),
        reason: expect.stringContaining('not JSON'),
      },
    ]);
  });

  it('commits no offset past a message that could not be stored', async () => {
    const { send, consume, effects, committed } = await startTopic();
    await send(['0', '1', '2', '3', '4', '5', '6']);
    let failures = 0;
    const failing = consume(async (id) => {
      if (id === '5' && ++failures) throw new Error('the disk is full');
    });
    await eventually('retries', () => failures >= 3);
    await failing.stop();
    expect(await effects()).not.toContain('5');
    expect(await committed()).toBeLessThanOrEqual(5);

    consume();
    await eventually('the commit', async () => (await committed()) === 7);
    expect(await effects()).toHaveLength(7);
  });

  it('reads a topic from its beginning that was made anew, and grew, while a message was handled', async () => {
    const { send, consume, effects, admin, topic } = await startTopic();
    await send(['10', '11']);
    let release;
    const released = new Promise((resolve) => (release = resolve));
    let isHandling = false;
    consume(() => ((isHandling = true), released));
    await eventually('the handler', () => isHandling);
    await admin.deleteTopics({ topics: [topic] });
    const topics = [{ topic, numPartitions: PARTITIONS_PER_TOPIC }];
    await eventually('the new topic', () => admin.createTopics({ topics, waitForLeaders: false }));
    await send(['20', '21', '22']);
    release();
    await eventually('every message', async () => (await effects()).length === 5);
    expect(await effects()).toEqual(['10', '11', '20', '21', '22']);
  });

  it('waits out a database outage, shows its lag, and makes no dead letter of it', async () => {
    const { send, consume, effects, committed, db, postgres } = await startTopic();
    const { health } = consume();
    // It joins only once Postgres has shown that the topics are this installation's.
    await eventually('the consumer to join', () => health.readiness().details['consumer reader'].connected);
    await postgres.refuse();
    await send(['1', '2']);
    await eventually('the lag to show', () => health.readiness().details['consumer reader'].lag === 2);
    await eventually('the outage to show', () => health.readiness().status === 'unavailable');
    await postgres.restore();
    await eventually('the commit', async () => (await committed()) === 2);
    expect([await effects(), await db.deadLetter.count()]).toEqual([['1', '2'], 0]);
  });

  it('replays a dead letter on request, and keeps it if it is refused again', async () => {
    const { send, consume, effects, db } = await startTopic();
    let refusal = 'no such pipeline';
    await send(['1']);
    consume(async () => {
      if (refusal) throw new Refusal('not-found', refusal);
    });
    const { id } = await eventually('the letter', () => db.deadLetter.findFirst());
    refusal = 'still none';
    await requestReplay(db, id);
    await eventually('the new reason', () =>
      db.deadLetter.count({ where: { state: 'dead', reason: 'still none' } }),
    );
    refusal = '';
    await requestReplay(db, id);
    await eventually('the replay', () => db.deadLetter.count({ where: { state: 'replayed' } }));
    expect(await effects()).toEqual(['1']);
  });
});
