export type { Session } from '@flintwheel/database';
export { Settlements } from './registry/settlements';
export { type Finding, type Held, type Holding, Holdings, keyOf, nameOf } from './registry/holdings';
export { outliner, readOverview } from './registry/overview';
export { belongsToAttempt, handlesIn, parseHandle, Sessions } from './registry/sessions';
export { RESTART_LEASES_IF_HELD, retractLockLosses } from './registry/restores';
