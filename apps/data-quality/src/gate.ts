// Sees to it that every round of checks that is due gets one verdict. Rounds are found in the jobs
// table and run side by side. A try that is interrupted gives no verdict, and is repeated for as long
// as the job is checking; but only a few times if the data may be the cause.
import { OutageError, Setback } from '@flintwheel/checks';
import { type Database, loopWhileWork, Prisma, storableText } from '@flintwheel/database';
import { describeError, type Loop, type Runtime } from '@flintwheel/service';
import { Assignments, keyOf, type Round } from './assignments';
import { settleHistory } from './history';
import { Judge } from './judge';
import type { Spark } from './run-on-spark';
import { storeVerdict } from './store-verdict';

const RENEW_INTERVAL_MS = 1000;
const TIDY_INTERVAL_MS = 10_000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;

export interface GateOptions {
  sweepIntervalMs: number;
  /** For each cluster, so that one which hangs holds up no other. */
  roundsPerCluster: number;
  /** Where contexts fetch a job's local jars. */
  publicUrl?: string;
}

interface Running {
  round: Round;
  stop: AbortController;
  ended: Promise<void>;
}

export class Gate {
  private readonly running = new Map<string, Running>();
  private readonly assignments: Assignments;
  private readonly judge: Judge;
  private readonly sweeping: Loop;

  constructor(
    private readonly runtime: Runtime,
    private readonly db: Database,
    spark: Spark,
    private readonly options: GateOptions,
  ) {
    this.assignments = new Assignments(db);
    this.judge = new Judge(runtime, db, spark, options.publicUrl);
    runtime.onStop(() => this.stopAll());
    const work = () => Prisma.sql`SELECT FROM jobs WHERE state = 'checking' AND NOT blocked`;
    const duty = { name: 'starting checks', intervalMs: options.sweepIntervalMs, work };
    this.sweeping = loopWhileWork(runtime, db, duty, () => this.startDue());
    runtime.loop('renewing assignments on checks', RENEW_INTERVAL_MS, () => this.stopUnwanted());
    runtime.loop('tidying after checks', TIDY_INTERVAL_MS, async () => {
      await settleHistory(db);
      await this.assignments.forgetFinished();
    });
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
    const { runId, job, attemptId } = round;
    const fields = { runId, job, attemptId, round: round.round };
    try {
      const judged = await this.judge.judge(round, signal);
      if (await storeVerdict(this.runtime, this.db, round, judged)) {
        log.info('judged', { ...fields, outcome: judged.verdict.outcome });
      }
    } catch (error) {
      const cause = signal.aborted ? null : storableText(secrets.mask(describeError(error)));
      if (cause !== null && !health.blame(error)) {
        const level = error instanceof OutageError ? 'warn' : 'error';
        log[level]('checks were interrupted; they will run again', { ...fields, cause });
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
