import type { Column } from '../column';
import type { RuleOf } from '../definition/rules';
import { RuleError } from '../errors';
import { asText, type Plan, type Scope } from '../plan';
import type { Spark } from '../spark';
import { isSameName, partsOf } from '../sql-text';
import type { Table } from '../table';
import { type Field, fieldsOf, hasTextTypes, innermost, withoutSpelling } from '../type-text';
import { listSome, plural, shorten } from '../wording';

// Round brackets hold only sizes, so nothing can leave the cast. Spark judges the rest.
const TYPE = /^(?:[\w\s<>,:]|`[^`]*`|\(\s*\d+\s*(?:,\s*\d+\s*)?\))+$/;

interface Problem {
  /** The column's name. */
  subject: string;
  words: string;
  /** Absent for a column that is not expected, whose name may be data. */
  withoutData?: string;
}

async function hasType(
  spark: Spark,
  table: Table,
  column: Column,
  declared: string,
  type: string,
): Promise<boolean> {
  if (['any', withoutSpelling(declared)].includes(withoutSpelling(type))) return true;
  if (!TYPE.test(type)) {
    throw RuleError.plain(`"${shorten(type, 60)}" is not a type, such as bigint or decimal(10,2)`);
  }
  // Spark knows the other spellings, such as long for bigint. Its cast turns all text into string.
  const types = [`first(${column.sql})`, `CAST(NULL AS ${type})`];
  const [[actual, expected] = []] = await spark.rows(
    table.select(types.map((value) => asText(`typeof(${value})`)).join(', '), 'false'),
  );
  const isAlike = Boolean(actual) && withoutSpelling(actual ?? '') === withoutSpelling(expected ?? '');
  return isAlike && hasTextTypes(declared, type);
}

/** The fields that no path names. A struct that is named whole has none. */
function unnamed(fields: Field[], paths: string[][]): string[] {
  return fields.flatMap(({ name, type }) => {
    const inner = paths.filter(([first = '']) => isSameName(first, name)).map((path) => path.slice(1));
    if (inner.length === 0) return [name];
    if (inner.some((path) => path.length === 0)) return [];
    return unnamed(fieldsOf(innermost(type)), inner).map((field) => `${name}.${field}`);
  });
}

async function problemsOf(rule: RuleOf<'schema'>, spark: Spark, table: Table): Promise<Problem[]> {
  const paths: string[][] = [];
  const wrong = await Promise.all(
    Object.entries(rule.schema).map(async ([name, type]): Promise<Problem[]> => {
      const column = await table.find(name);
      if (!column) return [{ subject: name, words: 'is missing', withoutData: 'is missing' }];
      const map = (await table.parentsOf(name)).find((parent) => parent.type.startsWith('map<'));
      if (map) {
        throw RuleError.plain(
          `${name} goes through ${map.path}, a map, whose keys are data; give the type of ${map.path}`,
        );
      }
      paths.push(partsOf(column.sql));
      const declared = await table.declaredType(column);
      if (await hasType(spark, table, column, declared, type)) return [];
      return [{ subject: name, words: `is ${declared} instead of ${type}`, withoutData: `is not ${type}` }];
    }),
  );
  const extra = rule.allowExtraColumns === false ? unnamed(table.columns, paths) : [];
  return [
    ...wrong.flat().sort((a, b) => (a.subject < b.subject ? -1 : 1)),
    ...extra.map((subject) => ({ subject, words: 'is not expected' })),
  ];
}

/** Judges columns, not rows, and reads no data. Their order does not matter. */
export async function planSchema(rule: RuleOf<'schema'>, { spark, table }: Scope): Promise<Plan> {
  const layouts = await table.layouts();
  const bySubject = new Map<string, Problem>();
  for (const layout of layouts) {
    const place = layouts.length > 1 ? ` in ${layout.file}` : '';
    for (const problem of await problemsOf(rule, spark, layout.table))
      bySubject.set(problem.subject, { ...problem, words: problem.words + place });
  }
  const problems = [...bySubject.values()];
  const expected = Object.keys(rule.schema).length;
  const extra = problems.filter(({ withoutData }) => withoutData === undefined).length;
  const publicProblems = [
    ...problems.flatMap(({ subject, withoutData }) => (withoutData ? `${subject} ${withoutData}` : [])),
    ...(extra > 0 ? [`it has ${plural(extra, 'unexpected column')}`] : []),
  ];
  const clauses = problems.map(({ subject, words }) => `${subject} ${words}`);
  return {
    judge: () => ({
      status: problems.length > 0 ? 'broken' : 'held',
      evaluated: expected + extra,
      failed: problems.length,
      withoutData: problems.length > 0 ? `found that ${listSome(publicProblems, 5)}` : undefined,
      message:
        problems.length > 0
          ? `found that ${listSome(clauses, 5)}`
          : `found ${plural(expected, 'column')} as expected`,
    }),
  };
}
