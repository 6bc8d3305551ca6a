CREATE INDEX "jobs_late" ON "jobs"("run_id", "position")
  WHERE (late AND (state = ANY (ARRAY['waiting'::job_state, 'queued'::job_state, 'running'::job_state, 'checking'::job_state])));

CREATE TABLE "troubles" (
  "run_id" UUID NOT NULL,
  "trouble" TEXT NOT NULL,
  "job" TEXT NOT NULL,
  "pipeline" TEXT NOT NULL,
  "partition_key" TEXT NOT NULL,
  "cause" TEXT NOT NULL,
  "since" TIMESTAMPTZ(3) NOT NULL,
  "run_ended" BOOLEAN NOT NULL,

  CONSTRAINT "troubles_pkey" PRIMARY KEY ("run_id", "trouble", "job")
);

CREATE INDEX "troubles_trouble_cause_since_run_id_idx" ON "troubles"("trouble", "cause", "since", "run_id");

CREATE INDEX "troubles_pipeline_partition_key_idx" ON "troubles"("pipeline", "partition_key");

-- What is left of a reason without the things that differ from one partition to the next.
-- It runs in the engine's transaction, so no pattern is made of a user's value.
CREATE FUNCTION likeness_of(reason text, params jsonb) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  likeness text := regexp_replace(left(reason, 2000), '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}', '#', 'g');
  param text;
  parts text[];
  neighbours text;
BEGIN
  FOR param IN SELECT value FROM jsonb_each_text(params) WHERE value <> '' ORDER BY length(value) DESC LOOP
    CONTINUE WHEN strpos(likeness, param) = 0;
    parts := string_to_array(likeness, param);
    likeness := parts[1];
    FOR part IN 2 .. cardinality(parts) LOOP
      neighbours := right(likeness, 1) || left(concat(parts[part], CASE WHEN part < cardinality(parts) THEN param END), 1);
      likeness := likeness || CASE WHEN neighbours ~ '[[:alnum:]]' THEN param ELSE '#' END || parts[part];
    END LOOP;
  END LOOP;
  likeness := regexp_replace(likeness, '[#0-9][#0-9.,:TZ-]*', '#', 'g');
  RETURN regexp_replace(likeness, '(#%? [A-Za-z_]+)s\M', '\1', 'g');
END $$;

CREATE FUNCTION cause_key(trouble text, likeness text) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT left(encode(sha256(convert_to(trouble || ' ' || likeness, 'UTF8')), 'hex'), 12)
$$;

-- Each of these two makes its rows anew from the tables, so a call too many does no harm.
-- A plan outlives a table's being small, so they look rows up by index alone.
CREATE FUNCTION note_failure(of_run uuid) RETURNS void LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
  -- Only pruning can hold the row, and that takes it away.
  DELETE FROM troubles WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM troubles WHERE run_id = of_run AND trouble = 'failed' FOR UPDATE SKIP LOCKED));
  INSERT INTO troubles (run_id, trouble, job, pipeline, partition_key, cause, since, run_ended)
  SELECT r.id, 'failed', coalesce(j.name, ''), r.pipeline, r.partition_key,
    cause_key('failed', likeness_of(coalesce(j.reason, r.reason, 'failed'), r.params)),
    coalesce(r.ended_at, j.ended_at, r.created_at), r.ended_at IS NOT NULL
  FROM runs r LEFT JOIN LATERAL (
    SELECT name, reason, (SELECT ended_at FROM attempts WHERE id = attempt_id) FROM jobs
    WHERE run_id = r.id AND state = 'failed' ORDER BY 3, position LIMIT 1) j ON true
  WHERE r.id = of_run AND r.failed_jobs > 0 AND NOT r.cancel_requested AND r.state NOT IN ('succeeded', 'cancelled')
    AND r.id = (SELECT latest_run_id FROM partitions WHERE pipeline = r.pipeline AND key = r.partition_key)
  ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION note_block(of_run uuid, of_job text) RETURNS void LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
  DELETE FROM troubles WHERE run_id = of_run AND trouble IN ('unknown', 'gated') AND job = of_job;
  INSERT INTO troubles (run_id, trouble, job, pipeline, partition_key, cause, since, run_ended)
  SELECT r.id, trouble, j.name, r.pipeline, r.partition_key,
    -- A cluster loses the jobs of many pipelines at once, but a check speaks of one job's data.
    cause_key(trouble, concat(
      CASE trouble WHEN 'gated' THEN r.pipeline || ' ' || j.name END, ' ', likeness_of(j.reason, r.params))),
    coalesce(
      (SELECT decided_at FROM check_verdicts WHERE attempt_id = j.attempt_id AND round = j.check_round),
      (SELECT unknown_since FROM attempts WHERE id = j.attempt_id),
      r.created_at),
    false
  FROM runs r, jobs j, LATERAL (SELECT CASE j.state WHEN 'unknown' THEN 'unknown' ELSE 'gated' END AS trouble) kind
  WHERE r.id = of_run AND j.run_id = of_run AND j.name = of_job AND j.blocked
  ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION run_notes_trouble() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP = 'DELETE' THEN
    DELETE FROM troubles WHERE run_id = OLD.id;
  ELSE
    PERFORM note_failure(NEW.id);
  END IF;
  RETURN NULL;
END $$;

CREATE FUNCTION job_notes_trouble() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP = 'UPDATE' OR NEW.blocked THEN
    PERFORM note_block(NEW.run_id, NEW.name);
  ELSIF EXISTS (SELECT FROM troubles WHERE run_id = NEW.run_id AND trouble = 'failed' AND job = '') THEN
    PERFORM note_failure(NEW.run_id);
  END IF;
  RETURN NULL;
END $$;

CREATE FUNCTION partition_notes_trouble() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM note_failure(CASE TG_OP WHEN 'UPDATE' THEN OLD.latest_run_id ELSE NEW.latest_run_id END);
  RETURN NULL;
END $$;

-- The conditions keep all of this away from runs that go well, and from all but a run's first failure.
CREATE TRIGGER run_made_failed AFTER INSERT ON runs FOR EACH ROW
  WHEN (NEW.failed_jobs > 0) EXECUTE FUNCTION run_notes_trouble();

CREATE TRIGGER run_failed AFTER UPDATE ON runs FOR EACH ROW
  WHEN (NEW.failed_jobs > 0 AND (OLD.failed_jobs = 0
    OR (OLD.ended_at, OLD.cancel_requested) IS DISTINCT FROM (NEW.ended_at, NEW.cancel_requested)))
  EXECUTE FUNCTION run_notes_trouble();

CREATE TRIGGER run_pruned AFTER DELETE ON runs FOR EACH ROW
  WHEN (OLD.failed_jobs > 0 OR OLD.blocked_jobs > 0) EXECUTE FUNCTION run_notes_trouble();

CREATE TRIGGER job_made_troubled AFTER INSERT ON jobs FOR EACH ROW
  WHEN (NEW.blocked OR NEW.state = 'failed') EXECUTE FUNCTION job_notes_trouble();

CREATE TRIGGER job_blocked AFTER UPDATE ON jobs FOR EACH ROW
  WHEN (OLD.blocked OR NEW.blocked) EXECUTE FUNCTION job_notes_trouble();

CREATE TRIGGER partition_made_failed AFTER INSERT ON partitions FOR EACH ROW
  WHEN (NOT NEW.active AND NEW.done_run_id IS DISTINCT FROM NEW.latest_run_id)
  EXECUTE FUNCTION partition_notes_trouble();

CREATE TRIGGER partition_run_again AFTER UPDATE ON partitions FOR EACH ROW
  WHEN (OLD.latest_run_id <> NEW.latest_run_id AND OLD.done_run_id IS DISTINCT FROM OLD.latest_run_id)
  EXECUTE FUNCTION partition_notes_trouble();

SELECT count(note_failure(r.id))
FROM runs r JOIN partitions p ON p.pipeline = r.pipeline AND p.key = r.partition_key AND p.latest_run_id = r.id
WHERE r.state IN ('failed', 'running', 'blocked', 'waiting') AND r.failed_jobs > 0;

SELECT count(note_block(j.run_id, j.name))
FROM runs r JOIN jobs j ON j.run_id = r.id WHERE r.state = 'blocked' AND j.blocked;

ANALYZE troubles;
