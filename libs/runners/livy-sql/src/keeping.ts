/** What heartbeat-keeper runs: it starts and ends the contexts, and follows its sessions' statements. */
export { ContextFleet } from './contexts/fleet';
export { drain } from './contexts/retire';
export { contextSettings } from './contexts/settings';
export { StatementFollower } from './statements/follower';
export { StatementQueue } from './statements/queue';
