import { guardApi } from '@flintwheel/access';
import { announcePresence, openDatabase } from '@flintwheel/database';
import { LivyClient, watchClusters } from '@flintwheel/livy';
import { Bus, startRelay, watchKafka } from '@flintwheel/messaging';
import { Definitions } from '@flintwheel/runs';
import type { ServiceDefinition } from '@flintwheel/service';
import { deliverAlerts } from './alerts/deliver';
import { followBatches } from './batches/follow';
import { postgresLedger } from './batches/ledger';
import { sendLineage } from './lineage';
import { exposeMetrics } from './metrics';
import { pruneHistory } from './retention/prune';
import { reconcilerSettings } from './settings';

export const stateReconciler: ServiceDefinition<typeof reconcilerSettings> = {
  name: 'state-reconciler',
  settings: reconcilerSettings,
  start(service) {
    const { settings } = service;
    const db = openDatabase(service, settings.DATABASE_URL);
    guardApi(service, db);
    announcePresence(service, db);
    exposeMetrics(service, db);
    const definitions = new Definitions(db);
    const bus = new Bus(service, settings);
    watchKafka(service, bus);
    watchClusters(service, settings.clusters);
    startRelay(service, db, settings.DATABASE_URL, bus, settings.FLINTWHEEL_RELAY_WAKE);
    for (const [name, cluster] of settings.clusters)
      followBatches(service, postgresLedger(service, db, definitions, name), name, new LivyClient(cluster));
    deliverAlerts(service, db, definitions);
    sendLineage(service, db, definitions, bus);
    pruneHistory(service, db, bus);
  },
};
