export type { Session } from '@flintwheel/database';
export { Audits } from './audits';
export { type Finding, type Held, type Holding, Holdings, keyOf, nameOf } from './holdings';
export { readOverview } from './overview';
export { belongsToAttempt, handlesIn, parseHandle, Sessions } from './sessions';
export { RESTART_LEASES_IF_HELD, retractLockLosses } from './restores';
