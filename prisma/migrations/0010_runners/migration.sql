-- A new kind of job needs no migration.
ALTER TABLE "attempts" ALTER COLUMN "kind" TYPE TEXT;
DROP TYPE "job_kind";

ALTER TABLE "attempts" RENAME COLUMN "batch_name" TO "work_name";
ALTER TABLE "jobs" RENAME COLUMN "executor" TO "destination";

ALTER TABLE "runs" ADD COLUMN "reason_fields" JSONB;
ALTER TABLE "jobs" ADD COLUMN "reason_fields" JSONB, ADD COLUMN "item" INTEGER NOT NULL DEFAULT 0;
ALTER TABLE "attempts" ADD COLUMN "reason_fields" JSONB, ADD COLUMN "item" INTEGER NOT NULL DEFAULT 0;

ALTER TABLE "jobs" DROP CONSTRAINT "jobs_pkey", ADD CONSTRAINT "jobs_pkey" PRIMARY KEY ("run_id", "name", "item");

DROP INDEX "jobs_queued", "attempts_run_id_job_number_key", "attempts_one_live_per_job";

CREATE INDEX "jobs_queued" ON "jobs"("pool", "lane", "pipeline", "destination", "run_id", "position", "item")
  WHERE (state = 'queued'::job_state);

CREATE UNIQUE INDEX "attempts_run_id_job_item_number_key" ON "attempts"("run_id", "job", "item", "number");

CREATE UNIQUE INDEX "attempts_one_live_per_job" ON "attempts"("run_id", "job", "item") WHERE (ended_at IS NULL);
