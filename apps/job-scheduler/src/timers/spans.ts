/**
 * A retry's delay or a timeout is stored as the instant of its end, which a clock that is set back would
 * put off. What is left of each is then measured in this process. The row changes only when that has
 * passed, so a replica whose clock is still right ends nothing early.
 */
import type { Database } from '@flintwheel/database';
import type { Runtime } from '@flintwheel/service';

interface Span {
  dueAt: Date;
  /** On the clock of `performance.now()`. */
  endsAtMs: number;
}

export class Spans {
  private readonly measured = new Map<string, Span>();

  constructor(
    private readonly runtime: Runtime,
    private readonly db: Database,
    pollMs: number,
  ) {
    runtime.loop('ending waits that began before the clock was set back', pollMs, () => this.endThoseOver());
  }

  /** Only of a span that began in the future is it certain that it began before the step. */
  async measureHere(before: Date, now: Date): Promise<void> {
    const timers = await this.db.$queryRaw<{ key: string; dueAt: Date; setAtMs: number }[]>`
      SELECT key, due_at AS "dueAt", (payload ->> 'setAtMs')::float8 AS "setAtMs" FROM timers
      WHERE kind = 'engine' AND (payload ->> 'setAtMs')::float8 > ${now.getTime()}::float8`;
    for (const { key, dueAt, setAtMs } of timers) {
      if (this.measured.get(key)?.dueAt.getTime() === dueAt.getTime()) continue;
      const leftMs = dueAt.getTime() - Math.max(setAtMs, before.getTime());
      this.measured.set(key, { dueAt, endsAtMs: performance.now() + leftMs });
    }
  }

  private async endThoseOver(): Promise<void> {
    for (const [key, { dueAt, endsAtMs }] of this.measured) {
      if (endsAtMs > performance.now()) continue;
      await this.db.timer.updateMany({ where: { key, dueAt }, data: { dueAt: this.runtime.clock.now() } });
      this.measured.delete(key);
    }
  }
}
