/**
 * The instants at which a schedule fires. cron-parser reads the expressions and says which days match;
 * changes of the clocks are handled here:
 * - An expression for every hour follows elapsed time, so it fires in both repeated hours.
 * - Any other fires once: at the first of a repeated time, and at the first instant after a skipped one.
 */
import { CronExpressionParser, type CronExpression } from 'cron-parser';
import { LRUCache } from 'lru-cache';
import type { Schedule } from '../definition';
import { list, quote, type Complaint } from '../errors';
import { formatCount, LIMITS } from '../limits';
import { readMovingDay } from './cron-days';
import { inOwnForm } from './cron-forms';
import { END_MS, FIRST_MS } from './periods';
import { DAY_MS, firstInstantFrom, HOUR_MS, instantsAt, MINUTE_MS, offsetMs } from './zone';

/** The fifth Monday of February can be 40 years away. */
const LONGEST_GAP_DAYS = 41 * 366;

const NICKNAMES = ['@hourly', '@daily', '@weekly', '@monthly', '@yearly', '@annually'];
const LONGEST_STEPS = [60, 24, 31, 12, 7];

type Calendar = Pick<Schedule, 'cron' | 'timezone'>;

interface Expression {
  parsed: CronExpression;
  /** Takes the place of its day of the month. */
  isMovingDay?: (midnightMs: number) => boolean;
}

function parse(cron: string): Expression {
  const fields = cron.split(' ');
  const isMovingDay = readMovingDay(fields[2] ?? '');
  if (isMovingDay && !isAny(fields[4])) throw new Error(`${fields[2]} needs * as the day of the week`);
  const text = isMovingDay ? fields.with(2, '*').join(' ') : cron;
  return { parsed: CronExpressionParser.parse(text, { tz: 'UTC' }), isMovingDay };
}

const isAny = (field = '*') => field === '*' || field === '?';

const expressions = new LRUCache<string, Expression>({ max: 2000, memoMethod: parse });

const ticksByDay = new LRUCache<string, number[]>({
  maxSize: 500_000,
  sizeCalculation: (ticks) => ticks.length + 25,
});

function hourlyInstants(zone: string, wallMs: number): number[] {
  const instants = instantsAt(zone, wallMs);
  if (instants.length > 0) return instants;
  // Where the clocks skip less than an hour, dropping the tick would lose an hour's partition.
  const changeMs = firstInstantFrom(zone, wallMs);
  return offsetMs(zone, changeMs) - offsetMs(zone, changeMs - 1) < HOUR_MS ? [changeMs] : [];
}

function expressionTicks({ parsed, isMovingDay }: Expression, zone: string, day: number): number[] {
  const { month, hour, minute } = parsed.fields;
  const midnight = day * DAY_MS;
  if (!month.values.some((value) => value === new Date(midnight).getUTCMonth() + 1)) return [];
  const walls = hour.values.flatMap((h) => minute.values.map((m) => midnight + h * HOUR_MS + m * MINUTE_MS));
  if (!parsed.includesDate(new Date(walls[0] ?? midnight)) || isMovingDay?.(midnight) === false) return [];
  return hour.values.length === 24
    ? walls.flatMap((wall) => hourlyInstants(zone, wall))
    : walls.map((wall) => firstInstantFrom(zone, wall));
}

function ticksOn({ cron, timezone }: Calendar, day: number): number[] {
  const key = `${day} ${timezone} ${cron.join(';')}`;
  let ticks = ticksByDay.get(key);
  if (!ticks) {
    ticks = cron.flatMap((text) => expressionTicks(expressions.memo(text), timezone, day));
    ticksByDay.set(
      key,
      ticks.sort((a, b) => a - b),
    );
  }
  return ticks;
}

/** The ticks from `fromMs` to `toMs`, both included, which go backwards if `step` is -1. */
export function* walkTicks(
  calendar: Calendar,
  fromMs: number,
  toMs: number,
  step: 1 | -1,
): Generator<number> {
  let lastMs = fromMs - step;
  // A local day lies less than a day from the UTC day of the same date.
  const lastDay = Math.floor(Math.min(Math.max(toMs, FIRST_MS), END_MS - 2 * DAY_MS) / DAY_MS) + step;
  let day = Math.floor(Math.min(Math.max(fromMs, FIRST_MS), END_MS) / DAY_MS) - step;
  for (let quietDays = 0; (lastDay - day) * step >= 0 && quietDays < LONGEST_GAP_DAYS; day += step) {
    const ticks = ticksOn(calendar, day);
    quietDays = ticks.length > 0 ? 0 : quietDays + 1;
    for (const ms of step === 1 ? ticks : ticks.toReversed()) {
      if ((toMs - ms) * step < 0) return;
      if ((ms - lastMs) * step > 0) yield (lastMs = ms);
    }
  }
}

const FIVE_FIELDS =
  'Write five fields (minute, hour, day of month, month, day of week), such as "30 2 * * *".';

/** What is wrong with it, as the end of a sentence, and the remedy if that is not the usual one. */
function faultOf(cron: string): [cause: string, remedy?: string] | undefined {
  const fields = cron.split(' ');
  const { length } = fields;
  if (/^(CRON_)?TZ=/.test(cron)) return ['names a zone', 'Put the zone in "timezone", beside "cron".'];
  if (cron.startsWith('@')) return NICKNAMES.includes(cron) ? undefined : [`is none of ${list(NICKNAMES)}`];
  if (length === 6 || length === 7)
    return [
      `has ${length} fields`,
      `${FIVE_FIELDS} Leave out seconds and years, and name the days of the week, which Quartz and AWS number from 1 for Sunday.`,
    ];
  if (length !== 5) return [`has ${length} field${length > 1 ? 's' : ''}`];
  if (/\bH\b|~/i.test(cron)) return ['leaves a value to chance', 'Choose the value.'];
  const tooLong = fields.find(
    (field, index) => Number(/\/(\d+)/.exec(field)?.[1]) > (LONGEST_STEPS[index] ?? 0),
  );
  if (tooLong)
    return [
      `has a step (${tooLong}) longer than its field, so it would fire more often than it says`,
      'List several expressions, which count as one schedule.',
    ];
  try {
    expressions.memo(cron);
  } catch (error) {
    return [`is not valid: ${(error as Error).message.replace(/\.$/, '')}`];
  }
  return undefined;
}

/** Gives the expressions to store for one that a user wrote. */
export function readCron(written: string): string[] | Complaint {
  const cron = written.trim().replace(/\s+/g, ' ');
  const refuse = (cause: string, remedy = FIVE_FIELDS) => ({
    message: `The cron expression ${quote(cron)} ${cause}.`,
    remedy,
  });
  if (cron.length > LIMITS.cronCharacters)
    return refuse(`is longer than ${formatCount(LIMITS.cronCharacters)} characters`);
  const own = inOwnForm(cron, (text) => !faultOf(text));
  const fault = own.map(faultOf).find(Boolean);
  return fault ? refuse(...fault) : own;
}

/** Linux's cron takes a day that starts with * for no restriction, and then needs both kinds of day to match. */
export function eitherDayWarning(cron: string): string | undefined {
  const [, , dayOfMonth, , dayOfWeek] = cron.trim().split(/\s+/);
  const starred = [dayOfMonth, dayOfWeek].find((field) => field?.startsWith('*'));
  if (!starred || isAny(dayOfMonth) || isAny(dayOfWeek)) return undefined;
  const range = starred.replace('*', starred === dayOfMonth ? '1-31' : '0-6');
  return (
    `The cron expression ${quote(cron)} fires on either kind of day here, and in Linux's cron only on a day that is both. ` +
    `If either is meant, write ${range} for ${starred}. If not, keep one kind, and write * for the other.`
  );
}
