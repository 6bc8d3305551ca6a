import type { MadeStale } from '@flintwheel/api';
import { formatDuration, formatElapsed } from '@flintwheel/duration';

export type Params = Record<string, string>;

export const formatNumber = (amount: number): string => amount.toLocaleString('en-US');

export const count = (amount: number, noun: string): string =>
  `${formatNumber(amount)} ${noun}${amount === 1 ? '' : 's'}`;

/** Drops a terminal's colours, and shows what would hide or reorder text as an escape. */
export const plain = (text: string): string =>
  text
    // eslint-disable-next-line no-control-regex
    .replace(/\u001b\[[\d;]*m/g, '')
    .replace(/\r\n?/g, '\n')
    .replace(
      /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );

/** The API's reasons are clauses, such as "job load failed: …". */
export const sentence = (clause: string): string => plain(clause.charAt(0).toUpperCase() + clause.slice(1));

export function someOf(names: string[], most = 3): string {
  const more = names.length - most;
  return names.slice(0, most).join(', ') + (more > 0 ? ` and ${formatNumber(more)} more` : '');
}

export const describeParams = (params: Params): string =>
  plain(
    Object.entries(params)
      .map(([name, value]) => `${name}=${value}`)
      .join(' '),
  );

/** Each value in quotes, as one may hold a comma. */
export const describeFilter = (filter: Record<string, string[]>): string =>
  plain(
    Object.entries(filter)
      .map(
        ([name, values]) =>
          `${name} ${someOf(
            values.map((value) => (/^[\w.:-]+$/.test(value) ? value : `"${value}"`)),
            12,
          )}`,
      )
      .join('; '),
  );

export const describeStale = ({ count: amount, pipelines }: MadeStale): string =>
  amount > 0 ? `${count(amount, 'partition')} of ${someOf(pipelines)}` : '';

/** Such as `2026-12-30 14:00`. Swedish writes it in that order. */
export const wallClock = (instant: string, timeZone: string): string =>
  new Date(instant).toLocaleString('sv-SE', { timeZone, dateStyle: 'short', timeStyle: 'short' });

export const formatInZone = (instant: string, zone: string): string => `${wallClock(instant, zone)} ${zone}`;

/** To the second, in UTC, as the command shows it. */
export const formatInstant = (instant: string | number): string =>
  `${new Date(instant).toISOString().slice(0, 19).replace('T', ' ')}Z`;

export function formatAge(ms: number): string {
  if (Math.abs(ms) < 5000) return 'just now';
  const [largest] = formatDuration(1000 * Math.round(Math.abs(ms) / 1000)).split(' ');
  return ms > 0 ? `${largest} ago` : `in ${largest}`;
}

/** What has not ended is measured up to now. */
export const took = (from: string | null, to: string | null, nowMs: number): string =>
  from === null ? '' : formatElapsed((to === null ? nowMs : Date.parse(to)) - Date.parse(from));

/** Livy passes on whatever a cluster says, and only a web address may become a link. */
export function webAddress(text: string | null): string | undefined {
  return text !== null && /^https?:\/\//i.test(text) && URL.canParse(text) ? text : undefined;
}

/** The end of an id, as ids that were made at about the same time begin alike. */
export const shortId = (id: string): string => id.slice(-8);
