CREATE TYPE "check_in_state" AS ENUM ('running', 'silent', 'left');

-- Each row is rewritten every few seconds. The spare room keeps that within its page.
CREATE TABLE "check_ins" (
    "attempt_id" UUID NOT NULL,
    "state" "check_in_state" NOT NULL,
    "outlived" BOOLEAN NOT NULL,
    "heard_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "check_ins_pkey" PRIMARY KEY ("attempt_id")
) WITH (fillfactor = 70);

CREATE INDEX "check_ins_running" ON "check_ins"("state") WHERE (state = 'running'::check_in_state);

ALTER TABLE "check_ins" ADD CONSTRAINT "check_ins_attempt_id_fkey" FOREIGN KEY ("attempt_id") REFERENCES "attempts"("id") ON DELETE CASCADE ON UPDATE CASCADE;
