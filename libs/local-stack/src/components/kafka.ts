// One Apache Kafka node in KRaft mode, both broker and controller.
import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { assetPath, writeProperties, type Properties } from '../files';
import { buildGuard, fetchKafka } from '../install/artifacts';
import { javaProgram } from '../java';
import { Daemon } from '../process/daemon';
import { freePort, LOOPBACK } from '../process/ports';
import { run } from '../process/run';
import { type ComponentOptions, guestsOption } from './options';

export interface KafkaOptions extends ComponentOptions {
  /** Where clients are told to connect, if a proxy stands before the broker. */
  advertisedPort?: number;
  /** Ports by protocol, such as SASL_SSL, beside the plain one. */
  listeners?: Record<string, number>;
  /** For `kafka-storage format`, which runs at the first start. */
  formatArguments?: string[];
  conf?: Properties;
}

export type Kafka = Daemon & { brokers: string; port: number };

export async function startKafka(options: KafkaOptions): Promise<Kafka> {
  const classpath = [join(await fetchKafka(options), '*'), await buildGuard(options)];
  const home = join(options.dir, 'kafka');
  const port = options.port ?? (await freePort());
  const logging = `-Dlog4j2.configurationFile=${assetPath('kafka', 'log4j2.properties')}`;
  const java = (flags: string[], ...main: string[]) =>
    javaProgram(home, ['-Xms64m', '-Djava.net.preferIPv4Stack=true', logging, ...flags], classpath, main);

  const daemon: Daemon = new Daemon({
    name: 'kafka',
    dir: options.dir,
    async prepare(signal) {
      await mkdir(home, { recursive: true });
      const controllerPort = await freePort();
      const ports = { PLAINTEXT: port, ...options.listeners, CONTROLLER: controllerPort };
      const configure = (folder: string) =>
        writeProperties(join(home, 'server.properties'), {
          ...serverProperties(controllerPort),
          listeners: addresses(ports),
          'advertised.listeners': addresses({
            PLAINTEXT: options.advertisedPort ?? port,
            ...options.listeners,
          }),
          ...options.conf,
          'log.dirs': folder,
        });
      if (!existsSync(join(home, 'data'))) {
        await rm(join(home, 'data.partial'), { recursive: true, force: true });
        await configure('data.partial');
        const clusterId = `--cluster-id=${randomBytes(16).toString('base64url')}`;
        const format = ['format', '--config=server.properties', clusterId];
        await run(java([], 'kafka.tools.StorageTool', ...format, ...(options.formatArguments ?? [])), signal);
        await rename(join(home, 'data.partial'), join(home, 'data'));
      }
      await configure('data');
      const guard = [
        '-Djava.security.manager=dev.flintwheel.guard.OwnerOnlyAccepts',
        `-Dflintwheel.ports=${Object.values(ports).join()}`,
        guestsOption(options),
      ];
      return java(guard, 'kafka.Kafka', 'server.properties');
    },
    // The port accepts connections before the broker has joined its own cluster.
    isReady: async () => (await daemon.output()).includes('Kafka Server started'),
  });
  await daemon.start(options.signal);
  return Object.assign(daemon, { brokers: `${LOOPBACK}:${port}`, port });
}

const addresses = (ports: Record<string, number>) =>
  Object.entries(ports)
    .map(([protocol, port]) => `${protocol}://${LOOPBACK}:${port}`)
    .join(',');

function serverProperties(controllerPort: number): Properties {
  return {
    'node.id': 1,
    'process.roles': 'broker,controller',
    'controller.listener.names': 'CONTROLLER',
    'listener.security.protocol.map':
      'CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL,SASL_PLAINTEXT:SASL_PLAINTEXT',
    'controller.quorum.voters': `1@${LOOPBACK}:${controllerPort}`,
    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 1,
    'transaction.state.log.replication.factor': 1,
    'transaction.state.log.min.isr': 1,
    'transaction.state.log.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 1000,
    // With no replica, only the disk can keep an acknowledged event through a power cut.
    'log.flush.interval.messages': 1,
    // There is no other broker to hand partitions to.
    'controlled.shutdown.enable': false,
    'metadata.max.idle.interval.ms': 0,
    'log.cleaner.dedupe.buffer.size': 8 * 1024 * 1024,
    'log.index.size.max.bytes': 1024 * 1024,
    'num.network.threads': 2,
    'num.io.threads': 4,
    'background.threads': 2,
  };
}
