// What the catalog says of a table, and which tables a query reads.
import { orRuleError, RuleError } from '../errors';
import type { Spark } from '../spark';

export interface Description {
  /** As declared. A query shows `char` and `varchar` as `string`. */
  types: Map<string, string>;
  /** Such as `Provider` and `Table Properties`. */
  details: Map<string, string>;
}

const HIVE_TABLE = /HiveTableRelation \[((?:`[^`]+`\.?)+)/g;
const CSV_TABLE = /Relation ([\w.]+)\[.*\] (?:csv|text)$/gim;
const SKIPPED_LINES = /(?<=[[ ])(skip\.(?:header|footer)\.line\.count)=0*([1-9]\d*)/g;

/** Empty for what can be queried but is in no catalog, such as parquet.`/path`. */
export async function describeTable(spark: Spark, relation: string): Promise<Description> {
  const answer = await orRuleError(() => spark.rows(`DESCRIBE TABLE EXTENDED ${relation}`));
  const pairs = (answer instanceof RuleError ? [] : answer).map(
    ([name, value]) => [name ?? '', value ?? ''] as const,
  );
  const end = pairs.findIndex(([, value]) => value === '');
  const detailsStart = pairs.findIndex(([name]) => name === '# Detailed Table Information');
  return {
    types: new Map(end < 0 ? pairs : pairs.slice(0, end)),
    details: new Map(detailsStart < 0 ? [] : pairs.slice(detailsStart)),
  };
}

/** With every view and subquery unfolded. The limit leaves Spark no files to list. */
export async function analyzedPlan(spark: Spark, select: string): Promise<string> {
  const [[plans] = []] = await spark.rows(`EXPLAIN EXTENDED SELECT 1 FROM (${select}) LIMIT 0`);
  return /== Analyzed Logical Plan ==(.*)== Optimized Logical Plan ==/s.exec(plans ?? '')?.[1] ?? '';
}

/** The tables in a plan that may be text. */
export const textTablesIn = (plan: string): string[] =>
  [...plan.matchAll(HIVE_TABLE), ...plan.matchAll(CSV_TABLE)].map(([, name = '']) => name);

/** Hive leaves these lines out, and Spark gives them as rows. */
export function refuseSkippedLines(name: string, { details }: Description): void {
  const isText =
    /^(csv|text)$/i.test(details.get('Provider') ?? '') ||
    /TextInputFormat/.test(details.get('InputFormat') ?? '');
  if (!isText) return;
  const properties = `${details.get('Table Properties')} ${details.get('Storage Properties')}`;
  const skipsHeader = /^csv$/i.test(details.get('Provider') ?? '') && /[[ ]header=true\b/i.test(properties);
  for (const [, property = '', count] of properties.matchAll(SKIPPED_LINES)) {
    if (skipsHeader && property.includes('header') && count === '1') continue;
    const remedy = property.includes('header')
      ? 'check its folder as a path with format: csv, or create the table USING csv OPTIONS (header true)'
      : 'check a table that has no such lines';
    throw RuleError.plain(
      `Spark ignores ${property} of ${name.replaceAll('`', '')}, and would judge those lines as rows; ${remedy}`,
    );
  }
}
