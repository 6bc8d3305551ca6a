/** A time that is valid, and so far from now that it is more likely a slip of the finger. */
import { type Definition, type Params, timeParamOf } from '@flintwheel/pipeline';

const DAY_MS = 86_400_000;
const YEAR_MS = 365.25 * DAY_MS;
export const FAR_AHEAD_MS = 62 * DAY_MS;
const FAR_BACK_MS = 30 * YEAR_MS;

export function warnOfFarTime(definition: Definition, params: Params, now: Date): string[] {
  const value = params[timeParamOf(definition)?.name ?? ''] ?? '';
  const aheadMs = Date.parse(value) - now.getTime();
  if (!(aheadMs > FAR_AHEAD_MS || -aheadMs > FAR_BACK_MS)) return [];
  const ms = Math.abs(aheadMs);
  const span = ms > 2 * YEAR_MS ? `${Math.floor(ms / YEAR_MS)} years` : `${Math.floor(ms / DAY_MS)} days`;
  return [`${value} lies ${span} ${aheadMs > 0 ? 'ahead' : 'back'}. Check the year.`];
}
