import { databaseSettings } from '@flintwheel/database';
import { metastoreSettings } from '@flintwheel/hive/keeping';
import { clustersOf } from '@flintwheel/livy';
import { contextSettings } from '@flintwheel/livy-sql/keeping';
import { kafkaSettings } from '@flintwheel/messaging';
import { combinedSetting, durationSetting } from '@flintwheel/service';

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
