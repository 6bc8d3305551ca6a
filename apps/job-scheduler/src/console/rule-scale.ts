/** Puts a rule's result and its bounds on one scale, so that a chart can show how near they are. */
import type { RuleHistory } from '@flintwheel/api';
import { boundsOf, type RuleResult, type TableCheck } from '@flintwheel/checks';
import { parseDurationMs } from '@flintwheel/duration';

type Rule = TableCheck['rules'][number];
type Scaled = Pick<RuleHistory, 'unit'> & Record<'value' | 'min' | 'max', number | null>;
type Amount = string | number | null | undefined;

/** Null for NaN, an infinity and a bound that is a template. */
function toNumber(amount: Amount): number | null {
  const number = Number(amount ?? NaN);
  return Number.isFinite(number) ? number : null;
}

const scaled = (unit: Scaled['unit'], value: Amount, min: Amount, max: Amount): Scaled => ({
  unit,
  value: toNumber(value),
  min: toNumber(min),
  max: toNumber(max),
});

const seconds = (duration: string | undefined) => (parseDurationMs(duration ?? '') ?? NaN) / 1000;

/** Groups the digits of a number and rounds nothing. A date or a template stays as it is. */
const exactly = (amount: string | number) =>
  String(amount).replace(/^(-?\d{4,})(?=(\.\d+)?$)/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));

const between = ({ min, max }: { min?: Amount; max?: Amount } = {}) =>
  [min != null && `at least ${exactly(min)}`, max != null && `at most ${exactly(max)}`]
    .filter(Boolean)
    .join(' and ');

/** With their unit. Without a result, templates stand as they are written. */
export function describeBounds(rule: Rule, result?: RuleResult): string {
  const bounds = between(result?.bounds ?? boundsOf(rule));
  if ('rowCount' in rule) return `${bounds} ${/ 1$/.test(bounds) ? 'row' : 'rows'}`;
  if ('aggregate' in rule) return bounds;
  if ('freshness' in rule)
    return `at most ${rule.maxAge} old${rule.maxAhead ? ` and ${rule.maxAhead} ahead` : ''}`;
  if ('schema' in rule) return 'no difference';
  if ('change' in rule) {
    const ratios = between({ min: rule.minRatio, max: rule.maxRatio });
    return ratios ? `${ratios} times the usual` : `within ${rule.maxPercent}% of the usual`;
  }
  const percent = 'maxFailedPercent' in rule ? rule.maxFailedPercent : undefined;
  const limits = [
    rule.maxFailedRows !== undefined && exactly(rule.maxFailedRows),
    percent !== undefined && `${percent}%`,
  ].filter(Boolean);
  const failing =
    limits.length > 0 ? `at most ${limits.join(' and ')} of the rows failing` : 'no row failing';
  return bounds ? `each value ${bounds}, with ${failing}` : failing;
}

export function scaleOf(
  rule: Rule,
  { value, failed, evaluated, bounds = boundsOf(rule) }: RuleResult,
): Scaled {
  if ('rowCount' in rule) return scaled('rows', value, bounds?.min, bounds?.max);
  if ('aggregate' in rule) return scaled('value', value, bounds?.min, bounds?.max);
  if ('freshness' in rule) return scaled('seconds old', value, -seconds(rule.maxAhead), seconds(rule.maxAge));
  if ('schema' in rule) return scaled('problems', failed, null, 0);
  if ('change' in rule) {
    const share = Number(rule.maxPercent) / 100;
    return scaled('times the usual', value, rule.minRatio ?? 1 - share, rule.maxRatio ?? 1 + share);
  }
  if (!('maxFailedPercent' in rule) || rule.maxFailedPercent === undefined)
    return scaled('failing rows', evaluated === 0 ? null : failed, null, rule.maxFailedRows ?? 0);
  // With both thresholds, the tighter one decides.
  const rowsAsPercent = evaluated ? (100 * Number(rule.maxFailedRows ?? Infinity)) / evaluated : Infinity;
  return scaled('% failing', value, null, Math.min(Number(rule.maxFailedPercent), rowsAsPercent));
}
