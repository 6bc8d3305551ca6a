/** What to do next about one batch. It does no I/O. */
import type { BatchState, StopCause } from '@flintwheel/database';
import { type Batch, isFinalState } from '@flintwheel/livy';

/** An attempt whose batch is followed, with Livy's last word on it. */
export interface Watch {
  attemptId: string;
  batchName: string;
  runId: string;
  postedAtMs: number;
  /** Livy has confirmed the POST, or has shown the batch. */
  known: boolean;
  endedAtMs: number | null;
  wasUnknown: boolean;
  stop: StopCause | null;
  state: BatchState | null;
  appId: string | null;
  sparkUiUrl: string | null;
}

export interface Limits {
  launchGraceMs: number;
  startLimitMs: number;
}

export type Step =
  | { kind: 'none' }
  | { kind: 'note'; state: 'alive' | 'stuck' | 'missing' }
  /** Store its log with this state. */
  | { kind: 'collect'; state: 'success' | 'dead' | 'killed' }
  | { kind: 'kill' }
  /** Its end is stored, so Livy may forget it. */
  | { kind: 'delete' }
  | { kind: 'unwatch' };

const FINAL: readonly (BatchState | null)[] = ['success', 'dead', 'killed'];

/** `batch` is undefined when Livy does not have the name. */
export function nextStep(watch: Watch, batch: Batch | undefined, nowMs: number, limits: Limits): Step {
  const ageMs = nowMs - watch.postedAtMs;
  const isLongOver = watch.endedAtMs !== null && nowMs - watch.endedAtMs > limits.startLimitMs;
  if (FINAL.includes(watch.state)) {
    if (!batch) return { kind: 'unwatch' };
    // Livy may be wrong, and its DELETE would then kill a driver that runs. The engine decides first.
    return { kind: watch.endedAtMs === null && !watch.stop ? 'none' : 'delete' };
  }
  if (!batch) {
    // The POST may still be on its way.
    if (!watch.known && ageMs < limits.launchGraceMs) return { kind: 'none' };
    if (watch.state !== 'missing') return { kind: 'note', state: 'missing' };
    // An attempt that was given up is looked for a while longer, so that a late batch is stopped.
    return { kind: isLongOver ? 'unwatch' : 'none' };
  }
  if (isFinalState(batch.state)) {
    return {
      kind: 'collect',
      state: batch.state === 'success' ? 'success' : batch.state === 'killed' ? 'killed' : 'dead',
    };
  }
  // A driver that hangs after its report would hold its share of the cluster for ever.
  const lingers = isLongOver && !watch.wasUnknown;
  const isStuck =
    ['not_started', 'starting'].includes(batch.state) && !batch.appId && ageMs > limits.startLimitMs;
  // One that was given up as never starting, and has started since, is left to run.
  if ((watch.stop === 'never_started' ? isStuck : watch.stop) || lingers) return { kind: 'kill' };
  const state = isStuck ? 'stuck' : 'alive';
  const learned = (['appId', 'sparkUiUrl'] as const).some(
    (field) => batch[field] && batch[field] !== watch[field],
  );
  return state !== watch.state || learned ? { kind: 'note', state } : { kind: 'none' };
}
