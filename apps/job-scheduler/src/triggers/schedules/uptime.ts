/**
 * Tells downtime from backlog. Each replica notes that it is alive, apart from its other work, so only
 * a time in which none did counts as downtime.
 */
import type { Database, Uptime as Span } from '@flintwheel/database';
import type { Runtime } from '@flintwheel/service';

/** A shorter absence, such as a restart, misses no tick. */
export const GRACE_MS = 60_000;
const NOTE_EVERY_MS = 10_000;
/** An instant that has been reached, and lies this far ahead, shows that the clock was set back. */
export const SET_BACK_MS = 10_000;
const KEPT_MS = 7 * 86_400_000;

export class Uptime {
  /** Oldest first. */
  private spans: Span[] = [];
  private notedAtMs = -Infinity;
  private noting?: Promise<void>;

  constructor(
    private readonly runtime: Runtime,
    private readonly db: Database,
    pollMs: number,
    private readonly onSetBack: (before: Date) => Promise<void>,
  ) {
    runtime.loop('noting uptime', Math.min(pollMs, NOTE_EVERY_MS), async () => {
      if (Math.abs(runtime.clock.now().getTime() - this.notedAtMs) >= NOTE_EVERY_MS) await this.note();
    });
  }

  /** When the downtime ended in which this past instant fell, if it fell in one. */
  async endOfDowntimeAt(at: Date): Promise<Date | undefined> {
    if (this.notedAtMs - this.runtime.clock.now().getTime() >= SET_BACK_MS) await this.note();
    // Noted before the tick fires, so that a crash halfway through its runs does not make it a missed one.
    while (this.notedAtMs < Math.min(at.getTime(), this.runtime.clock.now().getTime())) await this.note();
    const span = this.spans.find(({ until }) => until >= at);
    return span && span.since > at ? span.since : undefined;
  }

  private note(): Promise<void> {
    return (this.noting ??= this.extendOrBegin().finally(() => (this.noting = undefined)));
  }

  /** Time that was spent ahead was no downtime, so the spans that lie there are brought back. */
  private async noticeSetBack(now: Date): Promise<void> {
    const isFirst = this.notedAtMs === -Infinity;
    const before = isFirst
      ? (await this.db.uptime.aggregate({ _max: { until: true } }))._max.until
      : new Date(this.notedAtMs);
    const stepMs = (before ?? now).getTime() - now.getTime();
    if (!before || stepMs < SET_BACK_MS) return;
    this.runtime.log.warn('the clock was set back', { from: before.toISOString(), to: now.toISOString() });
    await this.onSetBack(before);
    await this.db.$executeRaw`
      WITH ahead AS (
        DELETE FROM uptimes WHERE since > ${now} RETURNING since
      ), cut AS (
        UPDATE uptimes SET until = ${now} WHERE since <= ${now} AND until > ${now}
      )
      INSERT INTO uptimes (since, until)
      SELECT least(${now}, min(since) - ${stepMs + GRACE_MS}::float8 * interval '1 millisecond'), ${now} FROM ahead
      HAVING count(*) > 0
      ON CONFLICT DO NOTHING`;
  }

  private async extendOrBegin(): Promise<void> {
    const now = this.runtime.clock.now();
    await this.noticeSetBack(now);
    const ago = (ms: number) => new Date(now.getTime() - ms);
    await this.db.$executeRaw`
      WITH extended AS (
        UPDATE uptimes SET until = greatest(until, ${now}) WHERE until >= ${ago(GRACE_MS)} RETURNING 1
      ), pruned AS (
        DELETE FROM uptimes WHERE until < ${ago(KEPT_MS)}
      )
      INSERT INTO uptimes (since, until) SELECT ${now}, ${now} WHERE NOT EXISTS (SELECT FROM extended)
      ON CONFLICT DO NOTHING`;
    this.spans = await this.db.uptime.findMany({ orderBy: { since: 'asc' } });
    this.notedAtMs = now.getTime();
  }
}
