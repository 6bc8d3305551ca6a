import { quoteIdentifier } from '@flintwheel/sql';

const NAME_PART = /`(?:[^`]|``)+`|[^.`]+/g;

/** `a.b` has two parts; backticks keep a dot inside one. */
export function partsOf(name: string): string[] {
  const parts = name.match(NAME_PART) ?? [];
  if (parts.join('.') !== name) return [name];
  return parts.map((part) => (part.startsWith('`') ? part.slice(1, -1).replaceAll('``', '`') : part));
}

export const quoteParts = (parts: string[]) => parts.map(quoteIdentifier).join('.');

export const quoteDotted = (name: string) => quoteParts(partsOf(name));

export const isSameName = (one: string, other: string) => one.toLowerCase() === other.toLowerCase();

/** The conditions that are given, all at once. */
export function allOf(...conditions: (string | undefined)[]): string {
  const given = conditions.filter((condition) => condition !== undefined);
  // Never a bracket first: Spark reads `t WHERE (false)` as an alias named WHERE.
  return ['true', ...given.map((condition) => `(${condition})`)].join(' AND ');
}
