// A value that one statement gave, as a literal of the same type for another.
import { SqlTextError } from './errors';
import { type SqlValue, stringLiteral } from './literals';

export interface Cell {
  /** As Spark names it, such as `decimal(10,2)`. */
  sparkType: string;
  text: string;
}

/** Where a marker stands. */
export interface Place {
  /** The first token of its statement, and the one before it. */
  first: string;
  previous: string;
  following: string;
}

const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const NUMBER_SUFFIXES = new Map(
  Object.entries({ tinyint: '', smallint: '', int: '', bigint: 'L', decimal: 'BD', float: 'F', double: 'D' }),
);
const TIME_TYPE = /^(date|timestamp(_ltz|_ntz)?)$/i;
const INTERVAL_TYPE = /^interval \w+( to \w+)?$/;
const BEFORE_BARE_NUMBER = /^(limit|offset|interval|of|into)$/i;
const AFTER_BARE_NUMBER =
  /^\s*(rows|percent|preceding|following|(year|month|week|day|hour|minute|(milli|micro)?second)s?)\b/i;

export const isCell = (value: SqlValue | Cell): value is Cell =>
  typeof value === 'object' && value !== null && 'sparkType' in value;

/** An array, a map or a struct stays the JSON text that it is. */
export function cellLiteral({ sparkType, text }: Cell, place: Place): string {
  const [type = ''] = sparkType.split('(');
  const quoted = stringLiteral(text);
  // The SQL names the type itself, as in `DATE :day`.
  if (TIME_TYPE.test(place.previous) && TIME_TYPE.test(type)) return quoted;
  if (TIME_TYPE.test(type)) return `${type.toUpperCase()} ${quoted}`;
  if (INTERVAL_TYPE.test(type)) return `CAST(${quoted} AS ${type})`;
  if (type === 'binary') return `unbase64(${quoted})`;
  if (type === 'boolean') return text === 'true' ? 'TRUE' : 'FALSE';

  const suffix = NUMBER_SUFFIXES.get(type);
  if (suffix === undefined) return quoted;
  if (NUMBER.test(text)) return takesNoSuffix(place) ? text : text + suffix;
  if (type === 'float' || type === 'double') return `CAST(${quoted} AS ${type})`;
  throw new SqlTextError(`${JSON.stringify(text.slice(0, 60))} is no ${type}.`);
}

/** Spark refuses `LIMIT 5L` and `INTERVAL 5L DAYS`, and `SET` would keep the letter. */
const takesNoSuffix = ({ first, previous, following }: Place): boolean =>
  first.toUpperCase() === 'SET' || BEFORE_BARE_NUMBER.test(previous) || AFTER_BARE_NUMBER.test(following);
