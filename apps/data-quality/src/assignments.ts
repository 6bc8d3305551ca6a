// Shares the rounds that are due between replicas, by the database's clock. An assignment only saves work:
// a replica that was paused may go on with a round that another has taken, and one verdict is stored.
import { randomUUID } from 'node:crypto';
import { type Database, Prisma } from '@flintwheel/database';

const CLAIM_MS = 10_000;
/** Longer than any assignment or pause. One that ends later was made before the clock was set back. */
const NEVER_AHEAD_MS = 180_000;

/** One request for a verdict on an attempt. */
export interface Round {
  runId: string;
  job: string;
  attemptId: string;
  round: number;
  /** The pipeline version whose rules apply. */
  version: number;
  cluster: string;
  /** From 1, across replicas. */
  tries: number;
  /** How many of the earlier tries ended in a `Setback`. */
  setbacks: number;
}

type RoundId = Pick<Round, 'attemptId' | 'round'>;

export const keyOf = ({ attemptId, round }: RoundId): string => `${attemptId}/${round}`;

const DUE = Prisma.sql`
  SELECT j.run_id, j.pipeline, j.name, j.attempt_id, j.check_round AS round, j.check_version, a.cluster
  FROM jobs j JOIN attempts a ON a.id = j.attempt_id
  WHERE j.state = 'checking' AND j.check_round >= 1
    AND NOT EXISTS (SELECT FROM check_verdicts v WHERE v.attempt_id = j.attempt_id AND v.round = j.check_round)`;

const after = (ms: number) => Prisma.sql`clock_timestamp() + ${ms} * interval '1 millisecond'`;

const HAS_EXPIRED = Prisma.sql`(c.expires_at <= clock_timestamp() OR c.expires_at > ${after(NEVER_AHEAD_MS)})`;

export class Assignments {
  private readonly holder = randomUUID();

  constructor(private readonly db: Database) {}

  /** Takes free rounds, until this replica holds `perCluster` on each cluster. Pipelines share these places. */
  take(running: Round[], perCluster: number): Promise<Round[]> {
    return this.db.$queryRaw`
      WITH rounds AS (
        SELECT due.*, c.tries AS earlier_tries, c.holder IS NOT NULL AS is_claimed, coalesce(${HAS_EXPIRED}, true)
          AND attempt_id || '/' || round <> ALL (${running.map(keyOf)}::text[]) AS is_free
        FROM (${DUE}) due LEFT JOIN check_claims c USING (attempt_id, round)
      ), ranked AS (
        -- How many places its pipeline would hold with it.
        SELECT *, row_number() OVER (
          PARTITION BY cluster, pipeline ORDER BY is_free, earlier_tries NULLS FIRST, attempt_id) AS share
        FROM rounds WHERE is_free OR is_claimed
      ), free AS (
        SELECT *, row_number() OVER (PARTITION BY cluster ORDER BY earlier_tries NULLS FIRST, share, attempt_id) AS place
        FROM ranked WHERE is_free
      ), taken AS (
        INSERT INTO check_claims AS c (attempt_id, round, holder, expires_at, tries)
        SELECT attempt_id, round, ${this.holder}::uuid, ${after(CLAIM_MS)}, 1 FROM free
        WHERE place + cardinality(array_positions(${running.map(({ cluster }) => cluster)}::text[], cluster))
          <= ${perCluster}
        -- One order for all replicas, so that they cannot deadlock.
        ORDER BY attempt_id, round
        ON CONFLICT (attempt_id, round) DO UPDATE
        SET holder = excluded.holder, expires_at = excluded.expires_at, tries = c.tries + 1
        WHERE ${HAS_EXPIRED}
        RETURNING attempt_id, round, tries, setbacks
      )
      SELECT run_id AS "runId", name AS job, attempt_id AS "attemptId", round,
        check_version AS version, cluster, tries, setbacks
      FROM taken JOIN free USING (attempt_id, round)`;
  }

  /** Gives the keys of those rounds that are still due, and still this replica's. */
  async renew(running: Round[]): Promise<Set<string>> {
    const renewed = await this.db.$queryRaw<RoundId[]>`
      UPDATE check_claims SET expires_at = ${after(CLAIM_MS)}
      WHERE (attempt_id, round) IN (
        SELECT attempt_id, round FROM check_claims c JOIN (${DUE}) due USING (attempt_id, round)
        WHERE holder = ${this.holder}::uuid AND attempt_id || '/' || round = ANY (${running.map(keyOf)}::text[])
        ORDER BY attempt_id, round FOR UPDATE OF c
      )
      RETURNING attempt_id AS "attemptId", round`;
    return new Set(renewed.map(keyOf));
  }

  /** Frees a round that has no verdict, for any replica to take after the pause. */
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

  /** An assignment stays until it expires, so that a replica that has not yet seen the verdict starts nothing. */
  async forgetFinished(): Promise<void> {
    await this.db.$executeRaw`
      DELETE FROM check_claims WHERE (attempt_id, round) IN (
        SELECT attempt_id, round FROM check_claims
        WHERE expires_at < clock_timestamp() AND (attempt_id, round) NOT IN (SELECT attempt_id, round FROM (${DUE}) due)
        FOR UPDATE SKIP LOCKED
      )`;
  }
}
