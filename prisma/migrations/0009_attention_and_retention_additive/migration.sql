CREATE INDEX "jobs_late" ON "jobs"("run_id", "position")
  WHERE (late AND (state = ANY (ARRAY['waiting'::job_state, 'queued'::job_state, 'running'::job_state, 'checking'::job_state])));

ALTER TABLE "partitions" ADD COLUMN "failed_run_id" UUID, ADD COLUMN "dismissed" BOOLEAN NOT NULL DEFAULT false;

UPDATE partitions p SET failed_run_id = failure.id
FROM (
  SELECT DISTINCT ON (pipeline, partition_key) id, pipeline, partition_key, ended_at FROM runs
  WHERE state = 'failed' ORDER BY pipeline, partition_key, ended_at DESC) failure
WHERE p.pipeline = failure.pipeline AND p.key = failure.partition_key AND (p.done_at IS NULL OR p.done_at < failure.ended_at);

-- Good data that a cancelled run had begun to replace, and failures whose runs have been pruned.
UPDATE partitions SET failed_run_id = latest_run_id
WHERE failed_run_id IS NULL AND NOT intact AND NOT active
  AND (done_run_id IS NOT NULL OR NOT EXISTS (SELECT FROM runs WHERE id = latest_run_id));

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
  likeness text := regexp_replace(lower(left(reason, 2000)), '[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}', '#', 'g');
  given text[] := ARRAY(SELECT lower(value) FROM jsonb_each_text(params) WHERE value <> '' ORDER BY length(value) DESC);
  param text;
  parts text[];
  neighbours text;
  codes text[];
BEGIN
  FOREACH param IN ARRAY given LOOP
    CONTINUE WHEN strpos(likeness, param) = 0;
    parts := string_to_array(likeness, param);
    likeness := parts[1];
    FOR part IN 2 .. cardinality(parts) LOOP
      neighbours := right(likeness, 1) || left(concat(parts[part], CASE WHEN part < cardinality(parts) THEN param END), 1);
      likeness := likeness || CASE WHEN neighbours ~ '[[:alnum:]]' THEN param ELSE '#' END || parts[part];
    END LOOP;
  END LOOP;
  -- These numbers name an error: ORA-01017, SQL0204N, HTTP 403, exit code 2.
  codes := ARRAY(
    SELECT code[1] FROM regexp_matches(left(reason, 2000), '\m[A-Z]{2,5}-?\d{3,5}[A-Z]?\M(?!-)', 'g') code
    WHERE lower(code[1]) <> ALL(given)
    UNION ALL
    SELECT code[1] FROM regexp_matches(
      likeness, '(?:\mhttp(?:/[0-9.]+)?|status|code|error|errno|sqlstate|signal)[ :=_(''"]{1,3}(\d[0-9a-z]{0,4})\M(?![-.:/]\d)', 'g') code);
  -- Addresses of objects, and ids of requests.
  likeness := regexp_replace(likeness, '0x[0-9a-f]+|@[0-9a-f]{4,16}\M|(?<![0-9a-z])(?:(?=[a-f]*\d)[0-9a-f]{6,}|[a-f]{8,}|(?=[a-z]*\d)[0-9a-z]{16,}(?<!error|exception))(?![0-9a-z])', '#', 'g');
  -- These words are also the codes of countries, and were masked above for those alone.
  likeness := regexp_replace(likeness, '(?<![0-9a-z])(?:am|as|at|be|by|do|in|is|it|me|my|no|so|to|us)(?![0-9a-z])', '#', 'g');
  likeness := regexp_replace(likeness, '[#0-9](?:[#0-9.,:-]|[tz](?![a-z]))*', '#', 'g');
  RETURN regexp_replace(likeness, '(#%? [a-z_]+)s\M', '\1', 'g') || array_to_string(ARRAY[''] || codes, ' ');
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
  WHERE r.id = of_run AND r.failed_jobs > 0 AND CASE WHEN r.ended_at IS NULL THEN NOT r.cancel_requested ELSE EXISTS (
    SELECT FROM partitions
    WHERE pipeline = r.pipeline AND key = r.partition_key AND failed_run_id = r.id AND NOT active AND NOT dismissed) END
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
  IF OLD.failed_run_id <> NEW.failed_run_id THEN
    PERFORM note_failure(OLD.failed_run_id);
  END IF;
  PERFORM note_failure(coalesce(NEW.failed_run_id, OLD.failed_run_id));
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
  WHEN (NEW.failed_run_id IS NOT NULL)
  EXECUTE FUNCTION partition_notes_trouble();

CREATE TRIGGER partition_failure_changed AFTER UPDATE ON partitions FOR EACH ROW
  WHEN (coalesce(OLD.failed_run_id, NEW.failed_run_id) IS NOT NULL
    AND (OLD.failed_run_id, OLD.active, OLD.dismissed) IS DISTINCT FROM (NEW.failed_run_id, NEW.active, NEW.dismissed))
  EXECUTE FUNCTION partition_notes_trouble();

SELECT count(note_failure(id)) FROM (
  SELECT failed_run_id AS id FROM partitions WHERE failed_run_id IS NOT NULL
  UNION ALL SELECT id FROM runs WHERE ended_at IS NULL AND failed_jobs > 0) failures;

SELECT count(note_block(j.run_id, j.name))
FROM runs r JOIN jobs j ON j.run_id = r.id WHERE r.state = 'blocked' AND j.blocked;

ANALYZE troubles;
