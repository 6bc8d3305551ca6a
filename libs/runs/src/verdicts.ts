/** data-quality's verdicts, as others read them. */
import type { Verdict } from '@flintwheel/checks';
import type { Queryable } from '@flintwheel/database';
import type { Params } from '@flintwheel/pipeline';
import { standingRunId } from './standing';

const RECENT_RUNS = 20;
/** Of a pipeline's runs, when they are filtered by their parameters. */
const RUNS_SEARCHED = 20_000;

export interface RecentVerdicts {
  name: string;
  rules: number;
  /** The oldest first. */
  verdicts: (Pick<Verdict, 'outcome' | 'summary'> & { runId: string; at: string; superseded: boolean })[];
}

/** For each pipeline that has checks. */
export const findRecentVerdicts = (db: Queryable): Promise<RecentVerdicts[]> => db.$queryRaw`
  SELECT name, rules, (
      SELECT coalesce(json_agg(found ORDER BY at), '[]') FROM (
        SELECT outcome, summary, run_id AS "runId", decided_at AS at,
          EXISTS (SELECT FROM check_verdicts WHERE attempt_id = v.attempt_id AND round > v.round) OR NOT EXISTS (
            SELECT FROM runs r JOIN partitions p ON p.pipeline = r.pipeline AND p.key = r.partition_key
            WHERE r.id = v.run_id AND r.id = ${standingRunId}) AS superseded
        FROM check_verdicts v
        WHERE run_id = ANY(ARRAY(SELECT id FROM runs WHERE pipeline = name ORDER BY id DESC LIMIT ${RECENT_RUNS}))
        ORDER BY decided_at DESC LIMIT ${RECENT_RUNS}) found
    ) AS verdicts
  FROM (
    SELECT name, jsonb_array_length(jsonb_path_query_array(definition, '$.jobs[*].checks[*].rules[*]')) AS rules
    FROM pipelines JOIN pipeline_versions ON pipeline = name AND version = latest_version
    WHERE deleted_at IS NULL OFFSET 0) counted
  WHERE rules > 0 ORDER BY name`;

export interface JobVerdict extends Pick<Verdict, 'rules'> {
  runId: string;
  params: Params;
  createdAt: Date;
  job: string;
  waived: boolean;
  /** The version of the pipeline whose rules were used. */
  version: number;
}

/** The last verdict on each job of a pipeline's last runs with those parameters, the oldest first. */
export const findJobVerdicts = (
  db: Queryable,
  pipeline: string,
  where: Params,
  runs: number,
): Promise<JobVerdict[]> => db.$queryRaw`
  SELECT r.id AS "runId", r.params, r.created_at AS "createdAt", j.name AS job, j.check_version AS version, v.rules,
    j.waiver IS NOT NULL AS waived
  FROM (
    SELECT * FROM (
      SELECT id, params, created_at FROM runs WHERE pipeline = ${pipeline} ORDER BY id DESC LIMIT ${RUNS_SEARCHED}) last
    WHERE params @> ${JSON.stringify(where)}::jsonb AND EXISTS (SELECT FROM check_verdicts WHERE run_id = last.id OFFSET 0)
    ORDER BY id DESC LIMIT ${runs}) r
    JOIN jobs j ON j.run_id = r.id
    JOIN check_verdicts v ON v.attempt_id = j.attempt_id AND v.round = j.check_round
  ORDER BY r.id, j.position`;
