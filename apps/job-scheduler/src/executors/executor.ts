import type { Job, Params } from '@flintwheel/pipeline';
import type { StoredVersion } from '@flintwheel/runs';
import type { ExecutorEvent, Nudge } from '../engine/events';
import type { AttemptRow } from '../engine/rows';

/** An attempt that has been committed as posted. Only the replica that committed it is given this. */
export interface Launch {
  attempt: AttemptRow;
  run: { id: string; params: Params };
  pipeline: StoredVersion;
  job: Job;
  outOfMemoryFailures: number;
}

/** Resolves once the engine has committed the event. Outages are waited out until the service stops. */
export type Tell = (event: ExecutorEvent | Nudge) => Promise<void>;

/** Carries the attempts of one kind of job to Spark. It changes no state itself: it tells the engine. */
export interface Executor {
  /** How many more attempts it would take now. With 0, the cluster's jobs stay queued. */
  room(cluster: string): number;
  /** Whether the job's code will start only after a claim. */
  usesKit(job: Job): boolean;
  /** Resolves when the work has been handed over, not when it ends. A graceful stop waits for it. */
  launch(launch: Launch): Promise<void>;
  /** A hint that `attempts.stop` was just set. Other replicas get none, so the row is the truth. */
  stop?(attemptId: string): void;
}

export type Executors = Record<Job['kind'], Executor>;
