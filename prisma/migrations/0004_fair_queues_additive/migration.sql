ALTER TABLE "jobs" ADD COLUMN "pipeline" TEXT NOT NULL DEFAULT '';

-- Jobs that have ended never queue again, and rewriting them would take as long as the history.
UPDATE jobs SET pipeline = runs.pipeline FROM runs WHERE runs.id = run_id AND runs.ended_at IS NULL;

-- The build before knows no such column, and writes NULL to it in a statement that also updates a job.
CREATE FUNCTION name_pipeline_of_job() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  NEW.pipeline := coalesce((SELECT pipeline FROM runs WHERE id = NEW.run_id), '');
  RETURN NEW;
END $$;

CREATE TRIGGER jobs_name_their_pipeline BEFORE INSERT ON jobs
  FOR EACH ROW WHEN (coalesce(NEW.pipeline, '') = '') EXECUTE FUNCTION name_pipeline_of_job();

DROP INDEX "jobs_queued";

CREATE INDEX "jobs_queued" ON "jobs"("pool", "lane", "pipeline", "executor", "run_id", "position")
  WHERE (state = 'queued'::job_state);

CREATE INDEX "jobs_holding_slot" ON "jobs"("pool", "lane", "pipeline")
  WHERE (state = ANY (ARRAY['running'::job_state, 'unknown'::job_state]));

CREATE TABLE "queue_turns" (
  "place" TEXT NOT NULL,
  "lane" "lane" NOT NULL,
  "pipeline" TEXT NOT NULL,
  "turn" BIGSERIAL NOT NULL,

  CONSTRAINT "queue_turns_pkey" PRIMARY KEY ("place", "lane", "pipeline")
);

DROP INDEX "awaited_partitions_due";

CREATE INDEX "awaited_partitions_due" ON "awaited_partitions"("pipeline", "lane", "since", "key") WHERE (versions = 0);
