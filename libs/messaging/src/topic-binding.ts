/**
 * Binds one consumer's life to its topics as they were at its start. A topic that is deleted and made anew
 * has the old one's name and offsets, so a consumer that went on would pass over its first messages.
 * Kafka drops a group's offsets with the topic, but takes a late commit as one for the new topic. So each
 * commit carries the topic's id, and an offset with another id counts as none.
 */
import { type Broker, type Cluster, type PartitionAssigner, PartitionAssigners } from 'kafkajs';
import { fetchTopicId } from './topic-id';

const STAMP = 'topic id ';
const NO_OFFSET = '-1';

export class TopicBinding {
  private readonly ids = new Map<string, string>();
  private readonly stamping = new WeakSet<Broker>();
  private cluster?: Cluster;

  /** kafkajs shows a consumer's connections to its assigners alone. */
  readonly assigner: PartitionAssigner = (group) => {
    const cluster = (this.cluster = group.cluster);
    const findBroker = cluster.findBroker.bind(cluster);
    cluster.findBroker = async (node) => this.stampOffsets(await findBroker(node));
    return PartitionAssigners.roundRobin(group);
  };

  /** Call it once the consumer has subscribed, and before it runs. */
  async bind(topics: string[]): Promise<void> {
    for (const topic of topics) this.ids.set(topic, await this.ask(topic));
  }

  idOf(topic: string): string {
    return this.ids.get(topic) ?? '';
  }

  /** Throws if the topic is gone or is another. If not, what was fetched from the partition so far is its. */
  async confirm(topic: string, partition?: number): Promise<void> {
    if ((await this.ask(topic, partition)) !== this.idOf(topic))
      throw new Error(`The topic ${topic} was made anew, and is read as a new one.`);
  }

  private async ask(topic: string, partition?: number): Promise<string> {
    const { cluster } = this;
    const led = cluster
      ?.findTopicPartitionMetadata(topic)
      .find(({ partitionId, leader }) => leader >= 0 && partitionId === (partition ?? partitionId));
    if (!cluster || !led) throw new Error(`The topic ${topic} has no leader.`);
    return fetchTopicId(await cluster.findBroker({ nodeId: String(led.leader) }), topic);
  }

  private stampOffsets(broker: Broker): Broker {
    if (this.stamping.has(broker)) return broker;
    this.stamping.add(broker);
    const [commit, fetch] = [broker.offsetCommit.bind(broker), broker.offsetFetch.bind(broker)];
    broker.offsetCommit = (request) =>
      commit({
        ...request,
        topics: request.topics.map(({ topic, partitions }) => ({
          topic,
          partitions: partitions.map((place) => ({ ...place, metadata: this.stampOf(topic) })),
        })),
      });
    broker.offsetFetch = async (request) => {
      const reply = await fetch(request);
      for (const { topic, partitions } of reply.responses) {
        for (const place of partitions as { offset: string; metadata?: string | null }[]) {
          // An offset that an operator has set has no stamp.
          if (place.metadata?.startsWith(STAMP) && place.metadata !== this.stampOf(topic))
            place.offset = NO_OFFSET;
        }
      }
      return reply;
    };
    return broker;
  }

  private stampOf(topic: string): string {
    return this.idOf(topic) && STAMP + this.idOf(topic);
  }
}
