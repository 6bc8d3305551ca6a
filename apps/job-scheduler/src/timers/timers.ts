/** Fires the rows of `timers`. A timer is removed only after its handler, which must bear being called twice. */
import { type Database, loopWhileWork, Prisma, type Timer } from '@flintwheel/database';
import { describeError, type Loop, type Runtime } from '@flintwheel/service';
import { Spans } from './spans';

const TIMERS_AT_ONCE = 200;
const RETRY_AFTER_MS = 10_000;

/** Gives when to fire again, or nothing if the timer is done. */
export type TimerHandler = (timer: Timer) => Promise<Date | void>;

export class Timers {
  /** If it throws, the timers that are due stay as they are. */
  beforeFiring?: () => Promise<void>;
  private readonly handlers = new Map<string, TimerHandler>();
  private readonly firing = new Map<string, Promise<void>>();
  private readonly loop: Loop;
  private readonly spans: Spans;

  constructor(
    private readonly runtime: Runtime,
    private readonly db: Database,
    private readonly pollMs: number,
  ) {
    runtime.onStop(async () => void (await Promise.all(this.firing.values())));
    this.spans = new Spans(runtime, db, pollMs);
    const work = () => Prisma.sql`
    SELECT FROM timers WHERE kind = ANY(${[...this.handlers.keys()]}::text[])
      AND due_at <= ${new Date(runtime.clock.now().getTime() + 2 * pollMs)}`;
    const duty = { name: 'watching timers', intervalMs: pollMs, work };
    this.loop = loopWhileWork(runtime, db, duty, () => this.watch());
  }

  on(kind: string, handler: TimerHandler): void {
    this.handlers.set(kind, handler);
  }

  /** Call it after setting a timer. Without that, or on another replica, it is seen at the next poll. */
  wake(): void {
    this.loop.wake();
  }

  /** The clock has been set back from `before`, so no timer's time can be trusted. */
  async reconsider(before: Date): Promise<void> {
    const now = this.runtime.clock.now();
    await this.spans.measureHere(before, now);
    // Each of these handlers works out for itself whether its time has come.
    await this.db.$executeRaw`
      UPDATE timers SET due_at = least(${now}, due_at - interval '1 millisecond') WHERE kind <> 'engine'`;
    this.wake();
  }

  /** Each kind fires on its own, so that a slow one delays no other. */
  private async watch(): Promise<number> {
    const idleKinds = [...this.handlers.keys()].filter((kind) => !this.firing.has(kind));
    const earliest = await this.db.$queryRaw<{ kind: string; dueAt: Date | null }[]>`
      SELECT kind, (SELECT min(due_at) FROM timers WHERE kind = idle.kind) AS "dueAt"
      FROM unnest(${idleKinds}::text[]) idle(kind)`;
    let pauseMs = this.pollMs;
    for (const { kind, dueAt } of earliest) {
      const remainingMs = (dueAt?.getTime() ?? Infinity) - this.runtime.clock.now().getTime();
      if (remainingMs <= 0) this.firing.set(kind, this.fireKind(kind));
      else pauseMs = Math.min(pauseMs, remainingMs);
    }
    return pauseMs;
  }

  private async fireKind(kind: string): Promise<void> {
    try {
      await this.fireDue(kind);
      this.wake();
    } catch (error) {
      this.runtime.health.report(error, 'firing timers failed; retrying', { kind });
    } finally {
      this.firing.delete(kind);
    }
  }

  private async fireDue(kind: string): Promise<void> {
    await this.beforeFiring?.();
    const due = await this.db.timer.findMany({
      where: { kind, dueAt: { lte: this.runtime.clock.now() } },
      orderBy: { dueAt: 'asc' },
      take: TIMERS_AT_ONCE,
    });
    const fired = await Promise.all(
      due.map(async (timer) => ({ key: timer.key, was: timer.dueAt, next: await this.fire(timer) })),
    );
    // A timer that was set anew meanwhile stays as it is.
    await this.db.$executeRaw`
      WITH fired AS (
        SELECT * FROM json_to_recordset(${JSON.stringify(fired)}::json) AS f(key text, was timestamptz, next timestamptz)
      ), done AS (
        DELETE FROM timers t USING fired f WHERE t.key = f.key AND t.due_at = f.was AND f.next IS NULL
      )
      UPDATE timers t SET due_at = f.next FROM fired f WHERE t.key = f.key AND t.due_at = f.was AND f.next IS NOT NULL`;
  }

  private async fire(timer: Timer): Promise<Date | void> {
    try {
      return await this.handlers.get(timer.kind)?.(timer);
    } catch (error) {
      if (this.runtime.health.blame(error)) throw error;
      this.runtime.log.error('a timer failed; retrying', { timer: timer.key, cause: describeError(error) });
      return new Date(this.runtime.clock.now().getTime() + RETRY_AFTER_MS);
    }
  }
}
