// A session's life. It ends once, by a committed row, and never lives again: whatever is released
// because of that end is released after the commit.
import { randomUUID } from 'node:crypto';
import { type Database, Prisma, type Queryable, type Session, type SessionEnd } from '@flintwheel/database';
import { Refusal } from '@flintwheel/service';
import { IS_HELD, mayBeOutdated, RESTART_LEASES_IF_HELD } from './restores';

/** Keepers look for ended sessions every second, so a much longer silence is an outage. */
const PULSE_MS = 1000;
const OUTAGE_AFTER_MS = 3000;
/** The time that a client has to come back after an outage, unless its ttl is shorter. */
const GRACE_MS = 30_000;
const REMEMBERED_DAYS = 7;
const PRUNED_AT_ONCE = 5000;

/** Takes a constant or a piece of this file's SQL, never input. */
const millis = (amount: string | number) => Prisma.raw(`(${amount} * interval '1 millisecond')`);

const HANDLE_PATTERN = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi;

const HOW_IT_ENDED: Record<SessionEnd, string> = {
  closed: 'was closed. Open another',
  lapsed: 'lapsed, as no call on it came within its ttl. Open another',
  attempt_ended: 'ended with its attempt',
  abandoned: 'was given up, as its attempt stayed unknown for too long',
};

export const unknownHandle = (handle: string) =>
  new Refusal(
    'not-found',
    `There is no session ${JSON.stringify(handle.slice(0, 100))}. Open one with POST /v1/sessions, or use the id of a running attempt.`,
  );

export const sessionEnded = (handle: string, cause: SessionEnd) =>
  new Refusal('not-found', `Session ${handle} ${HOW_IT_ENDED[cause]}.`);

/** The handle as it is stored. Refuses text that no session can have. */
export function parseHandle(text: string): string {
  if (text.match(HANDLE_PATTERN)?.[0] !== text) throw unknownHandle(text);
  return text.toLowerCase();
}

/** Whatever could be a handle in a text, such as a lock's agentInfo. */
export const handlesIn = (text: string): string[] => text.toLowerCase().match(HANDLE_PATTERN) ?? [];

export const belongsToAttempt = (session: Pick<Session, 'ttlMs'>): boolean => session.ttlMs === null;

/** Gives an attempt its session's row, unless it has one. */
export async function ensureAttemptSession(db: Queryable, attemptId: string): Promise<void> {
  await db.$executeRaw`
    INSERT INTO sessions (handle, cluster) SELECT id, cluster FROM attempts WHERE id = ${attemptId}::uuid
    ON CONFLICT DO NOTHING`;
}

export interface SessionRequest {
  ttlMs: number;
  cluster: string;
  proxyUser?: string;
  queue?: string;
  openedBy?: string;
}

export class Sessions {
  constructor(
    private readonly db: Database,
    /** How long an attempt may be `unknown` and still count as live. */
    private readonly unknownLimitMs: number,
  ) {}

  async open({ ttlMs, cluster, proxyUser, queue, openedBy }: SessionRequest): Promise<Session> {
    const handle = randomUUID();
    // Raw, since Prisma would start the lease by this machine's clock.
    await this.db.$executeRaw`
      INSERT INTO sessions (handle, ttl_ms, cluster, proxy_user, queue, opened_by)
      VALUES (${handle}::uuid, ${ttlMs}, ${cluster}, ${proxyUser ?? null}, ${queue ?? null}, ${openedBy ?? null})`;
    return this.db.session.findUniqueOrThrow({ where: { handle } });
  }

  /** The session with its lease started again. Refuses a handle that is not live. */
  async renew(handle: string): Promise<Session> {
    const leased = await this.db.$executeRaw`
      UPDATE sessions SET renewed_at = clock_timestamp()
      WHERE handle = ${handle}::uuid AND ttl_ms IS NOT NULL AND ended_at IS NULL`;
    if (leased === 0) await this.admitAttempt(handle);
    const session = await this.db.session.findUnique({ where: { handle } });
    if (!session) throw unknownHandle(handle);
    if (session.endCause) throw sessionEnded(handle, session.endCause);
    return session;
  }

  /** The live sessions after a handle, in the order of their handles. */
  list(limit: number, after?: string): Promise<Session[]> {
    return this.db.session.findMany({
      where: { endedAt: null, handle: { gt: after } },
      orderBy: { handle: 'asc' },
      take: limit,
    });
  }

  /** Ends a leased session. Closing it again changes nothing. */
  async close(handle: string): Promise<Session> {
    await this.db.$executeRaw`
      UPDATE sessions SET ended_at = clock_timestamp(), end_cause = 'closed'
      WHERE handle = ${handle}::uuid AND ttl_ms IS NOT NULL AND ended_at IS NULL`;
    const session = await this.db.session.findUnique({ where: { handle } });
    if (session && !belongsToAttempt(session)) return session;
    await this.renew(handle);
    throw new Refusal(
      'conflict',
      `Session ${handle} belongs to an attempt and ends with it. To end it now, cancel the run.`,
    );
  }

  /** Ends the sessions whose attempt has ended or whose lease has lapsed. Call it every second. */
  async endOverdue(): Promise<void> {
    await this.db.$executeRaw`
      WITH over AS (
        SELECT handle, ${this.attemptEnd()} AS cause
        FROM sessions LEFT JOIN attempts ON attempts.id = handle
        WHERE ttl_ms IS NULL AND sessions.ended_at IS NULL AND ${this.attemptEnd()} IS NOT NULL
        FOR UPDATE OF sessions SKIP LOCKED)
      UPDATE sessions SET ended_at = clock_timestamp(), end_cause = cause
      FROM over WHERE sessions.handle = over.handle`;
    await this.db.$executeRaw(RESTART_LEASES_IF_HELD);
    await this.pulse();
    // As of the last pulse, since an outage may have begun after it. The grace ends in either of two ways,
    // so that a string of outages cannot renew it for ever.
    await this.db.$executeRaw`
      UPDATE sessions SET ended_at = clock_timestamp(), end_cause = 'lapsed' FROM keeper_pulse
      WHERE ended_at IS NULL AND NOT ${IS_HELD} AND renewed_at + ${millis('ttl_ms')} < seen_at
        AND least(steady_since, renewed_at + ${millis('ttl_ms')}) + ${millis(`least(ttl_ms, ${GRACE_MS})`)} < seen_at`;
  }

  /** Ended sessions of which Spark may still hold something. */
  awaitingSparkRelease(): Promise<Session[]> {
    return this.db.session.findMany({ where: { endedAt: { not: null }, sparkReleasedAt: null } });
  }

  async markSparkReleased(handle: string): Promise<void> {
    await this.db.$executeRaw`UPDATE sessions SET spark_released_at = now() WHERE handle = ${handle}::uuid`;
  }

  /** Deletes some of what ended long ago. True if there may be more. */
  async prune(): Promise<boolean> {
    const longAgo = Prisma.sql`now() - ${REMEMBERED_DAYS} * interval '1 day'`;
    const holdings = await this.db.$executeRaw`
      DELETE FROM holdings WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM holdings WHERE state NOT IN ('held', 'discarded') AND changed_at < ${longAgo}
        LIMIT ${PRUNED_AT_ONCE} FOR UPDATE SKIP LOCKED))`;
    // They go first, so that a session takes few rows with it.
    if (holdings === PRUNED_AT_ONCE) return true;
    const sessions = await this.db.$executeRaw`
      WITH old AS (
        SELECT handle FROM sessions
        WHERE ended_at < ${longAgo} AND hive_released_at IS NOT NULL AND spark_released_at IS NOT NULL
          AND NOT EXISTS (SELECT FROM attempts WHERE id = handle AND attempts.ended_at IS NULL)
        LIMIT ${PRUNED_AT_ONCE} FOR UPDATE SKIP LOCKED),
      settlements AS (DELETE FROM transaction_audits WHERE attempt_id IN (SELECT handle FROM old))
      DELETE FROM sessions WHERE handle IN (SELECT handle FROM old)`;
    return sessions === PRUNED_AT_ONCE;
  }

  /** Notes that a keeper is there. After an outage, moves every lease on by the time that was missed. */
  private async pulse(): Promise<void> {
    // After the clock was set back, nothing may count from the future.
    await this.db.$executeRaw`
      WITH pulse AS (
        UPDATE keeper_pulse SET seen_at = now(), steady_since = now()
        WHERE seen_at > clock_timestamp() + interval '2 minutes' RETURNING 1)
      UPDATE sessions SET renewed_at = clock_timestamp()
      WHERE EXISTS (SELECT FROM pulse) AND ttl_ms IS NOT NULL AND ended_at IS NULL AND renewed_at > clock_timestamp()`;
    await this.db.$executeRaw`
      WITH first AS (
        INSERT INTO keeper_pulse (id, seen_at, steady_since) VALUES (1, now(), now()) ON CONFLICT DO NOTHING),
      last AS (
        SELECT now() - seen_at AS gap, now() - seen_at > ${millis(OUTAGE_AFTER_MS)} AS outage
        FROM keeper_pulse FOR UPDATE),
      pulse AS (
        UPDATE keeper_pulse SET seen_at = greatest(seen_at, now()),
          steady_since = CASE WHEN outage THEN now() ELSE steady_since END
        FROM last RETURNING gap, outage)
      UPDATE sessions SET renewed_at = least(renewed_at + gap - ${millis(PULSE_MS)}, clock_timestamp())
      FROM pulse WHERE outage AND ttl_ms IS NOT NULL AND ended_at IS NULL`;
  }

  private async admitAttempt(handle: string): Promise<void> {
    const [attempt] = await this.db.$queryRaw<{ cause: SessionEnd | null }[]>`
      SELECT ${this.attemptEnd()}::text AS cause FROM attempts WHERE id = ${handle}::uuid`;
    if (attempt?.cause) throw sessionEnded(handle, attempt.cause);
    if (attempt) await ensureAttemptSession(this.db, handle);
  }

  /** Why the session of a row of `attempts` is over, or null while it lives, as it does until its settlement. */
  private attemptEnd(): Prisma.Sql {
    const longAgo = Prisma.sql`now() - ${this.unknownLimitMs}::float8 * interval '1 millisecond'`;
    return Prisma.sql`(CASE
      WHEN attempts.state = 'checking'
        AND EXISTS (SELECT FROM transaction_audits WHERE attempt_id = attempts.id AND outcome IS NULL) THEN NULL
      WHEN attempts.id IS NULL OR attempts.ended_at IS NOT NULL THEN 'attempt_ended'
      WHEN attempts.state = 'unknown' AND attempts.unknown_since < ${longAgo} AND NOT ${mayBeOutdated(longAgo)}
        THEN 'abandoned' END)::session_end`;
  }
}
