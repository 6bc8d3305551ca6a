import type { DirectTransaction } from '@flintwheel/database';
import type { Definitions } from '@flintwheel/runs';
import type { Store } from '../store';
import { findLacking, findSupplied, markStale } from './inputs';
import { load } from './load';
import { engineLock } from './lock';
import { findAdmissible, findStartable } from './queues';
import { write } from './write';

export const postgresStore = (tx: DirectTransaction, definitions: Definitions): Store => ({
  lock: (wanted) => tx.send(engineLock(wanted)),
  load: (wanted) => load(tx, definitions, wanted),
  write: (changes) => write(tx, changes),
  markStale: (runIds) => markStale(tx, runIds),
  findSupplied: (runIds, ready, now) => findSupplied(tx, runIds, ready, now),
  findLacking: (runId) => findLacking(tx, runId),
  findAdmissible: (pipelines) => findAdmissible(tx, pipelines),
  findStartable: (depth, fullDestinations) => findStartable(tx, depth, fullDestinations),
});
