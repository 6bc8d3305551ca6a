import * as endpoints from '@flintwheel/api';
import type { BackfillRequest, BackfillView, DeadLetterView, Endpoint, PoolView } from '@flintwheel/api';
import { createContext } from 'react';
import type { Params } from '../text';

export type JobVerb = 'rerun' | 'recheck' | 'waive' | 'resolve' | 'dismiss';

/** Something that a person wants done. Its dialog says what it will touch, and then does it. */
export type Action =
  | { kind: 'run' | 'mark'; pipeline: string; params?: Params }
  | { kind: 'cancel'; runId: string }
  | { kind: 'dismiss'; runId: string }
  | { kind: 'rerun'; runId: string; job?: string }
  | { kind: 'recheck' | 'waive' | 'resolve'; runId: string; job: string }
  | { kind: 'all'; verb: JobVerb; query: endpoints.RequestOf<typeof endpoints.listAttention>['query'] }
  | { kind: 'repair'; pipeline?: string }
  | { kind: 'pause' | 'resume'; pipeline: string }
  | { kind: 'backfill'; request: BackfillRequest }
  | { kind: 'cancelBackfill'; backfill: BackfillView }
  | { kind: 'replay' | 'drop'; letter: DeadLetterView }
  | { kind: 'resize'; pool: PoolView };

export type ActionOf<Kind extends Action['kind']> = Action & { kind: Kind };

/** The endpoint decides which role an action takes. */
export const VERBS: Record<Exclude<Action['kind'], 'all'>, { label: string; endpoint: Endpoint }> = {
  run: { label: 'Run', endpoint: endpoints.requestRun },
  mark: { label: 'Mark', endpoint: endpoints.markPartition },
  cancel: { label: 'Cancel', endpoint: endpoints.cancelRun },
  dismiss: { label: 'Dismiss', endpoint: endpoints.dismissFailure },
  rerun: { label: 'Re-run', endpoint: endpoints.rerun },
  recheck: { label: 'Recheck', endpoint: endpoints.recheckJob },
  waive: { label: 'Waive', endpoint: endpoints.waiveChecks },
  resolve: { label: 'Resolve', endpoint: endpoints.resolveJob },
  repair: { label: 'Repair', endpoint: endpoints.startRepair },
  pause: { label: 'Pause', endpoint: endpoints.pausePipeline },
  resume: { label: 'Resume', endpoint: endpoints.resumePipeline },
  backfill: { label: 'Backfill', endpoint: endpoints.startBackfill },
  cancelBackfill: { label: 'Cancel', endpoint: endpoints.cancelBackfill },
  replay: { label: 'Replay', endpoint: endpoints.replayDeadLetter },
  drop: { label: 'Drop', endpoint: endpoints.dropDeadLetter },
  resize: { label: 'Resize', endpoint: endpoints.setPool },
};

export interface Done {
  text: string;
  /** Where its effect can be watched. */
  to?: string;
  /** Go there at once. */
  follow?: boolean;
}

export const ActionContext = createContext({
  open: (_action: Action): void => undefined,
  close: (): void => undefined,
  tell: (_done: Done): void => undefined,
});
