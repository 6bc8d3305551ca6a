import { formatElapsed, parseDurationMs } from '@flintwheel/duration';
import { stringLiteral } from '@flintwheel/sql';
import BigNumber from 'bignumber.js';
import { TIMES, type Column } from '../column';
import type { RuleOf } from '../definition/rules';
import { RuleError } from '../errors';
import { countAt, countWhere, type Plan, type Scope } from '../plan';
import { allOf } from '../sql-text';
import { describeEmpty } from './failing-rows';

/** Clocks differ a little. */
const DEFAULT_MAX_AHEAD = '5m';

/** Gives the same instant whatever the session's zone is. A date stands for the start of its day. */
function toInstant(value: string, column: Column, timezone: string | undefined): string {
  if (column.family === 'instant') {
    if (timezone === undefined) return value;
    throw new RuleError(`column ${column.name} holds instants, which need no timezone; remove it`);
  }
  if (timezone === undefined) {
    throw new RuleError(
      `column ${column.name} is ${column.type}, which has no zone; add one, such as timezone: UTC`,
    );
  }
  const midnight = column.family === 'date' ? ' 00:00:00' : '';
  return `CAST(concat(CAST(${value} AS STRING), ${stringLiteral(`${midnight} ${timezone}`)}) AS TIMESTAMP)`;
}

/** Ages the newest value against the instant at which the checks began. */
export async function planFreshness(rule: RuleOf<'freshness'>, { table, filter, now }: Scope): Promise<Plan> {
  const column = await table.column(rule.freshness, { families: TIMES, what: 'a date or a timestamp' });
  const newest = toInstant(`max(CASE WHEN ${allOf(filter)} THEN ${column.sql} END)`, column, rule.timezone);
  const maxAhead = rule.maxAhead ?? DEFAULT_MAX_AHEAD;
  return {
    aggregates: [
      countWhere(filter),
      countWhere(filter, `${column.sql} IS NOT NULL`),
      `unix_micros(${newest})`,
    ],
    judge(row) {
      const [total, evaluated, newestMicros] = [countAt(row, 0), countAt(row, 1), row[2]];
      const counts = { evaluated, skipped: total - evaluated };
      if (evaluated === 0) return { status: 'empty', ...counts, message: describeEmpty(total) };
      if (!newestMicros) throw new RuleError(`Spark does not know the time zone ${rule.timezone}`);

      const ageMs = BigNumber(now.getTime()).minus(BigNumber(newestMicros).shiftedBy(-3));
      const [side, limit] = ageMs.isNegative() ? ['ahead', maxAhead] : ['old', rule.maxAge];
      const isBroken = ageMs.abs().gt(parseDurationMs(limit) ?? 0);
      const found = `found the newest value ${formatElapsed(ageMs.abs().toNumber())} ${side} at ${now.toISOString()}`;
      return {
        status: isBroken ? 'broken' : 'held',
        ...counts,
        value: ageMs.shiftedBy(-3).toFixed(),
        message: isBroken ? `${found}, over the limit of ${limit}` : found,
      };
    },
  };
}
