/** Replicas of the services as processes, with a proxy on each of their connections. */
import { setMaxListeners } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiClient, ApiError } from '@flintwheel/api';
import { describeError, type ServiceName } from '@flintwheel/service';
import { type FaultProxy, startFaultProxy } from '@flintwheel/testing';
import { KafkaReporter, type Product, type ServiceProcess } from '@flintwheel/testing/product';
import { Pool } from 'pg';
import type { Cluster } from './cluster';
import type { Journal } from './journal';

const RETRY_PAUSE_MS = 300;

/** A second cluster. It is the same Livy behind a link of its own, which can hang alone. */
export const FAR = 'far';

export interface Replica {
  name: string;
  process: ServiceProcess;
  postgresLink: FaultProxy;
}

interface Parts {
  product: Product;
  cluster: Cluster;
  journal: Journal;
  /** Whatever went wrong that no fault explains. */
  accidents: string[];
  kit: boolean;
}

export class World {
  readonly product: Product;
  readonly cluster: Cluster;
  readonly journal: Journal;
  readonly accidents: string[];
  readonly replicas: Replica[] = [];
  /** Through the balancer, as clients and jobs reach the API. */
  readonly api: ApiClient;
  readonly kafka: KafkaReporter;
  /** The keys of the messages that must end as dead letters. */
  readonly poison = new Set<string>();
  readonly #db: Pool;
  readonly #closing = new AbortController();

  private constructor(
    parts: Parts,
    readonly balancer: FaultProxy,
    readonly livyLink: FaultProxy,
    readonly farLink: FaultProxy,
  ) {
    ({
      product: this.product,
      cluster: this.cluster,
      journal: this.journal,
      accidents: this.accidents,
    } = parts);
    const { settings } = this.product;
    this.api = new ApiClient(balancer.route(settings.FLINTWHEEL_URL), settings.FLINTWHEEL_TOKEN);
    this.kafka = new KafkaReporter(settings.KAFKA_BROKERS);
    // A connection that lived longer would stay on a primary that has been replaced.
    this.#db = new Pool({ connectionString: settings.DATABASE_URL, max: 3, maxLifetimeSeconds: 1 }).on(
      'error',
      () => undefined,
    );
    this.#db.on('connect', (client) => client.on('error', () => undefined));
    setMaxListeners(0, this.closed);
  }

  /** The product's services must not have been started. */
  static async around(parts: Parts): Promise<World> {
    const { product, cluster, kit } = parts;
    let turn = 0;
    const balancer = await startFaultProxy(() => ({
      host: '127.0.0.1',
      port: schedulerFor(product, turn++).port,
    }));
    const world = new World(
      parts,
      balancer,
      await startFaultProxy(cluster.url),
      await startFaultProxy(cluster.url),
    );
    await product.write({
      'clusters.yaml': JSON.stringify({ [FAR]: { url: world.farLink.route(cluster.url) } }),
    });
    for (const process of product.services) {
      const name = `${process.name}-${world.replicasOf(process.name).length}`;
      const postgresLink = await startFaultProxy(product.settings.DATABASE_URL);
      Object.assign(process.settings, {
        DATABASE_URL: postgresLink.route(product.settings.DATABASE_URL),
        PGAPPNAME: name,
        LIVY_URL: world.livyLink.route(cluster.url),
        FLINTWHEEL_CLUSTERS: join(product.dir, 'clusters.yaml'),
        FLINTWHEEL_PUBLIC_URL: kit ? world.api.url : 'off',
      });
      world.replicas.push({ name, process, postgresLink });
    }
    return world;
  }

  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  replicasOf(service: ServiceName): Replica[] {
    return this.replicas.filter(({ process }) => process.name === service);
  }

  /** Past the balancer, so that a request which is not answered cannot take effect later. */
  directApi(turn: number): ApiClient {
    return new ApiClient(schedulerFor(this.product, turn).url, this.product.settings.FLINTWHEEL_TOKEN);
  }

  topic(name: string): string {
    return `${this.product.settings.FLINTWHEEL_TOPIC_PREFIX}.${name}`;
  }

  /** Past the proxies. */
  async query<Row extends object>(sql: string, values: unknown[] = []): Promise<Row[]> {
    return (await this.#db.query(sql, values)).rows as Row[];
  }

  async start(): Promise<void> {
    await Promise.all(this.replicas.map(({ process }) => process.start().then(() => process.ready())));
  }

  async crash(victims: Replica[], downMs = 0): Promise<void> {
    await Promise.all(victims.map(({ process }) => process.kill()));
    await this.sleep(downMs);
    await Promise.all(victims.map(({ process }) => process.start()));
  }

  /** Rejects once the world is closed, which ends whatever still goes on in it. */
  sleep(ms: number): Promise<void> {
    return sleep(ms, undefined, { signal: this.closed });
  }

  /** Tries until it works, as a careful client would. An outage must look like one, not like a bug. */
  async persist<Result>(attempt: () => Promise<Result>): Promise<Result> {
    for (let isNoted = false; ; await this.sleep(RETRY_PAUSE_MS)) {
      try {
        return await attempt();
      } catch (error) {
        if (isNoted || !(error instanceof ApiError) || error.passing) continue;
        this.note(error);
        isNoted = true;
      }
    }
  }

  readonly note = (error: unknown): void => {
    if (!this.closed.aborted) this.accidents.push(describeError(error));
  };

  /** The product and the cluster are their maker's to close. */
  async close(): Promise<void> {
    this.#closing.abort();
    const links = [
      this.balancer,
      this.livyLink,
      this.farLink,
      ...this.replicas.map(({ postgresLink }) => postgresLink),
    ];
    await Promise.all([...links.map((link) => link.close()), this.kafka.close(), this.#db.end()]);
  }
}

/** In turn among those that serve, as a balancer with health checks would choose. */
function schedulerFor(product: Product, turn: number): ServiceProcess {
  const serving = product.services.filter(({ name, isServing }) => name === 'job-scheduler' && isServing);
  return serving[turn % serving.length] ?? product.service('job-scheduler');
}
