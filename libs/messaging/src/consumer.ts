// Hands every message to its handler at least once. An offset is committed only after the effects of
// all messages up to it, or their dead letters, are in Postgres. An outage is retried for ever.
import { type Database, loopWhileWork, Prisma } from '@flintwheel/database';
import { describeError, pause, Refusal, type Runtime } from '@flintwheel/service';
import type { Consumer as KafkaConsumer, EachBatchPayload } from 'kafkajs';
import { UNREADABLE_HEADER, UNREADABLE_REASON } from './codecs';
import { replayRequested, storeDeadLetter } from './dead-letters';
import { type Bus, PARTITIONS_PER_TOPIC } from './kafka';
import { ownTopics } from './ownership';
import { canNeverBeHandled, type Message, type Subscription, type TopicStart } from './subscription';
import { TopicBinding } from './topic-binding';

export const MESSAGES_AT_ONCE = 250;
const RETRY_PAUSE_MS = 500;
const REPLAY_POLL_MS = 2000;
/** How long a killed replica's partitions wait for another. Brokers allow no less than 6 s. */
const SESSION_TIMEOUT_MS = 10_000;
/** A consumer that sends no heartbeat for so long has lost its session, though kafkajs may never say so. */
const SILENCE_LIMIT_MS = 2 * SESSION_TIMEOUT_MS;
const JOIN_LIMIT_MS = 60_000;
/** How often a consumer asks whether its topics are still the ones that it began with. */
const HEARTBEATS_PER_CONFIRMATION = 4;

/** A waiting fetch returns as soon as a message comes. A long wait makes idling cheap, and stopping slow. */
const fetchWaitMs = (pollMs = 1000) => Math.max(500, Math.min(SESSION_TIMEOUT_MS / 4, 2.5 * pollMs));

type Received = Message & { unreadable: boolean };

interface Life {
  consumer: KafkaConsumer;
  binding: TopicBinding;
  start: TopicStart | undefined;
  stopping: AbortSignal;
}

export interface Consumer {
  stop(): Promise<void>;
}

export function startConsumer(
  runtime: Runtime & { settings?: object & { FLINTWHEEL_POLL_INTERVAL?: number } },
  db: Database,
  bus: Bus,
  subscription: Subscription,
): Consumer {
  const { name, topics } = subscription;
  const lagByPartition = new Map<string, number>();
  let lastFailure: string | undefined;

  function showStatus(connected: boolean): void {
    const lag = [...lagByPartition.values()].reduce((sum, messages) => sum + messages, 0);
    runtime.health.details[`consumer ${name}`] = { connected, lag };
  }

  /** True once the message is dealt with, one way or the other. */
  async function tryToSettle({ unreadable, ...message }: Received): Promise<boolean> {
    const { topic, partition, offset } = message;
    try {
      const handle = async () => {
        if (unreadable) throw new Refusal('invalid', UNREADABLE_REASON);
        await subscription.handle(message);
      };
      await handle().catch(async (error: unknown) => {
        if (!canNeverBeHandled(error)) throw error;
        await storeDeadLetter(db, name, message, error);
        runtime.log.warn('stored a dead letter', { topic, partition, offset, cause: describeError(error) });
      });
      return true;
    } catch (error) {
      const place = { topic, partition, offset };
      lastFailure = runtime.health.report(error, 'handling a message failed; retrying', place, lastFailure);
      return false;
    }
  }

  async function settleBatch(
    { consumer, binding, start, stopping }: Life,
    payload: EachBatchPayload,
  ): Promise<void> {
    const { topic, partition, messages, highWatermark } = payload.batch;
    const topicId = start?.topicId ?? binding.idOf(topic);
    const first = Number(start?.firstOffsets[partition] ?? 0);
    // A topic that ends before that offset has been made anew, on a broker that gives no ids.
    if (Number(messages[0]?.offset) < first && first <= Number(highWatermark))
      return consumer.seek({ topic, partition, offset: String(first) });
    const noteLag = (nextOffset: number) => {
      lagByPartition.set(`${topic}/${partition}`, Number(highWatermark) - nextOffset);
      showStatus(true);
    };
    for (let at = 0; at < messages.length; at += MESSAGES_AT_ONCE) {
      const group = messages.slice(at, at + MESSAGES_AT_ONCE);
      let open = group.map(({ offset, key, value, headers = {} }): Received => ({
        topic,
        topicId,
        partition,
        offset,
        key,
        value,
        unreadable: UNREADABLE_HEADER in headers,
      }));
      noteLag(Number(open[0]?.offset));
      while (open.length > 0) {
        if (stopping.aborted || !payload.isRunning() || payload.isStale()) return;
        const settled = await Promise.all(open.map(tryToSettle));
        open = open.filter((_, index) => !settled[index]);
        if (open.length > 0) await pause(RETRY_PAUSE_MS, stopping);
        await payload.heartbeat();
      }
      for (const { offset } of group) payload.resolveOffset(offset);
    }
    noteLag(Number(payload.batch.lastOffset()) + 1);
  }

  /** One consumer's life. kafkajs stops for good on some errors, so every crash gets a new one. */
  async function consume(stopping: AbortSignal): Promise<void> {
    const binding = new TopicBinding();
    const consumer = bus.kafka.consumer({
      groupId: bus.prefixed(name),
      partitionAssigners: [binding.assigner],
      sessionTimeout: SESSION_TIMEOUT_MS,
      rebalanceTimeout: 15_000,
      heartbeatInterval: 1000,
      maxWaitTimeInMs: fetchWaitMs(runtime.settings?.FLINTWHEEL_POLL_INTERVAL),
      allowAutoTopicCreation: false,
      retry: { restartOnFailure: () => Promise.resolve(false) },
    });
    let finish: (crash?: Error) => void = () => undefined;
    const finished = new Promise<Error | undefined>((resolve) => (finish = resolve));
    const onAbort = () => finish();
    stopping.addEventListener('abort', onAbort);
    consumer.on(consumer.events.CRASH, ({ payload }) => finish(payload.error));
    let watchdog: NodeJS.Timeout | undefined;
    const expectLifeWithin = (ms: number) => {
      clearTimeout(watchdog);
      watchdog = setTimeout(() => finish(new Error('The consumer has gone silent.')), ms).unref();
    };
    expectLifeWithin(JOIN_LIMIT_MS);
    consumer.on(consumer.events.REBALANCING, () => expectLifeWithin(JOIN_LIMIT_MS));
    /** Ends this life, unless the topic is still the one that it began with. */
    const confirm = (topic: string, partition?: number) =>
      binding.confirm(topic, partition).then(
        () => true,
        (error: Error) => (finish(error), false),
      );
    let heartbeats = 0;
    consumer.on(consumer.events.HEARTBEAT, () => expectLifeWithin(SILENCE_LIMIT_MS));
    const stopConfirming = consumer.on(consumer.events.HEARTBEAT, () => {
      if (++heartbeats % HEARTBEATS_PER_CONFIRMATION === 0) for (const topic of topics) void confirm(topic);
    });
    consumer.on(consumer.events.GROUP_JOIN, () => {
      lagByPartition.clear();
      showStatus(true);
      bus.health.up();
    });
    try {
      await bus.ensureTopics();
      await ownTopics(runtime, db, bus);
      await consumer.connect();
      await consumer.subscribe({ topics, fromBeginning: subscription.startAt !== 'newest' });
      await binding.bind(topics);
      const start = await subscription.startOf?.(binding.idOf(topics[0] ?? ''));
      await consumer.run({
        eachBatchAutoResolve: false,
        partitionsConsumedConcurrently: PARTITIONS_PER_TOPIC * topics.length,
        async eachBatch(payload) {
          if (start && !(await confirm(payload.batch.topic, payload.batch.partition))) return;
          await settleBatch({ consumer, binding, start, stopping }, payload);
        },
      });
      const crash = await finished;
      if (crash) throw crash;
    } finally {
      stopping.removeEventListener('abort', onAbort);
      // A question during the disconnect would open a connection that nobody closes.
      stopConfirming();
      clearTimeout(watchdog);
      showStatus(false);
      await consumer.disconnect();
    }
  }

  showStatus(false);
  const work = () => Prisma.sql`SELECT FROM dead_letters WHERE state = 'replaying'`;
  const replaying = { name: `replaying dead letters of ${name}`, intervalMs: REPLAY_POLL_MS, work };
  const loops = [
    runtime.loop(`consuming for ${name}`, RETRY_PAUSE_MS, consume),
    loopWhileWork(runtime, db, replaying, () => replayRequested(db, subscription)),
  ];
  return {
    async stop() {
      await Promise.all(loops.map((loop) => loop.stop()));
      delete runtime.health.details[`consumer ${name}`];
    },
  };
}
