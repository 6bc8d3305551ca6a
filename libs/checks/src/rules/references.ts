import type { Column } from '../column';
import type { RuleOf } from '../definition/rules';
import { RuleError } from '../errors';
import { asText, countAt, countWhere, type Plan, type Scope } from '../plan';
import { allOf } from '../sql-text';
import { Table } from '../table';
import { judgeRows } from './failing-rows';

/** Spark would join text with a number as doubles, and find parents that are not there. */
function refuseMismatch(child: Column, parent: Column | undefined): void {
  if (!parent || child.family === parent.family) return;
  throw new RuleError(
    `column ${child.name} is ${child.type}, but its parent ${parent.name} is ${parent.type}`,
  );
}

/** Counts rows that have no parent. A key with a NULL part is skipped; a NULL parent matches nothing. */
export async function planReferences(
  rule: RuleOf<'references'>,
  { spark, table, filter }: Scope,
): Promise<Plan> {
  const parent = await Table.open(spark, rule);
  if (parent.refusal) throw parent.refusal;
  const [key, parentKey] = await Promise.all([table.key(rule.references), parent.key(rule.column)]);
  key.forEach((column, index) => refuseMismatch(column, parentKey[index]));

  const isComplete = allOf(...key.map(({ sql }) => `${sql} IS NOT NULL`));
  const renamed = (columns: Column[], side: string) =>
    columns.map(({ sql }, index) => `${sql} AS flintwheel_${side}_${index}`).join(', ');
  const children = table.select(`*, ${renamed(key, 'child')}`, filter, isComplete);
  const parents = parent.select(renamed(parentKey, 'parent'));
  const matches = allOf(...key.map((_, index) => `flintwheel_child_${index} = flintwheel_parent_${index}`));
  const orphans = `(${children}) LEFT ANTI JOIN (${parents}) ON ${matches}`;
  return {
    aggregates: [countWhere(filter), countWhere(filter, isComplete)],
    query: `SELECT ${asText('count(1)')} FROM ${orphans}`,
    failingRows: `SELECT * FROM ${orphans}`,
    judge: (scanned, joined) =>
      judgeRows(rule, {
        total: countAt(scanned, 0),
        evaluated: countAt(scanned, 1),
        failed: countAt(joined, 0),
      }),
  };
}
