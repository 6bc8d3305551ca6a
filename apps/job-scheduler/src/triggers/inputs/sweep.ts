/** Finds, a page at a time, the awaited partitions that a new definition or a race has left due for a look. */
import { Prisma, type Queryable } from '@flintwheel/database';
import type { PartitionKey } from '@flintwheel/engine';

const PAGE_SIZE = 2000;

/** For a row `p` of pipelines. It changes whenever the pipeline or one of its inputs does. */
export const versionsOfReader = Prisma.sql`(SELECT sum(latest_version)::int FROM pipelines WHERE name = ANY(p.inputs || p.name))`;

/** Gives where the next page begins, unless this was the last. */
export async function sweepAwaited(db: Queryable, after: PartitionKey): Promise<PartitionKey | undefined> {
  const [last] = await db.$queryRaw<PartitionKey[]>`
    WITH page AS MATERIALIZED (
      SELECT pipeline, key FROM awaited_partitions WHERE (pipeline, key) > (${after.pipeline}, ${after.key})
      ORDER BY pipeline, key LIMIT ${PAGE_SIZE}
    ), reader AS MATERIALIZED (
      SELECT name, ${versionsOfReader} AS versions FROM pipelines p WHERE name IN (SELECT pipeline FROM page)
    ), due AS (
      UPDATE awaited_partitions SET versions = 0 WHERE (pipeline, key) IN (
        SELECT a.pipeline, a.key FROM page JOIN awaited_partitions a USING (pipeline, key) JOIN reader ON name = a.pipeline
        WHERE a.versions <> 0 AND (a.versions <> reader.versions OR EXISTS (
          SELECT FROM partitions WHERE pipeline = a.lack_pipeline AND key = a.lack_key AND intact AND NOT active))
        FOR UPDATE OF a SKIP LOCKED)
    )
    SELECT pipeline, key FROM page ORDER BY pipeline, key OFFSET ${PAGE_SIZE - 1}`;
  return last;
}
