CREATE TABLE "installation" (
    "id" INTEGER NOT NULL,
    "name" UUID,
    "named_at" TIMESTAMPTZ(3),
    "origin" TEXT NOT NULL,
    "upgraded" BOOLEAN NOT NULL,
    "took_over_at" TIMESTAMPTZ(3),
    "fingerprint" TEXT,
    "held_because" TEXT,
    "whole_until" TIMESTAMPTZ(3),
    "recovered_at" TIMESTAMPTZ(3),

    CONSTRAINT "installation_pkey" PRIMARY KEY ("id")
);

CREATE TABLE "commit_counts" (
    "writer" UUID NOT NULL,
    "count" BIGINT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "commit_counts_pkey" PRIMARY KEY ("writer")
);

INSERT INTO installation (id, origin, upgraded) VALUES (1, gen_random_uuid(), EXISTS (SELECT FROM pipelines));

-- Prisma drafts migrations on a database that has no history.
DO $$
BEGIN
  UPDATE installation SET origin = first.id FROM _prisma_migrations first
  WHERE first.migration_name = '0001_tables' AND first.finished_at IS NOT NULL;
EXCEPTION
  WHEN undefined_table THEN NULL;
END $$;

ALTER TABLE "audit_entries" ADD COLUMN "message_key" TEXT;

CREATE UNIQUE INDEX "audit_entries_message_key_key" ON "audit_entries"("message_key");
