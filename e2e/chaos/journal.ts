/** What really happened, as jobs, clients and people saw it. Flintwheel writes nothing here. */
import type { Entry } from '@flintwheel/testing/history';

export type TimedEntry = Entry & { atMs: number };

/** One start of a job's code. */
export interface Execution {
  run: string;
  job: string;
  startedAtMs: number;
  outcome?: 'succeeded' | 'failed' | 'killed';
  endedAtMs?: number;
  diedSilently?: boolean;
  /** Livy said that it had ended while it ran. */
  wasMisreported?: boolean;
}

export class Journal {
  readonly entries: TimedEntry[] = [];
  /** By the name of the batch, as is `running`. */
  readonly executions = new Map<string, Execution>();
  readonly running = new Set<string>();
  readonly #starts = new Map<string, number>();

  get jobsStarted(): number {
    return this.#starts.size;
  }

  startsOf(run: string, job: string): number {
    return this.#starts.get(`${run}/${job}`) ?? 0;
  }

  /** With `atMs`, an entry that was learned late takes its place among the earlier ones. */
  record(entry: Entry, atMs?: number): void {
    const timed = { ...entry, atMs: atMs ?? Date.now() };
    const before = this.entries.findLastIndex((other) => atMs === undefined || other.atMs <= atMs);
    this.entries.splice(before + 1, 0, timed);

    if (entry.type === 'started') {
      const { run, job, attempt } = entry;
      this.#starts.set(`${run}/${job}`, this.startsOf(run, job) + 1);
      this.executions.set(attempt, { run, job, startedAtMs: timed.atMs });
      this.running.add(attempt);
    } else if (entry.type === 'ended' && this.running.delete(entry.attempt)) {
      const execution = this.executions.get(entry.attempt);
      if (execution) Object.assign(execution, { outcome: entry.outcome, endedAtMs: timed.atMs });
    }
  }
}
