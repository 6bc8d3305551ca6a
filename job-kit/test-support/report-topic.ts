/** A topic of its own on the real Kafka, read as the scheduler would read it. */
import {
  attemptReported,
  badgeOfSignature,
  badgeOfToken,
  reportEventId,
  signedText,
  signReport,
} from '@flintwheel/events';
import { uniqueTopicPrefix } from '@flintwheel/testing';
import { eventually } from '@flintwheel/testing/product';
import { Kafka, logLevel } from 'kafkajs';

function verified(message, { attemptId, token }) {
  const event = attemptReported.parse(JSON.parse(message.value.toString()));
  expect(event).toMatchObject({
    id: reportEventId(attemptId),
    subject: attemptId,
    data: { attemptId },
  });
  const badge = badgeOfToken(token);
  if (badge) expect(badgeOfSignature(event.signature, signedText(event.data))).toEqual(badge);
  else expect(event.signature).toBe(signReport(token, event.data));
  const { attemptId: _, ...report } = event.data;
  return report;
}

export async function startTopic(brokers) {
  const topic = `${uniqueTopicPrefix()}.job-reports`;
  const kafka = new Kafka({ brokers: brokers.split(','), logLevel: logLevel.NOTHING });
  const admin = kafka.admin();
  await admin.createTopics({ topics: [{ topic, numPartitions: 1 }], waitForLeaders: false });
  const consumer = kafka.consumer({ groupId: topic, maxWaitTimeInMs: 200 });
  // A busy broker knows of a new topic only after a while.
  await eventually('the topic', () => admin.fetchTopicOffsets(topic));
  await consumer.subscribe({ topic, fromBeginning: true });
  const messages = [];
  await consumer.run({ eachMessage: async ({ message }) => void messages.push(message) });
  return {
    topic,
    /** Reads to the topic's end first, so an empty list means that the job has sent nothing. */
    async reportsOf(job) {
      const [{ high }] = await admin.fetchTopicOffsets(topic);
      await eventually('the end of the topic', () => messages.length >= Number(high));
      const own = messages.filter(({ key }) => key.toString() === job.runId);
      return own.map((message) => verified(message, job));
    },
    async stop() {
      await consumer.disconnect();
      await admin.deleteTopics({ topics: [topic] });
      await admin.disconnect();
    },
  };
}
