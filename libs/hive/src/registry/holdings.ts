// Which session holds which Hive transaction or lock. Nothing joins a session once its end is committed,
// so what is read after that end is all that must be released.
import {
  type Database,
  type HoldingKind,
  type HoldingState,
  Prisma,
  type Queryable,
  type Session,
  type SessionEnd,
} from '@flintwheel/database';
import { Refusal } from '@flintwheel/service';
import { mayBeOutdated } from './restores';
import { ensureAttemptSession, sessionEnded, unknownHandle } from './sessions';
import { type LossListener, settleLosses } from './settlements';

/** A transaction, or a lock that has none. */
export interface Held {
  kind: HoldingKind;
  id: bigint;
}

export interface Holding extends Held {
  handle: string;
}

/** The metastore's word that something is no longer open. */
export interface Finding extends Held {
  state: Extract<HoldingState, 'gone' | 'aborted'>;
}

/** The states in which the session's end must release it. */
const OWED: HoldingState[] = ['held', 'discarded'];

export const keyOf = ({ kind, id }: Held): string => `${kind} ${id}`;

export const nameOf = ({ kind, id }: Held): string => `Hive ${kind === 'txn' ? 'transaction' : 'lock'} ${id}`;

export class Holdings {
  onLoss?: LossListener;

  constructor(private readonly db: Database) {}

  /**
   * Safe to repeat. Refuses a session that has ended, and what another session holds. A lock is guarded from
   * here on: if it goes before its session has given it up, it was lost.
   */
  async register(holding: Holding): Promise<void> {
    const { kind, id } = holding;
    await this.hold(holding, { needsSettling: true }, async (transaction) => {
      await take(transaction, holding, 'held');
      if (kind === 'lock')
        await transaction.holding.updateMany({ where: { kind, id }, data: { guarded: true } });
      return true;
    });
  }

  /** For locks that prove to have a transaction, with whose commit they go. */
  async unguard(lockIds: bigint[]): Promise<void> {
    const where = { kind: 'lock' as const, id: { in: lockIds }, guarded: true };
    await this.db.holding.updateMany({ where, data: { guarded: false } });
  }

  /** Registers it unless some session has registered or given it up since the look. True if it did. */
  adopt(holding: Holding): Promise<boolean> {
    // The owner of a tagged lock unlocks it without a word, which looks just like its loss.
    return this.hold(holding, { needsSettling: holding.kind === 'txn' }, async (transaction) => {
      const data = { ...holding, state: 'held' as const };
      return (await transaction.holding.createMany({ data, skipDuplicates: true })).count > 0;
    });
  }

  /** The session means to abort or unlock it. That fails no settlement, and its end does so if it has not. */
  async discard(holding: Holding): Promise<void> {
    await this.db.$transaction(async (transaction) => {
      await lockLiveSession(transaction, holding.handle);
      await take(transaction, holding, 'discarded');
    });
  }

  /** The session no longer answers for it, and it is left as it is, also if it was not adopted yet. */
  forget(holding: Holding): Promise<void> {
    return take(this.db, holding, 'forgotten');
  }

  /** All that must be kept alive. */
  ofLiveSessions(): Promise<Holding[]> {
    return this.db.$queryRaw`
      SELECT kind::text, id, handle FROM holdings JOIN sessions USING (handle)
      WHERE state = 'held' AND ended_at IS NULL`;
  }

  heldBy(handle: string): Promise<Holding[]> {
    return this.inStates(handle, ['held']);
  }

  /** All that the session's end must release. */
  leftBy(handle: string): Promise<Holding[]> {
    return this.inStates(handle, OWED);
  }

  /** What these sessions have registered and not given up, whatever has become of it. */
  registeredBy(handles: string[]): Promise<(Holding & { state: 'held' | Finding['state'] })[]> {
    return this.db.$queryRaw`
      SELECT kind::text, id, handle, state::text FROM holdings
      WHERE handle = ANY(${handles}::uuid[]) AND state NOT IN ('forgotten', 'discarded') ORDER BY id`;
  }

  /**
   * An aborted transaction, or a guarded lock that is gone, makes its attempt's settlement `lost`, in the same commit.
   * A lock from before a restore may have been given up properly, unless the caller has beaten it since.
   */
  async record(findings: Finding[], wasBeaten: (held: Held) => boolean = () => false): Promise<void> {
    if (findings.length === 0) return;
    const lost = await this.db.$transaction(async (transaction) => {
      // Locked in one order, since every keeper reports the same findings.
      const changed = await transaction.$queryRaw<
        (Holding & Finding & { guarded: boolean; inDoubt: boolean; live: boolean })[]
      >`
        WITH locked AS (
          SELECT kind, id, found.state, ${mayBeOutdated(Prisma.sql`changed_at`)} AS in_doubt
          FROM unnest(
            ${findings.map(({ kind }) => kind)}::holding_kind[],
            ${findings.map(({ id }) => String(id))}::bigint[],
            ${findings.map(({ state }) => state)}::holding_state[]) AS found (kind, id, state)
          JOIN holdings USING (kind, id)
          WHERE holdings.state = 'held' ORDER BY kind, id FOR UPDATE OF holdings)
        UPDATE holdings SET state = locked.state, changed_at = now() FROM locked
        WHERE (holdings.kind, holdings.id) = (locked.kind, locked.id)
        RETURNING holdings.kind::text, holdings.id, handle, holdings.state::text, guarded, in_doubt AS "inDoubt",
          (SELECT ended_at IS NULL FROM sessions WHERE sessions.handle = holdings.handle) AS live`;
      const aborted = changed.filter(({ kind, state }) => kind === 'txn' && state === 'aborted');
      const locks = changed.filter((lock) => lock.guarded && (!lock.inDoubt || wasBeaten(lock)));
      await settleLosses(transaction, [...aborted, ...locks]);
      // Those of an ended session were aborted on purpose.
      return aborted.filter(({ live }) => live);
    });
    this.onLoss?.('aborted', lost.length);
  }

  /**
   * Of these candidates, those that name a session or an attempt of this database and that no session has
   * registered. `ended`: the one that it names will never hold it.
   */
  unregistered(candidates: Holding[]): Promise<(Holding & { ended: boolean })[]> {
    return this.db.$queryRaw`
      SELECT DISTINCT named.kind::text, named.id, named.handle,
        (CASE WHEN sessions.handle IS NULL THEN attempts.ended_at ELSE sessions.ended_at END) IS NOT NULL AS ended
      FROM unnest(
        ${candidates.map(({ kind }) => kind)}::holding_kind[],
        ${candidates.map(({ id }) => String(id))}::bigint[],
        ${candidates.map(({ handle }) => handle)}::uuid[]) AS named (kind, id, handle)
      LEFT JOIN sessions ON sessions.handle = named.handle
      LEFT JOIN attempts ON attempts.id = named.handle
      WHERE (sessions.handle IS NOT NULL OR attempts.id IS NOT NULL)
        AND NOT EXISTS (SELECT FROM holdings WHERE (kind, id) = (named.kind, named.id))`;
  }

  /** Ended sessions of which Hive may still hold something. The others count as released at once. */
  async awaitingRelease(): Promise<Session[]> {
    await this.db.$executeRaw`
      UPDATE sessions SET hive_released_at = now() WHERE handle IN (
        SELECT handle FROM sessions
        WHERE ended_at IS NOT NULL AND hive_released_at IS NULL
          AND NOT EXISTS (
            SELECT FROM holdings WHERE holdings.handle = sessions.handle AND state = ANY(${OWED}::holding_state[]))
        FOR UPDATE SKIP LOCKED)`;
    return this.db.session.findMany({ where: { endedAt: { not: null }, hiveReleasedAt: null } });
  }

  /** Call it once all that an ended session held is aborted or unlocked. */
  async markReleased(handle: string): Promise<void> {
    await this.db.$executeRaw`
      UPDATE holdings SET state = 'gone', changed_at = now()
      WHERE handle = ${handle}::uuid AND state = ANY(${OWED}::holding_state[])`;
  }

  private hold(
    { handle }: Holding,
    { needsSettling }: { needsSettling: boolean },
    write: (transaction: Queryable) => Promise<boolean>,
  ): Promise<boolean> {
    return this.db.$transaction(async (transaction) => {
      const ofAttempt = await lockLiveSession(transaction, handle);
      const written = await write(transaction);
      if (written && ofAttempt && needsSettling) {
        await transaction.settlement.createMany({ data: { attemptId: handle }, skipDuplicates: true });
      }
      return written;
    });
  }

  private inStates(handle: string, states: HoldingState[]): Promise<Holding[]> {
    return this.db.holding.findMany({
      where: { handle, state: { in: states } },
      select: { kind: true, id: true, handle: true },
      orderBy: { id: 'asc' },
    });
  }
}

/** Holds off the end of the session, and the engine's next look at its attempt. True for an attempt's. */
async function lockLiveSession(transaction: Queryable, handle: string): Promise<boolean> {
  const [attempt] = await transaction.$queryRaw<{ state: string }[]>`
    SELECT state::text FROM attempts WHERE id = ${handle}::uuid FOR SHARE`;
  if (attempt && attempt.state !== 'running' && attempt.state !== 'unknown') {
    throw new Refusal(
      'conflict',
      `The code of attempt ${handle} has ended, so its session takes nothing more.`,
    );
  }
  if (attempt) await ensureAttemptSession(transaction, handle);
  const [session] = await transaction.$queryRaw<{ cause: SessionEnd | null }[]>`
    SELECT end_cause::text AS cause FROM sessions WHERE handle = ${handle}::uuid FOR SHARE`;
  if (!session) throw unknownHandle(handle);
  if (session.cause) throw sessionEnded(handle, session.cause);
  return attempt !== undefined;
}

/** Gives the session the row, in that state, unless another session answers for it. */
async function take(db: Queryable, holding: Holding, state: HoldingState): Promise<void> {
  const { kind, id, handle } = holding;
  const taken = await db.$executeRaw`
    INSERT INTO holdings (kind, id, handle, state)
    VALUES (${kind}::holding_kind, ${id}, ${handle}::uuid, ${state}::holding_state)
    ON CONFLICT (kind, id) DO UPDATE SET handle = excluded.handle, state = excluded.state, changed_at = now()
    WHERE holdings.handle = excluded.handle
      OR (excluded.state = 'held' AND holdings.state <> ALL(${OWED}::holding_state[]))`;
  if (taken > 0) return;
  const other = await db.holding.findFirst({ where: { kind, id, state: { in: OWED } } });
  if (!other || other.handle === handle) return;
  throw new Refusal(
    'conflict',
    `${nameOf(other)} is held by session ${other.handle}. Check the id, or have that session forget it first.`,
  );
}
