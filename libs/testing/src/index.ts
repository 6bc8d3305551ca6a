export { startFaultProxy, type FaultProxy } from './fault-proxy';
export { fuzzing } from './fuzz';
export { type FailOver, type ReplicatedPostgres, startReplicatedPostgres } from './replicated-postgres';
export * from './scripted-livy';
export * from './stack';
