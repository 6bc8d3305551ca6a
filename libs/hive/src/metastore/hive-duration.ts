/** Hive's units. A bare number, with or without Java's `L`, is seconds. */
const UNITS: [RegExp, ms: number][] = [
  [/^(l?|s|sec.*)$/, 1000],
  [/^(d|day.*)$/, 86_400_000],
  [/^(h|hour.*)$/, 3_600_000],
  [/^(m|min.*)$/, 60_000],
  [/^(ms|msec.*)$/, 1],
  [/^(us|usec.*)$/, 1e-3],
  [/^(ns|nsec.*)$/, 1e-6],
];

/** Undefined unless the text is a duration longer than zero. */
export function parseHiveDurationMs(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+)\s*([a-z]*)$/.exec(text.trim().toLowerCase()) ?? [];
  const unitMs = UNITS.find(([names]) => names.test(unit))?.[1];
  return unitMs && Number(amount) > 0 ? Number(amount) * unitMs : undefined;
}
