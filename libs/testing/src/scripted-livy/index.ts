export type { ScriptedBatch } from './batch';
export type { Fault, FaultHandle, Route } from './faults';
export { playCheckIns, type PlayedCheckIns } from './play-check-ins';
export { playKit } from './play-kit';
export { startScriptedLivy, type ScriptedLivy, type ScriptedLivyOptions } from './server';
