ALTER TABLE "contexts" ADD COLUMN "conf_hash" TEXT;
