import { type ClusterConfig, LivyClient } from '@flintwheel/livy';
import { LRUCache } from 'lru-cache';
import { Channel } from './channel';
import { SparkError } from './errors';

const MAX_CHANNELS = 1000;

/** This process's ways to Livy and to the runtimes. */
export class Clusters {
  private readonly clients: Map<string, LivyClient>;
  private readonly channels = new LRUCache<string, Channel>({ max: MAX_CHANNELS });

  constructor(configs: ReadonlyMap<string, ClusterConfig>) {
    this.clients = new Map([...configs].map(([name, config]) => [name, new LivyClient(config)]));
  }

  livy(cluster: string): LivyClient {
    const client = this.clients.get(cluster);
    if (client) return client;
    const known = [...this.clients.keys()].join(', ') || 'none';
    throw new SparkError(
      'sql',
      `There is no cluster ${JSON.stringify(cluster)} (known: ${known}). Set LIVY_URL, or add it to FLINTWHEEL_CLUSTERS.`,
    );
  }

  channel({ id, cluster }: { id: string; cluster: string }, bootId: string): Channel {
    const channel = this.channels.get(bootId) ?? new Channel(this.livy(cluster), id, bootId);
    this.channels.set(bootId, channel);
    return channel;
  }
}
