CREATE TABLE "actions" (
  "id" BIGSERIAL NOT NULL,
  "call_id" UUID NOT NULL,
  "at" TIMESTAMPTZ(3) NOT NULL,
  "caller" TEXT NOT NULL,
  "kind" TEXT NOT NULL,
  "pipeline" TEXT NOT NULL,
  "run_id" UUID,
  "backfill_id" UUID,
  "job" TEXT,
  "detail" TEXT,
  "reason" TEXT,

  CONSTRAINT "actions_pkey" PRIMARY KEY ("id")
);

CREATE INDEX "actions_pipeline_call_id_idx" ON "actions"("pipeline", "call_id");

CREATE INDEX "actions_run_id_idx" ON "actions"("run_id");

CREATE INDEX "actions_of_backfill" ON "actions"("backfill_id") WHERE (backfill_id IS NOT NULL);

CREATE TABLE "keyed_calls" (
  "key" TEXT NOT NULL,
  "request" TEXT NOT NULL,
  "call_id" UUID NOT NULL,
  "at" TIMESTAMPTZ(3) NOT NULL,
  "reply" TEXT,

  CONSTRAINT "keyed_calls_pkey" PRIMARY KEY ("key")
);

CREATE INDEX "keyed_calls_at_idx" ON "keyed_calls"("at");

ALTER TABLE "runs" ADD COLUMN "waived" BOOLEAN NOT NULL DEFAULT false;
ALTER TABLE "partitions" ADD COLUMN "waived" BOOLEAN NOT NULL DEFAULT false;
UPDATE runs SET waived = true WHERE id IN (SELECT run_id FROM jobs WHERE waiver IS NOT NULL);
UPDATE partitions SET waived = true WHERE done_run_id IN (SELECT id FROM runs WHERE waived);

ALTER TABLE "dead_letters" ADD COLUMN "failures" INTEGER NOT NULL DEFAULT 0, ADD COLUMN "failed_at" TIMESTAMPTZ(3);
ALTER TABLE "sessions" ADD COLUMN "opened_by" TEXT;
ALTER TABLE "api_tokens" ADD COLUMN "is_sign_in" BOOLEAN NOT NULL DEFAULT false;
