import { databaseSettings } from '@flintwheel/database';
import { clustersOf } from '@flintwheel/livy';
import { kafkaSettings } from '@flintwheel/messaging';
import { combinedSetting, durationSetting, httpUrlSetting } from '@flintwheel/service';
import { z } from 'zod';
import { readJobKafkaUser } from './executors/batch/job-kafka';

export const schedulerSettings = {
  ...databaseSettings,
  ...kafkaSettings,
  clusters: combinedSetting(clustersOf),
  FLINTWHEEL_PUBLIC_URL: httpUrlSetting.optional(),
  FLINTWHEEL_KEEPER_URL: httpUrlSetting.optional(),
  /** The brokers as the cluster reaches them, where that differs. */
  FLINTWHEEL_JOB_KAFKA_BROKERS: kafkaSettings.KAFKA_BROKERS.optional(),
  jobKafkaUser: combinedSetting(readJobKafkaUser),
  FLINTWHEEL_REPORT_BY: z.enum(['kafka', 'http'], 'must be kafka or http.').default('kafka'),
  FLINTWHEEL_POLL_INTERVAL: durationSetting('1s'),
  /** How often a path that a run waits for is looked at. */
  FLINTWHEEL_PATH_INTERVAL: durationSetting('15s'),
  FLINTWHEEL_LAUNCH_GRACE: durationSetting('60s'),
  /** Longer than Kafka takes to hand a killed replica's partitions, with their reports, to another. */
  FLINTWHEEL_REPORT_GRACE: durationSetting('30s'),
  /** How often a job with the kit says that it runs. It is silent after three times as long. */
  FLINTWHEEL_CHECK_IN_INTERVAL: durationSetting('10s'),
};
