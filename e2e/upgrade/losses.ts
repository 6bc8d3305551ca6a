// What is no longer there, or no longer the same. Whatever a later build adds is no loss.
import type { Client } from 'pg';

export type Rows = Record<string, object[]>;

export async function readRows(db: Client): Promise<Rows> {
  const tables = await db.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'");
  const all: Rows = {};
  for (const { tablename } of tables.rows) {
    const { rows } = await db.query(`SELECT to_jsonb(t) AS row FROM public."${tablename}" t`);
    all[tablename] = rows.map(({ row }) => row);
  }
  return all;
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;

/** A list may have grown, and its order may have changed. Each loss is a sentence that begins with its place. */
export function lossesIn(place: string, before: unknown, after: unknown): string[] {
  if (Array.isArray(before) && Array.isArray(after)) {
    const left = [...after];
    return before.flatMap((item, index) => {
      const ways = left.map((candidate) => lossesIn(`${place}[${index}]`, item, candidate));
      if (ways.length === 0) return [`${place}[${index}] is gone: ${JSON.stringify(item)}`];
      const nearest = ways.reduce((best, way) => (way.length < best.length ? way : best));
      if (nearest.length === 0) left.splice(ways.indexOf(nearest), 1);
      return nearest;
    });
  }
  if (isObject(before) && isObject(after))
    return Object.keys(before).flatMap((key) => lossesIn(`${place}.${key}`, before[key], after[key]));
  return before === after ? [] : [`${place} was ${JSON.stringify(before)}, and is ${JSON.stringify(after)}`];
}

/** Without the members of these names, at any depth. */
export const without = (value: unknown, names: string[]): unknown =>
  JSON.parse(JSON.stringify(value, (key, member) => (names.includes(key) ? undefined : member)));

export const renamed = (tables: Rows, names: Record<string, Record<string, string>>): Rows =>
  Object.fromEntries(
    Object.entries(tables).map(([table, rows]) => [
      table,
      rows.map((row) =>
        Object.fromEntries(
          Object.entries(row).map(([column, value]) => [names[table]?.[column] ?? column, value]),
        ),
      ),
    ]),
  );
