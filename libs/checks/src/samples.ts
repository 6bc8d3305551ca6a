import type { TableCheck } from './definition/checks';
import { orRuleError, RuleError } from './errors';
import { asText } from './plan';
import type { RuleResult } from './result';
import type { Spark } from './spark';
import type { Table } from './table';

const DEFAULT_ROWS = 5;
const CELL_LENGTH = 200;

/** A query of its own, so that neither its cap nor its failure can touch a count. */
export async function takeSamples(
  spark: Spark,
  table: Table,
  failingRows: string,
  { columns, limit = DEFAULT_ROWS }: NonNullable<TableCheck['samples']>,
): Promise<Pick<RuleResult, 'samples' | 'samplesError'>> {
  const rows = await orRuleError(async () => {
    // Postgres cannot store NUL.
    const cells = (await Promise.all(columns.map((name) => table.any(name)))).map(
      (column) => `replace(left(${asText(column.sql)}, ${CELL_LENGTH}), chr(0), '␀')`,
    );
    return spark.rows(`SELECT ${cells.join(', ')} FROM (${failingRows}) LIMIT ${limit}`);
  });
  return rows instanceof RuleError ? { samplesError: rows.message } : { samples: { columns, rows } };
}
