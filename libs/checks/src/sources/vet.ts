// Refuses, before any scan, the tables that Spark would show otherwise than the job or Hive sees them.
import { orRuleError, RuleError } from '../errors';
import type { Spark } from '../spark';
import { analyzedPlan, describeTable, refuseSkippedLines, textTablesIn } from './catalog';
import { refuseUnseenSnapshot } from './iceberg';

const READS_A_TABLE = /\b(FROM|JOIN|TABLE)\b(?!\s+checked\s*(WHERE|GROUP|\)|;|$))/i;

function refuseBlindSpots(spark: Spark, plan: string): void {
  const spot = spark.blindSpots.find((candidate) => candidate.plan.test(plan));
  if (spot) throw RuleError.plain(spot.reason);
}

async function refuseTextTables(spark: Spark, plan: string): Promise<void> {
  for (const name of textTablesIn(plan)) refuseSkippedLines(name, await describeTable(spark, name));
}

/** Throws if nothing of the table can be judged. Gives the error for its rows, if only its columns can. */
export async function vetTable(spark: Spark, relation: string): Promise<RuleError | undefined> {
  const description = await describeTable(spark, relation);
  const isView = description.details.get('Type') === 'VIEW' || /^`global_temp`\./i.test(relation);
  const needsPlan = isView || spark.blindSpots.length > 0;
  const plan = needsPlan ? await analyzedPlan(spark, `SELECT * FROM ${relation}`) : '';
  refuseBlindSpots(spark, plan);
  if (spark.writer && description.details.get('Provider') === 'iceberg') {
    await refuseUnseenSnapshot(spark, relation, spark.writer);
  }
  const refusal = await orRuleError(async () => {
    refuseSkippedLines(relation, description);
    await refuseTextTables(spark, plan);
  });
  return refusal instanceof RuleError ? refusal : undefined;
}

export const mayReadTables = (usersSql: string | undefined) => READS_A_TABLE.test(usersSql ?? '');

/** For a query that holds a user's SQL, which may name any table. */
export async function vetQuery(spark: Spark, select: string): Promise<void> {
  const plan = await analyzedPlan(spark, select);
  refuseBlindSpots(spark, plan);
  await refuseTextTables(spark, plan);
}
