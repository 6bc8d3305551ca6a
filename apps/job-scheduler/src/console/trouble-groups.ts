/** Groups one kind of trouble by cause, and pages it, in one statement. Only what is shown leaves Postgres. */
import type { AttentionGroup, AttentionItem, Trouble } from '@flintwheel/api';
import { Prisma, type Queryable } from '@flintwheel/database';
import type { Params } from '@flintwheel/pipeline';

const { empty, sql } = Prisma;

const MAX_PIPELINES_OF_GROUP = 1000;

export interface Row {
  runId: string;
  pipeline: string;
  params: Params;
  /** In milliseconds. */
  since: number;
}

export interface Source<Details> {
  trouble: Trouble;
  /** Its rows have `cause`, `since`, `run_id` and `pipeline`. */
  found: Prisma.Sql;
  /** An index on cause and time answers `found`, so asking it for each group is cheaper than keeping it. */
  isIndexed: boolean;
  /** On `found`: the number of `waiters` for each `cause`. */
  waiters: Prisma.Sql;
  /** On a row `item` of `found`: a SELECT of its `params` and its details. */
  details: Prisma.Sql;
  toItem(row: Row & Details): Promise<ItemText> | ItemText;
}

type ItemText = Omit<AttentionItem, keyof Row>;

export interface Paging {
  /** Only the group with this key. */
  key?: string;
  groups: number;
  items: number;
}

export interface Groups {
  count: number;
  groupCount: number;
  /** The cause that struck last comes first. */
  groups: AttentionGroup[];
}

export const NO_GROUPS: Groups = { count: 0, groupCount: 0, groups: [] };

export async function findGroups<Details>(
  db: Queryable,
  source: Source<Details>,
  paging: Paging,
): Promise<Groups> {
  type Group = Omit<AttentionGroup, 'trouble' | 'items'> & { items: (Row & Details)[] };
  const isAsked = paging.key === undefined ? sql`true` : sql`cause = ${paging.key}`;
  const [{ page, ...counts }] = await db.$queryRaw<[Omit<Groups, 'groups'> & { page: string }]>`
    WITH found AS ${source.isIndexed ? sql`NOT` : empty} MATERIALIZED (${source.found}),
      causes AS (SELECT cause, count(*)::int AS count, max(since) AS since FROM found GROUP BY cause),
      shown AS (SELECT * FROM causes WHERE ${isAsked} ORDER BY since DESC, cause LIMIT ${paging.groups}),
      struck AS MATERIALIZED (
        SELECT cause, pipeline, max(since) AS since FROM found
        WHERE cause = ANY(ARRAY(SELECT cause FROM shown)) GROUP BY 1, 2),
      waited AS MATERIALIZED (${source.waiters}),
      page AS (
        SELECT cause AS key, count, since,
          coalesce((SELECT waiters::int FROM waited WHERE cause = shown.cause), 0) AS waiters,
          ARRAY(
            SELECT pipeline FROM struck WHERE cause = shown.cause
            ORDER BY since DESC, pipeline LIMIT ${MAX_PIPELINES_OF_GROUP}) AS pipelines,
          ARRAY(
            SELECT to_json(whole) FROM (
              SELECT item.run_id AS "runId", item.pipeline, extract(epoch FROM item.since) * 1000 AS since, details.*
              FROM (SELECT * FROM found WHERE cause = shown.cause ORDER BY since DESC, run_id DESC LIMIT ${paging.items}) item,
                LATERAL (${source.details} OFFSET 0) details
              ORDER BY item.since DESC, item.run_id DESC) whole) AS items
        FROM shown)
    SELECT coalesce(sum(count), 0)::int AS count, (count(*) FILTER (WHERE ${isAsked}))::int AS "groupCount",
      (SELECT coalesce(json_agg(page ORDER BY since DESC, key), '[]')::text FROM page) AS page
    FROM causes`;

  const groups: AttentionGroup[] = [];
  // As text, since Prisma takes several times as long over a JSON value.
  for (const { key, count, pipelines, waiters, items: rows } of JSON.parse(page) as Group[]) {
    const items: AttentionItem[] = [];
    for (const row of rows) {
      const { runId, pipeline, params, since } = row;
      const text = await source.toItem(row);
      items.push({ runId, pipeline, params, ...text, since: new Date(since).toISOString() });
    }
    groups.push({ key, trouble: source.trouble, count, pipelines, waiters, items });
  }
  return { ...counts, groups };
}
