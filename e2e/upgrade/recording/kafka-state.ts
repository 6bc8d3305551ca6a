import { randomUUID } from 'node:crypto';
import { eventually } from '@flintwheel/testing/product';
import type { Admin, Kafka } from 'kafkajs';
import type { KafkaState } from '../fixture';

/** Every message of the topics behind a prefix, and how far each consumer group has read. */
export async function readKafka(kafka: Kafka, admin: Admin, prefix: string): Promise<KafkaState> {
  const names = (await admin.listTopics()).filter((topic) => topic.startsWith(prefix)).sort();
  const state: KafkaState = { topics: {}, groups: [] };
  let unread = 0;
  for (const topic of names) {
    const ends = await admin.fetchTopicOffsets(topic);
    state.topics[topic] = { partitions: ends.length, messages: [] };
    unread += ends.reduce((sum, { high }) => sum + Number(high), 0);
  }

  const consumer = kafka.consumer({ groupId: randomUUID(), retry: { retries: 20 } });
  try {
    await consumer.subscribe({ topics: names, fromBeginning: true });
    await consumer.run({
      async eachMessage({ topic, partition, message: { key, value, timestamp } }) {
        const at = new Date(Number(timestamp)).toISOString();
        state.topics[topic].messages.push({
          partition,
          at,
          key: key && String(key),
          value: value && String(value),
        });
        unread--;
      },
    });
    await eventually('all messages', () => unread === 0);
  } finally {
    await consumer.disconnect();
  }

  const { groups } = await admin.listGroups();
  for (const groupId of groups.map((group) => group.groupId).sort()) {
    if (!groupId.startsWith(prefix)) continue;
    for (const { topic, partitions } of await admin.fetchOffsets({ groupId }))
      state.groups.push({
        groupId,
        topic,
        partitions: partitions.map(({ partition, offset }) => ({ partition, offset })),
      });
  }
  return state;
}
