/**
 * Reads a span of a pipeline's partitions. They outlive their runs, so a pipeline may have millions.
 * Keys sort by parameter name and then by value, which makes a span of time a few ranges of the primary key.
 */
import { Prisma, type Queryable } from '@flintwheel/database';
import { type Definition, type Params, partitionKey, timeParamOf } from '@flintwheel/pipeline';
import { dataState } from '@flintwheel/runs';

const { empty, sql } = Prisma;

const MAX_RANGES = 2000;

export interface Selection {
  definition: Definition;
  where: Params;
  /** Values of the time parameter; both are included. */
  from?: string;
  to?: string;
}

/** How each key begins, up to the time's value. Undefined if a parameter before that can have any value. */
function prefixesOf({ definition, where }: Selection, time: string): string[] | undefined {
  let choices: Params[] = [{}];
  for (const { name, values } of definition.params.filter(({ name }) => name < time)) {
    const pinned = where[name];
    const options = pinned === undefined ? values : [pinned];
    if (!options || options.length * choices.length > MAX_RANGES) return undefined;
    choices = choices.flatMap((params) => options.map((value) => ({ ...params, [name]: value })));
  }
  const prefixes = choices.map((params) => partitionKey({ ...params, [time]: '' }));
  return prefixes.every((prefix) => prefix.endsWith('=')) ? prefixes : undefined;
}

/** A subquery. With `end`, it need only give the first or the last partitions in time. */
function select(selection: Selection, end?: 'first' | 'last'): Prisma.Sql {
  const { definition, where } = selection;
  const matches = sql`pipeline = ${definition.name}
    ${Object.keys(where).length > 0 ? sql`AND params @> ${JSON.stringify(where)}::jsonb` : empty}`;
  const time = timeParamOf(definition)?.name;
  if (!time) return sql`SELECT * FROM partitions WHERE ${matches}`;

  const [from, to] = [where[time] ?? selection.from ?? '0', where[time] ?? selection.to ?? '99999'];
  const inSpan = sql`${matches} AND (params ->> ${time}) COLLATE "C" BETWEEN ${from} AND ${to}`;
  const prefixes = prefixesOf(selection, time);
  if (!prefixes) return sql`SELECT * FROM partitions WHERE ${inSpan}`;
  const order = end ? sql`ORDER BY key ${end === 'last' ? sql`DESC` : empty} LIMIT 1` : sql`OFFSET 0`;
  // Under any collation, `z` sorts after the comma and the name that may follow a value. Long keys are hashed.
  return sql`
    SELECT found.* FROM unnest(${prefixes}::text[]) prefix, LATERAL (
      SELECT * FROM partitions WHERE ${inSpan} AND key >= prefix || ${from} AND key < prefix || ${`${to}zzzz`}
        AND starts_with(key, prefix) ${order}) found
    UNION ALL
    SELECT * FROM partitions WHERE ${inSpan} AND key >= 'sha256:' AND key < 'sha256:g' AND starts_with(key, 'sha256:')`;
}

/** A subquery of `params`, `data` and `letter`, as in CELL_STATES. Only an active partition costs a look at its run. */
export const withLetters = (selection: Selection): Prisma.Sql => sql`
  SELECT params, ${dataState} AS data, CASE
    WHEN active THEN (SELECT left(state::text, 1) FROM runs WHERE id = latest_run_id)
    WHEN failed_run_id IS NOT NULL AND NOT dismissed THEN 'f'
    WHEN intact THEN CASE WHEN stale THEN 'o' WHEN waived THEN 'v' ELSE 's' END
    WHEN dismissed THEN 'd' ELSE 'c'
    END AS letter
  FROM (${select(selection)}) p`;

/** The first or the last value of the time parameter that has a partition. */
export async function findTime(
  db: Queryable,
  selection: Selection,
  end: 'first' | 'last',
): Promise<string | undefined> {
  const value = sql`(params ->> ${timeParamOf(selection.definition)?.name}) COLLATE "C"`;
  const [found] = await db.$queryRaw<{ time: string | null }[]>`
    SELECT ${end === 'first' ? sql`min` : sql`max`}(${value}) AS time FROM (${select(selection, end)}) chosen`;
  return found?.time ?? undefined;
}
