// A spreadsheet saves a row that was cleared as `,,,`. To every reader that is a row, so it counts; but results say so.
import { RuleError } from '../errors';
import { countWhere, type Plan } from '../plan';
import type { Aggregating } from '../shared-scan';
import type { Row } from '../spark';
import type { Table } from '../table';
import { plural } from '../wording';

/** Only rides on a scan that other rules need. */
export function planEmptyRows(table: Table, others: Plan[]): Aggregating | undefined {
  if (table.format !== 'csv' || table.columns.length < 2 || !others.some((plan) => plan.aggregates))
    return undefined;
  return { aggregates: [countWhere(...table.columns.map(({ sql }) => `${sql} IS NULL`))] };
}

export function describeEmptyRows(scanned: Row | RuleError | undefined): string {
  const count = scanned instanceof RuleError ? 0 : Number(scanned?.[0] ?? 0);
  return count > 0 ? ` (the files have ${plural(count, 'row')} of only empty cells)` : '';
}
