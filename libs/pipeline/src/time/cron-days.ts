/** Quartz's days of the month, which cron-parser lacks: `L-2`, `15W` and `LW`. */
import { DAY_MS } from './zone';

const FORM = /^(?:(L)(?:-([12]?\d|30))?|([1-9]|[12]\d|3[01]))(W)?$/;

/** Says of a midnight in UTC whether it begins the day. Undefined for any other field. */
export function readMovingDay(field: string): ((midnightMs: number) => boolean) | undefined {
  const [whole, fromEnd, before, fixed, nearestWeekday] = FORM.exec(field) ?? [];
  if (!whole || !(before ?? nearestWeekday)) return undefined;
  return (midnightMs) => {
    const date = new Date(midnightMs);
    const lastDay = new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1, 0)).getUTCDate();
    let day = fromEnd ? lastDay - Number(before ?? 0) : Number(fixed);
    if (day < 1 || day > lastDay) return false;
    const weekday = new Date(midnightMs + (day - date.getUTCDate()) * DAY_MS).getUTCDay();
    // The nearest weekday never lies in another month.
    if (nearestWeekday && weekday === 6) day += day === 1 ? 2 : -1;
    if (nearestWeekday && weekday === 0) day += day === lastDay ? -2 : 1;
    return day === date.getUTCDate();
  };
}
