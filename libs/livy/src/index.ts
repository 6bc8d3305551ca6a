export { LivyClient, type SubmitResult } from './client';
export { clustersOf } from './clusters';
export { Credentials, type ClusterConfig } from './config';
export { contextSettingProblem, isReadAtStart, SECRET_TAG } from './context-conf';
export { ClusterConfigError, LivyError } from './errors';
export { LaunchWindow } from './launch-window';
export { isFinalState } from './protocol';
export type { Batch, BatchRequest, LivyState, Session, SessionRequest, Statement } from './protocol';
export { watchClusters } from './watch';
