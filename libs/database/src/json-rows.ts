/** Rows cross to and from Postgres as JSON, so that any number of them takes one statement. */
import { storableText } from './errors';

function cached(convert: (name: string) => string): (name: string) => string {
  const known = new Map<string, string>();
  return (name) => known.get(name) ?? (known.set(name, convert(name)).get(name) as string);
}

export const columnOf = cached((field) => field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`));
const fieldOf = cached((column) => column.replace(/_(.)/g, (_match, letter: string) => letter.toUpperCase()));

const isInstant = (column: string) => column.endsWith('_at') || column.endsWith('_since');

export function fromJsonRows<Row>(rows: object[] | null): Row[] {
  return (rows ?? []).map((row) => {
    const fields = Object.entries(row).map(([column, value]: [string, unknown]) => [
      fieldOf(column),
      isInstant(column) && value !== null ? new Date(value as string) : value,
    ]);
    return Object.fromEntries(fields) as Row;
  });
}

const keepStorable = (_key: string, value: unknown) =>
  typeof value === 'string' && /[\0\p{Surrogate}]/u.test(value) ? storableText(value) : value;

export function toJsonRows(rows: Iterable<object>): string {
  const renamed = [...rows].map((row) =>
    Object.fromEntries(
      Object.entries(row).map(([field, value]: [string, unknown]) => [columnOf(field), value]),
    ),
  );
  return JSON.stringify(renamed, keepStorable);
}
