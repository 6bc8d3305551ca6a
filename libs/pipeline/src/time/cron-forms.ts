/** Rewrites what other schedulers take, and cron-parser does not, into five fields that mean the same. */

const NICKNAMES = new Map([
  ['@midnight', '@daily'],
  ['@quarterly', '0 0 1 */3 *'],
]);
const MONTHS = 'JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER'.split(
  ' ',
);
const DAYS = 'SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY'.split(' ');

interface Field {
  first: number;
  size: number;
  names?: string[];
}

const FIELDS: Field[] = [
  { first: 0, size: 60 },
  { first: 0, size: 24 },
  { first: 1, size: 31 },
  { first: 1, size: 12, names: MONTHS },
  { first: 0, size: 7, names: DAYS },
];

/** The values of `a`, `a-b` or `*`, each with or without a step. A range may run past the field's end. */
function valuesOf(item: string, { first, size, names }: Field): string[] {
  const [, from, to, step] = /^(\d+|\*)(?:-(\d+))?(?:\/([1-9]\d*))?$/.exec(item) ?? [];
  // Sunday is also 7.
  const last = names === DAYS ? size : first + size - 1;
  const start = from === '*' ? first : Number(from);
  const end = to ? Number(to) : from === '*' || step ? last : start;
  if (![start, end].every((value) => value >= first && value <= last) || Number(step) > size) return [item];
  const span = end >= start ? end - start : end - start + size;
  return Array.from({ length: Math.floor(span / Number(step ?? 1)) + 1 }, (_, index) =>
    String(first + ((start - first + index * Number(step ?? 1)) % size)),
  );
}

function withNumbers(text: string, { first, names = [] }: Field): string {
  return text.replace(/[A-Z]{3,}/g, (word) => {
    const index = names.findIndex((name) => name.startsWith(word));
    return index < 0 ? word : String(first + index);
  });
}

function rewriteField(text: string, field: Field): string {
  const items = withNumbers(text.toUpperCase(), field).replace(/\bL(\d)\b/g, '$1L');
  return [...new Set(items.split(',').flatMap((item) => valuesOf(item, field)))].join(',');
}

/**
 * Quartz and Spring put seconds first, and AWS a year last. A ? shows which it is, as it stands only for a
 * day. They number the days of the week differently, so those must be named.
 */
function withoutSecondsAndYear(fields: string[]): string[] {
  const hasSeconds = (fields[3] === '?' || fields[5] === '?') && /^0+$/.test(fields[0] ?? '');
  const hasYear = fields.length === 6 && (fields[2] === '?' || fields[4] === '?');
  const rest = fields.slice(Number(hasSeconds));
  const isPlain =
    rest.length >= 5 && /^\*?$/.test(rest.slice(5).join(' ')) && !/(?<!#)\d|^L$/i.test(rest[4] ?? '');
  return hasSeconds !== hasYear && isPlain ? rest.slice(0, 5) : fields;
}

/** `isTaken` says whether an expression needs no rewriting. What cannot be rewritten comes back as it is. */
export function inOwnForm(cron: string, isTaken: (cron: string) => boolean): string[] {
  if (isTaken(cron)) return [cron];
  if (cron.startsWith('@')) return [NICKNAMES.get(cron.toLowerCase()) ?? cron.toLowerCase()];
  const fields = withoutSecondsAndYear(cron.split(' '));
  if (fields.length !== FIELDS.length) return [cron];
  const rewritten = FIELDS.map((field, at) => {
    const text = fields[at] ?? '';
    const isFieldTaken = isTaken(FIELDS.map((_, index) => (index === at ? text : '*')).join(' '));
    return isFieldTaken ? text : rewriteField(text, field);
  });
  // cron-parser takes `1#2` only on its own.
  const weekdays = rewritten.pop() ?? '';
  return (weekdays.includes('#') ? weekdays.split(',') : [weekdays]).map((day) =>
    [...rewritten, day].join(' '),
  );
}
