/**
 * Hears the jobs that check in, and notes which have fallen silent. Only a time in which this replica
 * could have heard a job and stored its word counts as silence.
 */
import type { Clock } from '@flintwheel/service';
import type { CheckInTable, Heard, Standing } from './table';

const SILENT_AFTER_INTERVALS = 3;
/** Longer than a check-in can lag behind its job's end, and short of the silence. */
const OUTLIVED_AFTER_INTERVALS = 1.5;
/** However many jobs run, a replica writes at most 20 times a second. */
const WRITE_PAUSE_MS = 50;

export interface ListenerOptions {
  clock: Clock;
  table: CheckInTable;
  /** How often a job checks in. */
  intervalMs: number;
  /** How often `noteSilence` is called. */
  pollMs: number;
  /** Has the engine look at the attempt. It may be lost, since the sweep finds the same. */
  review(attemptId: string): void;
}

interface Batch {
  heard: Map<string, Heard>;
  stored: Promise<Map<string, Standing>>;
}

export class Listener {
  private gathering?: Batch;
  /** Until the latest batch is written, and the pause after it is over. */
  private writing: Promise<unknown> = Promise.resolve();
  private listeningSinceMs = Infinity;
  private lastRoundMs = -Infinity;

  constructor(private readonly options: ListenerOptions) {}

  /** Resolves once the word is stored, to whether the job must stop. Undefined if there is no such attempt. */
  async hear(attemptId: string, state: Heard['state']): Promise<boolean | undefined> {
    const { heard, stored } = (this.gathering ??= this.nextBatch());
    if (heard.get(attemptId)?.state !== 'left')
      heard.set(attemptId, { attemptId, state, at: this.options.clock.now() });
    return (await stored).get(attemptId)?.mustStop;
  }

  async noteSilence(): Promise<void> {
    const { clock, table, intervalMs, pollMs } = this.options;
    // A write that hangs must show as a gap between rounds, as a pause or a step of the clock does.
    await this.writing;
    const nowMs = clock.now().getTime();
    const gapMs = nowMs - this.lastRoundMs;
    if (gapMs < 0 || gapMs > pollMs + intervalMs) this.listeningSinceMs = Infinity;
    this.listeningSinceMs = Math.min(this.listeningSinceMs, nowMs);
    this.lastRoundMs = nowMs;

    const beforeMs = nowMs - SILENT_AFTER_INTERVALS * intervalMs;
    // Also sent while it can mark nobody, since it shows that Postgres takes writes.
    const before = new Date(this.listeningSinceMs <= beforeMs ? beforeMs : 0);
    for (const attemptId of await this.orStartAnew(table.markSilent(before))) this.options.review(attemptId);
  }

  private nextBatch(): Batch {
    const heard = new Map<string, Heard>();
    const stored = this.writing.then(() => {
      this.gathering = undefined;
      return this.write([...heard.values()]);
    });
    const pause = () => new Promise((resolve) => setTimeout(resolve, WRITE_PAUSE_MS));
    this.writing = stored.then(pause, pause);
    return { heard, stored };
  }

  private async write(heard: Heard[]): Promise<Map<string, Standing>> {
    const { table, intervalMs } = this.options;
    const standings = await this.orStartAnew(table.store(heard, OUTLIVED_AFTER_INTERVALS * intervalMs));
    for (const { attemptId, isNews } of standings) if (isNews) this.options.review(attemptId);
    return new Map(standings.map((standing) => [standing.attemptId, standing]));
  }

  private async orStartAnew<Result>(write: Promise<Result>): Promise<Result> {
    try {
      return await write;
    } catch (error) {
      this.listeningSinceMs = Infinity;
      throw error;
    }
  }
}
