// Sees to it that every round of one duty that is due gets its outcome. Rounds are found in Postgres and
// run side by side. A try that is interrupted is repeated, by any replica, for as long as its round is due.
import { OutageError, Setback } from '@flintwheel/checks';
import { type Database, loopWhileWork, storableText } from '@flintwheel/database';
import { describeError, type Loop, type Runtime } from '@flintwheel/service';
import { Assignments, keyOf, type Round } from './assignments';
import type { Duty } from './duties';

const RENEW_INTERVAL_MS = 1000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;
/** After this many, a third is no bad luck: the data is the cause, and a person must look. */
const SETBACKS_FORGIVEN = 2;

export const isLastTry = ({ setbacks }: Round): boolean => setbacks >= SETBACKS_FORGIVEN;

export const logFieldsOf = ({ runId, job, attemptId, round }: Round) => ({ runId, job, attemptId, round });

export interface RoundOptions {
  sweepIntervalMs: number;
  /** For each cluster, so that one which hangs holds up no other. */
  roundsPerCluster: number;
}

interface Running {
  round: Round;
  stop: AbortController;
  ended: Promise<void>;
}

export class Rounds {
  private readonly running = new Map<string, Running>();
  private readonly assignments: Assignments;
  private readonly sweeping: Loop;

  constructor(
    private readonly runtime: Runtime,
    db: Database,
    private readonly duty: Duty,
    private readonly options: RoundOptions,
    /** Rejects if the round has no outcome to be had now. */
    private readonly work: (round: Round, signal: AbortSignal) => Promise<void>,
  ) {
    this.assignments = new Assignments(db, duty);
    runtime.onStop(() => this.stopAll());
    const sweep = {
      name: `starting ${duty.name}`,
      intervalMs: options.sweepIntervalMs,
      work: () => duty.work,
    };
    this.sweeping = loopWhileWork(runtime, db, sweep, () => this.startDue());
    runtime.loop(`renewing assignments on ${duty.name}`, RENEW_INTERVAL_MS, () => this.stopUnwanted());
  }

  wake(): void {
    this.sweeping.wake();
  }

  private get rounds(): Round[] {
    return [...this.running.values()].map(({ round }) => round);
  }

  private async startDue(): Promise<void> {
    for (const round of await this.assignments.take(this.rounds, this.options.roundsPerCluster)) {
      const stop = new AbortController();
      const ended = this.tryRound(round, stop.signal).finally(() => {
        this.running.delete(keyOf(round));
        this.wake();
      });
      this.running.set(keyOf(round), { round, stop, ended });
    }
  }

  private async stopUnwanted(): Promise<void> {
    const before = [...this.running];
    if (before.length === 0) return;
    const wanted = await this.assignments.renew(this.rounds);
    for (const [key, { stop }] of before) if (!wanted.has(key)) stop.abort();
  }

  private async stopAll(): Promise<void> {
    const all = [...this.running.values()];
    for (const { stop } of all) stop.abort();
    await Promise.all(all.map(({ ended }) => ended));
  }

  private async tryRound(round: Round, signal: AbortSignal): Promise<void> {
    const { log, health, secrets } = this.runtime;
    try {
      await this.work(round, signal);
    } catch (error) {
      const cause = signal.aborted ? null : storableText(secrets.mask(describeError(error)));
      if (cause !== null && !health.blame(error)) {
        const level = error instanceof OutageError ? 'warn' : 'error';
        log[level](`${this.duty.name} were interrupted; they will run again`, {
          ...logFieldsOf(round),
          cause,
        });
      }
      const pauseMs =
        cause === null ? 0 : Math.min(FIRST_RETRY_MS * 2 ** (round.tries - 1), LONGEST_RETRY_MS);
      const setbacks = round.setbacks + Number(error instanceof Setback);
      // Failing that, the assignment expires.
      await this.assignments
        .giveBack({ ...round, setbacks }, pauseMs, cause)
        .catch((failure: unknown) => health.blame(failure));
    }
  }
}
