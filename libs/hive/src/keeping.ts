/** What heartbeat-keeper runs. It is apart, so that the other services do not load the Thrift client. */
export type { Beater } from './heartbeats/beater';
export { HiveKeeper, keptThrough } from './heartbeats/hive-keeper';
export { Pace } from './heartbeats/pace';
export { type HiveLock, Metastore } from './metastore/metastore';
export { MetastoreUnavailable } from './metastore/pool';
export { createPool, metastoreSettings } from './metastore/settings';
