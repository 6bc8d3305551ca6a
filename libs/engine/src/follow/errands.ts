import { describeError, type Runtime } from '@flintwheel/service';
import { LRUCache } from 'lru-cache';
import limitTo from 'p-limit';

const REMEMBERED_FAILURES = 10_000;

/** Requests on single attempts, which go on beside the polling: a stop that hangs delays no other job. */
export class Errands {
  private readonly started = new Map<string, Promise<void>>();
  private readonly failures = new LRUCache<string, number>({ max: REMEMBERED_FAILURES });
  /** Apart, so that the ends which the engine waits for never queue behind a stop. */
  private readonly queues = { awaited: limitTo(8), stopping: limitTo(32), tidying: limitTo(8) };
  private stopping = false;

  constructor(private readonly runtime: Runtime) {
    runtime.onStop(async () => {
      this.stopping = true;
      await Promise.all(this.started.values());
    });
  }

  underWay(): Set<string> {
    return new Set(this.started.keys());
  }

  failuresOf(attemptId: string): number {
    return this.failures.get(attemptId) ?? 0;
  }

  /** One that fails is found again by the next poll. */
  start(attemptId: string, queue: keyof Errands['queues'], errand: () => Promise<void>): void {
    const done = this.queues[queue](() => (this.stopping ? undefined : errand()))
      .catch((error: unknown) => {
        if (this.runtime.health.blame(error)) return;
        const failures = this.failuresOf(attemptId);
        this.failures.set(attemptId, failures + 1);
        if (failures > 0) return;
        this.runtime.log.warn('a request on an attempt failed; retrying', {
          attempt: attemptId,
          cause: describeError(error),
        });
      })
      .finally(() => this.started.delete(attemptId));
    this.started.set(attemptId, done);
  }
}
