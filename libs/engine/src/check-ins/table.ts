/** The table of check-ins. Nothing here takes the engine's lock, or waits for a row that the engine holds. */
import type { CheckInState, Database } from '@flintwheel/database';

export interface Heard {
  attemptId: string;
  state: Exclude<CheckInState, 'silent'>;
  at: Date;
}

export interface Standing {
  attemptId: string;
  mustStop: boolean;
  /** The engine has something to decide: an unknown job is back, or one that has not ended has left. */
  isNews: boolean;
}

export interface CheckInTable {
  /**
   * Takes each attempt once, and leaves out of its answer those that do not exist. A job has outlived
   * its cluster's word on its end if it is heard more than `marginMs` after that word.
   */
  store(heard: Heard[], marginMs: number): Promise<Standing[]>;
  /** Of those last heard before this instant. Gives the ones whose attempt has not ended. */
  markSilent(before: Date): Promise<string[]>;
}

export const postgresCheckIns = (db: Database): CheckInTable => ({
  store: (heard, marginMs) => db.$queryRaw`
    WITH given AS (
      SELECT a.id, g.state, g.at, a.state AS attempt_state, a.ended_at, a.stop, EXISTS (
          SELECT FROM batch_observations WHERE attempt_id = a.id AND state IN ('success', 'dead', 'killed')
            AND observed_at < g.at - ${marginMs}::float8 * interval '1 millisecond' OFFSET 0) AS outlived
      FROM json_to_recordset(${JSON.stringify(heard)}::json) AS g("attemptId" uuid, state check_in_state, at timestamptz)
        CROSS JOIN LATERAL (SELECT id, state, ended_at, stop FROM attempts WHERE id = g."attemptId" OFFSET 0) a
    ), stored AS (
      INSERT INTO check_ins AS c (attempt_id, state, outlived, heard_at)
      -- In one order, so that two replicas cannot deadlock.
      SELECT id, state, outlived, at FROM given ORDER BY id
      ON CONFLICT (attempt_id) DO UPDATE
        SET state = excluded.state, outlived = c.outlived OR excluded.outlived, heard_at = excluded.heard_at
        -- A replica that was paused brings old word. Word that is far older means that the clock stepped back.
        WHERE c.state <> 'left' AND (excluded.state = 'left'
          OR c.heard_at NOT BETWEEN excluded.heard_at AND excluded.heard_at + interval '5 minutes')
    )
    SELECT id AS "attemptId",
      ended_at IS NOT NULL OR coalesce(stop <> 'never_started', false) AS "mustStop",
      ended_at IS NULL AND (attempt_state = 'unknown' OR state = 'left') AS "isNews"
    FROM given`,

  async markSilent(before) {
    const live = await db.$queryRaw<{ id: string }[]>`
      WITH marked AS (
        UPDATE check_ins SET state = 'silent' WHERE attempt_id = ANY(ARRAY(
          SELECT attempt_id FROM check_ins WHERE state = 'running' AND heard_at < ${before}
          FOR NO KEY UPDATE SKIP LOCKED))
        RETURNING attempt_id
      )
      SELECT attempt_id AS id FROM marked
      WHERE EXISTS (SELECT FROM attempts WHERE id = marked.attempt_id AND ended_at IS NULL OFFSET 0)`;
    return live.map(({ id }) => id);
  },
});
