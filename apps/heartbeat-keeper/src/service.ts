import { watchClusters } from '@flintwheel/livy';
import type { ServiceDefinition } from '@flintwheel/service';
import { keepContexts } from './contexts';
import { createKeeper } from './keeper';
import { countLosses, sampleHeartbeats, sampleSessions } from './metrics';
import { endSessions } from './sessions/ending';
import { serveSessions } from './sessions/routes';
import { keeperSettings } from './settings';
import { startKeeping } from './transactions/keeping';
import { serveTransactions } from './transactions/routes';

export const heartbeatKeeper: ServiceDefinition<typeof keeperSettings> = {
  name: 'heartbeat-keeper',
  settings: keeperSettings,
  start(service) {
    const keeper = createKeeper(service);
    // First, so that it stops last.
    const hive = startKeeping(keeper);
    watchClusters(service, service.settings.clusters);
    keepContexts(keeper);
    serveTransactions(keeper, hive);
    serveSessions(keeper, hive);
    endSessions(keeper, hive);
    sampleSessions(service.metrics, keeper.db, [...service.settings.clusters.keys()]);
    countLosses(keeper);
    if (hive) sampleHeartbeats(service, hive.beater);
  },
};
