import { databaseSettings } from '@flintwheel/database';
import { clustersOf } from '@flintwheel/livy';
import { kafkaSettings } from '@flintwheel/messaging';
import { combinedSetting, durationSetting } from '@flintwheel/service';
import { contextSettings } from './contexts/settings';
import { metastoreSettings } from './metastore/settings';

export const keeperSettings = {
  ...databaseSettings,
  ...kafkaSettings,
  ...metastoreSettings,
  ...contextSettings,
  clusters: combinedSetting(clustersOf),
  FLINTWHEEL_HEARTBEAT_INTERVAL: durationSetting('60s').describe(
    'The longest time between heartbeats for a Hive transaction or lock.',
  ),
  FLINTWHEEL_UNKNOWN_SESSION_LIMIT: durationSetting('6h').describe(
    'How long the session of an `unknown` attempt is kept alive.',
  ),
};
