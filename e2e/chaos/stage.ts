/** Sets up the private servers, the cluster and the services of one trial. */
import { join } from 'node:path';
import * as local from '@flintwheel/local-stack';
import { SERVICE_NAMES } from '@flintwheel/service';
import { startFaultProxy, startReplicatedPostgres, startScriptedLivy } from '@flintwheel/testing';
import { startProduct } from '@flintwheel/testing/product';
import { TEST_SPARK_CONF } from '../../libs/testing/src/stack/components';
import type { Cluster } from './cluster';
import type { Servers } from './inflict';
import { Journal } from './journal';
import { RealCluster } from './real-cluster';
import { ScriptedCluster } from './scripted-cluster';
import { World } from './world';

export interface StageOptions {
  dir: string;
  kit: boolean;
  real: boolean;
  launchGraceMs: number;
}

/** Takes a step of the tear-down. They must be run last first, also after a failure here. */
export type Defer = (step: () => Promise<unknown>) => void;

export async function setStage(
  { dir, kit, real, launchGraceMs }: StageOptions,
  defer: Defer,
): Promise<{ world: World; servers: Servers }> {
  const port = await local.freePort();
  const kafkaLink = await startFaultProxy({ host: '127.0.0.1', port });
  defer(() => kafkaLink.close());
  const postgres = await startReplicatedPostgres();
  defer(() => postgres.dispose());
  const kafka = await local.startKafka({ dir, port, advertisedPort: kafkaLink.port });
  defer(() => kafka.stop());
  const brokers = `${kafkaLink.host}:${kafkaLink.port}`;

  const journal = new Journal();
  const accidents: string[] = [];
  const cluster: Cluster = real
    ? new RealCluster(await local.startLivy({ dir, conf: TEST_SPARK_CONF }), journal, join(dir, 'jobs'))
    : new ScriptedCluster(await startScriptedLivy(), journal, brokers, (error) =>
        accidents.push(String(error)),
      );
  defer(() => cluster.close());

  const product = await startProduct({
    servers: { DATABASE_URL: postgres.url, KAFKA_BROKERS: brokers },
    services: Object.fromEntries(SERVICE_NAMES.map((name) => [name, 2])),
    // Only real jobs need the kit to be built. The world turns it on or off.
    kit: kit && real,
    settings: { FLINTWHEEL_LAUNCH_GRACE: `${launchGraceMs}ms` },
    start: false,
  });
  defer(() => product.close());
  product.service('job-scheduler', 1).settings.FLINTWHEEL_REPORT_BY = 'http';
  const world = await World.around({ product, cluster, journal, accidents, kit });
  defer(() => Promise.all([world.close(), ...product.services.map((service) => service.kill())]));
  return { world, servers: { postgres, kafka, kafkaLink } };
}
