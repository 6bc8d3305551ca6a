ALTER TABLE "holdings" ADD COLUMN "guarded" BOOLEAN NOT NULL DEFAULT false;

ALTER TABLE "topic_triggers"
  ADD COLUMN "topic_id" TEXT,
  ADD COLUMN "keyed_by_topic_id" BOOLEAN NOT NULL DEFAULT false;

ALTER TABLE "dead_letters" ADD COLUMN "topic_id" TEXT NOT NULL DEFAULT '';

DROP INDEX "dead_letters_consumer_topic_partition_offset_key";

CREATE UNIQUE INDEX "dead_letters_consumer_topic_topic_id_partition_offset_key"
  ON "dead_letters"("consumer", "topic", "topic_id", "partition", "offset");
