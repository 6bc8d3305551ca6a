// The three kinds of round that this service works on, and where in Postgres each is found to be due.
import { Prisma } from '@flintwheel/database';

const { sql } = Prisma;

export interface Duty {
  /** As `check_claims` stores it. */
  key: 'checks' | 'publish' | 'discard';
  /** In the plural, for the log. */
  name: string;
  /** Gives the run_id, pipeline, name, attempt_id, round, version and cluster of each round that has not ended. */
  due: Prisma.Sql;
  /** Finds a row whenever a round may be due. */
  work: Prisma.Sql;
}

export const CHECKS: Duty = {
  key: 'checks',
  name: 'checks',
  due: sql`
    SELECT j.run_id, j.pipeline, j.name, j.attempt_id, j.check_round AS round, j.check_version AS version, a.cluster
    FROM jobs j JOIN attempts a ON a.id = j.attempt_id
    WHERE j.state = 'checking' AND j.check_round >= 1
      AND NOT EXISTS (SELECT FROM check_verdicts v WHERE v.attempt_id = j.attempt_id AND v.round = j.check_round)`,
  work: sql`SELECT FROM jobs WHERE state = 'checking' AND NOT blocked`,
};

export const PUBLISH: Duty = {
  key: 'publish',
  name: 'publications',
  due: sql`
    SELECT j.run_id, j.pipeline, j.name, j.attempt_id, j.publish_round AS round, r.version, a.cluster
    FROM jobs j JOIN attempts a ON a.id = j.attempt_id JOIN runs r ON r.id = j.run_id
    WHERE j.state = 'checking' AND j.hold = 'publication' AND NOT j.blocked AND NOT EXISTS (
      SELECT FROM publications p WHERE p.attempt_id = j.attempt_id AND p.round = j.publish_round AND p.outcome IS NOT NULL)`,
  work: sql`SELECT FROM jobs WHERE state = 'checking' AND hold = 'publication' AND NOT blocked`,
};

/**
 * An attempt that has ended, and that its job no longer waits on, can never be published. One that was
 * given up is left for as long as its cluster shows it at work, since it may write on.
 */
const DISCARDABLE = sql`
  SELECT h.run_id, h.pipeline, h.job AS name, h.attempt_id, 1 AS round, h.version, h.cluster FROM held_attempts h
  WHERE coalesce(h.discard_at <= now(), true)
    AND NOT EXISTS (
      SELECT FROM jobs WHERE run_id = h.run_id AND name = h.job AND attempt_id = h.attempt_id AND state = 'checking' OFFSET 0)
    AND NOT EXISTS (
      SELECT FROM attempts a WHERE id = h.attempt_id AND (ended_at IS NULL OR stop = 'abandoned'
        AND EXISTS (SELECT FROM batch_observations WHERE attempt_id = a.id AND state = 'alive')) OFFSET 0)`;

export const DISCARD: Duty = { key: 'discard', name: 'discards', due: DISCARDABLE, work: DISCARDABLE };

export const DUTIES = [CHECKS, PUBLISH, DISCARD];
