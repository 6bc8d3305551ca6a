// All aggregates of a table come from one scan. When that scan fails, the rules at fault are found
// by halving: first with dry runs, after which the sound rules still share one scan, and only for a
// failure that takes data to show, by scanning.
import { orRuleError, RowError, RuleError } from './errors';
import { asText, countWhere, type Plan } from './plan';
import type { Row, Spark } from './spark';
import type { Table } from './table';

export type Aggregating = Pick<Plan, 'aggregates'>;

type Scanned = Map<Aggregating, Row | RuleError>;

/** Tries the plans together and, on failure, each half. Gives the plans that fail alone. */
async function isolate(
  plans: Aggregating[],
  attempt: (plans: Aggregating[]) => Promise<unknown>,
): Promise<[Aggregating, RuleError][]> {
  const [first] = plans;
  if (!first) return [];
  const error = await orRuleError(() => attempt(plans));
  if (!(error instanceof RuleError)) return [];
  if (plans.length === 1) return [[first, error]];
  const middle = plans.length >> 1;
  const halves = [plans.slice(0, middle), plans.slice(middle)];
  return (await Promise.all(halves.map((half) => isolate(half, attempt)))).flat();
}

const aggregatesOf = (plans: Aggregating[]) => [...new Set(plans.flatMap((plan) => plan.aggregates ?? []))];

export async function scanTogether(spark: Spark, table: Table, allPlans: Aggregating[]): Promise<Scanned> {
  const scanned: Scanned = new Map();
  const selectFor = (plans: Aggregating[]) => table.select(aggregatesOf(plans).map(asText).join(', '));

  async function scan(plans: Aggregating[]): Promise<void> {
    const aggregates = aggregatesOf(plans);
    const [row = []] = await spark.rows(selectFor(plans));
    if (row.length !== aggregates.length) throw new RuleError('its brackets do not pair up');
    const cells = new Map(aggregates.map((aggregate, index) => [aggregate, row[index]]));
    for (const plan of plans)
      scanned.set(plan, plan.aggregates?.map((aggregate) => cells.get(aggregate) ?? null) ?? []);
  }

  const dryRun = (plans: Aggregating[]) => spark.describe(selectFor(plans));

  const plans = allPlans.filter((plan) => plan.aggregates);
  if (plans.length === 0 || !((await orRuleError(() => scan(plans))) instanceof RuleError)) return scanned;

  for (const [plan, error] of await isolate(plans, dryRun)) scanned.set(plan, error);
  const sound = plans.filter((plan) => !scanned.has(plan));
  if (sound.length === 0 || !((await orRuleError(() => scan(sound))) instanceof RuleError)) return scanned;

  // Data that no rule can read is not worth a scan for each of them.
  const counted = await orRuleError(() => spark.rows(table.select(asText(countWhere()))));
  const failures =
    counted instanceof RuleError ? sound.map((plan) => [plan, counted] as const) : await isolate(sound, scan);
  for (const [plan, error] of failures) scanned.set(plan, new RowError(error.message, error.withoutData));
  return scanned;
}
