const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000, mo: 2_592_000_000 };

export type DurationUnit = keyof typeof UNIT_MS;

export const DURATION_PATTERN = /^(\d{1,9})(ms|mo|s|m|h|d|w)$/;
export const DURATION_HINT = 'Write a whole number and a unit, such as 500ms, 90s, 15m, 2h, 7d or 1mo.';

/** Keeps the unit, for calendar arithmetic where a day or a month has no fixed length. */
export function splitDuration(text: string): { amount: number; unit: DurationUnit } | undefined {
  const match = DURATION_PATTERN.exec(text);
  return match ? { amount: Number(match[1]), unit: match[2] as DurationUnit } : undefined;
}

/** Elapsed time, in which a month is 30 days. Undefined for text that is no duration. */
export function parseDurationMs(text: string): number | undefined {
  const parts = splitDuration(text);
  return parts && parts.amount * UNIT_MS[parts.unit];
}

/** For people, and exact: `1d 2h 5m`, `1.5s`, `250ms`. */
export function formatDuration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)}ms`;
  const amounts: [number, string][] = [
    [Math.floor(ms / UNIT_MS.d), 'd'],
    [Math.floor(ms / UNIT_MS.h) % 24, 'h'],
    [Math.floor(ms / UNIT_MS.m) % 60, 'm'],
    [Math.floor(ms % UNIT_MS.m) / UNIT_MS.s, 's'],
  ];
  return amounts
    .filter(([amount]) => amount > 0)
    .map(([amount, unit]) => `${amount}${unit}`)
    .join(' ');
}

/** For a time that was measured: to the second, or to a tenth of one under 10 seconds. */
export function formatElapsed(ms: number): string {
  const stepMs = ms < 1000 ? 1 : ms < 10_000 ? 100 : 1000;
  return formatDuration(Math.round(Math.max(0, ms) / stepMs) * stepMs);
}
