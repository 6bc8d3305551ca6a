-- Not additive: an earlier build would run a job with `publish: afterChecks` and hold nothing back.

CREATE TYPE "held_format" AS ENUM ('iceberg', 'hive');

CREATE TYPE "publication_outcome" AS ENUM ('published', 'conflict', 'failed', 'cancelled');

ALTER TYPE "hold" ADD VALUE 'publication';

ALTER TABLE "check_claims" DROP CONSTRAINT "check_claims_pkey",
ADD COLUMN     "duty" TEXT NOT NULL DEFAULT 'checks',
ADD CONSTRAINT "check_claims_pkey" PRIMARY KEY ("attempt_id", "round", "duty");

ALTER TABLE "jobs" ADD COLUMN     "publish_round" INTEGER NOT NULL DEFAULT 0;

ALTER TABLE "attempts" ADD COLUMN     "restored" BOOLEAN NOT NULL DEFAULT false;

CREATE TABLE "held_attempts" (
    "attempt_id" UUID NOT NULL,
    "run_id" UUID NOT NULL,
    "pipeline" TEXT NOT NULL,
    "version" INTEGER NOT NULL,
    "job" TEXT NOT NULL,
    "cluster" TEXT NOT NULL,
    "params" JSONB NOT NULL,
    "outputs" JSONB NOT NULL,
    "discard_tries" INTEGER NOT NULL DEFAULT 0,
    "discard_at" TIMESTAMPTZ(3),

    CONSTRAINT "held_attempts_pkey" PRIMARY KEY ("attempt_id")
);

CREATE TABLE "held_tables" (
    "attempt_id" UUID NOT NULL,
    "position" INTEGER NOT NULL,
    "name" TEXT NOT NULL,
    "format" "held_format" NOT NULL,
    "published" BOOLEAN NOT NULL DEFAULT false,

    CONSTRAINT "held_tables_pkey" PRIMARY KEY ("attempt_id","position")
);

CREATE TABLE "publications" (
    "attempt_id" UUID NOT NULL,
    "round" INTEGER NOT NULL,
    "begun" BOOLEAN NOT NULL,
    "outcome" "publication_outcome",
    "failure" JSONB,

    CONSTRAINT "publications_pkey" PRIMARY KEY ("attempt_id","round")
);

ALTER TABLE "held_tables" ADD CONSTRAINT "held_tables_attempt_id_fkey" FOREIGN KEY ("attempt_id") REFERENCES "held_attempts"("attempt_id") ON DELETE CASCADE ON UPDATE CASCADE;
