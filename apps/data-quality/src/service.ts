import { guardApi } from '@flintwheel/access';
import { announcePresence, databaseSettings, openDatabase } from '@flintwheel/database';
import { jobStateEvent } from '@flintwheel/events';
import { clustersOf, watchClusters } from '@flintwheel/livy';
import { SparkSessions } from '@flintwheel/livy-sql';
import { Bus, decodeEvent, kafkaSettings, startConsumer, watchKafka } from '@flintwheel/messaging';
import {
  combinedSetting,
  durationSetting,
  httpUrlSetting,
  type ServiceDefinition,
  wholeNumberSetting,
} from '@flintwheel/service';
import { Gate } from './gate';
import { exposeMetrics } from './metrics';
import { serveChecks } from './routes';

const settings = {
  ...databaseSettings,
  ...kafkaSettings,
  clusters: combinedSetting(clustersOf),
  FLINTWHEEL_PUBLIC_URL: httpUrlSetting.optional(),
  FLINTWHEEL_POLL_INTERVAL: durationSetting('1s'),
  FLINTWHEEL_CHECKS_AT_ONCE: wholeNumberSetting(1, 10_000)
    .default(64)
    .describe('How many jobs one replica checks at once on one cluster, and how many it publishes.'),
};

export const dataQuality: ServiceDefinition<typeof settings> = {
  name: 'data-quality',
  settings,
  start(service) {
    const { settings } = service;
    const db = openDatabase(service, settings.DATABASE_URL);
    guardApi(service, db);
    announcePresence(service, db);
    exposeMetrics(service.metrics, db);
    const { clusters } = settings;
    const spark = new SparkSessions(service, db, clusters);
    const gate = new Gate(service, db, spark, {
      sweepIntervalMs: settings.FLINTWHEEL_POLL_INTERVAL,
      roundsPerCluster: settings.FLINTWHEEL_CHECKS_AT_ONCE,
      publicUrl: settings.FLINTWHEEL_PUBLIC_URL,
    });
    serveChecks(service, spark, clusters);

    const bus = new Bus(service, settings);
    watchKafka(service, bus);
    watchClusters(service, clusters);
    startConsumer(service, db, bus, {
      name: 'data-quality',
      topics: [bus.prefixed('job-states')],
      // An event only saves the wait for the next sweep, so old ones are of no use.
      startAt: 'newest',
      handle(message) {
        const { state, reasonCode } = decodeEvent(jobStateEvent, message).data;
        if (state === 'checking') (reasonCode === 'publishing' ? gate.publications : gate.checks).wake();
      },
    });
  },
};
