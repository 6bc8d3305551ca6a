// Shares the rounds that are due between replicas, by the database's clock. An assignment only saves work:
// a replica that was paused may go on with a round that another has taken, and one outcome is stored.
import { randomUUID } from 'node:crypto';
import { type Database, Prisma } from '@flintwheel/database';
import { DUTIES, type Duty } from './duties';

const CLAIM_MS = 10_000;
/** Longer than any assignment or pause. One that ends later was made before the clock was set back. */
const NEVER_AHEAD_MS = 180_000;

/** One request for a verdict on an attempt, or to publish or discard its held rows. */
export interface Round {
  runId: string;
  job: string;
  attemptId: string;
  round: number;
  /** The pipeline version whose rules apply. For held rows, the one that ran. */
  version: number;
  cluster: string;
  /** From 1, across replicas. */
  tries: number;
  /** How many of the earlier tries ended in a `Setback`. */
  setbacks: number;
}

type RoundId = Pick<Round, 'attemptId' | 'round'>;

export const keyOf = ({ attemptId, round }: RoundId): string => `${attemptId}/${round}`;

const after = (ms: number) => Prisma.sql`clock_timestamp() + ${ms} * interval '1 millisecond'`;

const HAS_EXPIRED = Prisma.sql`(c.expires_at <= clock_timestamp() OR c.expires_at > ${after(NEVER_AHEAD_MS)})`;

export class Assignments {
  /** One for each duty of a replica. */
  private readonly holder = randomUUID();

  constructor(
    private readonly db: Database,
    private readonly duty: Duty,
  ) {}

  /** Takes free rounds, until this replica holds `perCluster` on each cluster. Pipelines share these places. */
  take(running: Round[], perCluster: number): Promise<Round[]> {
    return this.db.$queryRaw`
      WITH rounds AS (
        SELECT due.*, c.tries AS earlier_tries, c.holder IS NOT NULL AS is_claimed, coalesce(${HAS_EXPIRED}, true)
          AND attempt_id || '/' || round <> ALL (${running.map(keyOf)}::text[]) AS is_free
        FROM (${this.duty.due}) due
          LEFT JOIN (SELECT * FROM check_claims WHERE duty = ${this.duty.key}) c USING (attempt_id, round)
      ), ranked AS (
        -- How many places its pipeline would hold with it.
        SELECT *, row_number() OVER (
          PARTITION BY cluster, pipeline ORDER BY is_free, earlier_tries NULLS FIRST, attempt_id) AS share
        FROM rounds WHERE is_free OR is_claimed
      ), free AS (
        SELECT *, row_number() OVER (PARTITION BY cluster ORDER BY earlier_tries NULLS FIRST, share, attempt_id) AS place
        FROM ranked WHERE is_free
      ), taken AS (
        INSERT INTO check_claims AS c (attempt_id, round, duty, holder, expires_at, tries)
        SELECT attempt_id, round, ${this.duty.key}, ${this.holder}::uuid, ${after(CLAIM_MS)}, 1 FROM free
        WHERE place + cardinality(array_positions(${running.map(({ cluster }) => cluster)}::text[], cluster))
          <= ${perCluster}
        -- One order for all replicas, so that they cannot deadlock.
        ORDER BY attempt_id, round
        ON CONFLICT (attempt_id, round, duty) DO UPDATE
        SET holder = excluded.holder, expires_at = excluded.expires_at, tries = c.tries + 1
        WHERE ${HAS_EXPIRED}
        RETURNING attempt_id, round, tries, setbacks
      )
      SELECT run_id AS "runId", name AS job, attempt_id AS "attemptId", round, version, cluster, tries, setbacks
      FROM taken JOIN free USING (attempt_id, round)`;
  }

  /** Gives the keys of those rounds that are still due, and still this replica's. */
  async renew(running: Round[]): Promise<Set<string>> {
    const renewed = await this.db.$queryRaw<RoundId[]>`
      UPDATE check_claims SET expires_at = ${after(CLAIM_MS)}
      WHERE (attempt_id, round, duty) IN (
        SELECT attempt_id, round, duty FROM check_claims c JOIN (${this.duty.due}) due USING (attempt_id, round)
        WHERE holder = ${this.holder}::uuid AND attempt_id || '/' || round = ANY (${running.map(keyOf)}::text[])
        ORDER BY attempt_id, round FOR UPDATE OF c
      )
      RETURNING attempt_id AS "attemptId", round`;
    return new Set(renewed.map(keyOf));
  }

  /** Frees a round that has no outcome, for any replica to take after the pause. */
  async giveBack(
    { attemptId, round, setbacks }: Round,
    pauseMs: number,
    interruption: string | null,
  ): Promise<void> {
    await this.db.$executeRaw`
      UPDATE check_claims SET holder = NULL, expires_at = ${after(pauseMs)}, setbacks = ${setbacks},
        interruption = ${interruption}
      WHERE attempt_id = ${attemptId}::uuid AND round = ${round} AND holder = ${this.holder}::uuid`;
  }
}

/** An assignment stays until it expires, so that a replica that has not yet seen the outcome starts nothing. */
export async function forgetFinished(db: Database): Promise<void> {
  const due = DUTIES.map(
    ({ key, due }) => Prisma.sql`SELECT attempt_id, round, ${key}::text FROM (${due}) due`,
  );
  await db.$executeRaw`
    DELETE FROM check_claims WHERE (attempt_id, round, duty) IN (
      SELECT attempt_id, round, duty FROM check_claims
      WHERE expires_at < clock_timestamp() AND (attempt_id, round, duty) NOT IN (${Prisma.join(due, ' UNION ALL ')})
      FOR UPDATE SKIP LOCKED
    )`;
}
