import { quoteIdentifier } from '@flintwheel/sql';
import { closest, distance } from 'fastest-levenshtein';
import { familyOf, type Column, type Family } from './column';
import type { Source } from './definition/source';
import { orRuleError, RuleError } from './errors';
import { describeTable } from './sources/catalog';
import { sampleFiles } from './sources/file-layouts';
import { defineView, formatOf, givenOptions, type Reader, readerOf } from './sources/reader';
import { TEXT_FORMATS, TextFiles } from './sources/text-files';
import { vetQuery, vetTable } from './sources/vet';
import type { Spark } from './spark';
import { allOf, isSameName, partsOf, quoteDotted, quoteParts } from './sql-text';
import { fieldsOf } from './type-text';
import { listSome } from './wording';

async function columnsOf(spark: Spark, relation: string, filter?: string): Promise<Column[]> {
  const described = await spark.describe(`SELECT * FROM ${relation} WHERE ${allOf(filter)}`);
  return described.map(({ name, type }) => ({
    name,
    type,
    sql: quoteIdentifier(name),
    family: familyOf(type),
  }));
}

interface Opened {
  relation: string;
  columns: Column[];
  /** Stops a scan at data that is misread. */
  guard?: string;
  reader?: Reader;
  /** Why its rows cannot be judged, although its columns can. */
  refusal?: RuleError;
}

async function openFiles(spark: Spark, source: Source, filter: string | undefined): Promise<Opened> {
  const [reader, relation] = [readerOf(source), spark.newViewName()];
  const text = TEXT_FORMATS.includes(formatOf(source))
    ? new TextFiles(spark, relation, reader, givenOptions(source), filter)
    : undefined;
  await defineView(spark, relation, reader);
  const columns = await columnsOf(spark, relation);
  const guard = await text?.guard(columns);
  await columnsOf(spark, relation, filter);
  if (spark.blindSpots.length > 0) await vetQuery(spark, `SELECT * FROM ${relation}`);
  return { relation, reader, columns, guard };
}

async function openTable(spark: Spark, name: string, filter: string | undefined): Promise<Opened> {
  const relation = quoteDotted(name);
  const [columns, refusal] = await Promise.all([
    columnsOf(spark, relation, filter),
    vetTable(spark, relation),
  ]);
  return { relation, columns, refusal };
}

/** A table or path whose columns are known and whose filter Spark accepts. */
export class Table {
  readonly columns: Column[];
  readonly refusal: RuleError | undefined;

  private constructor(
    private readonly spark: Spark,
    private readonly source: Source,
    private readonly filter: string | undefined,
    private readonly opened: Opened,
  ) {
    this.columns = opened.columns;
    this.refusal = opened.refusal;
  }

  static async open(spark: Spark, source: Source, where?: string): Promise<Table> {
    const filter = where === undefined ? undefined : spark.bracket(where);
    const opened = await (source.table === undefined
      ? openFiles(spark, source, filter)
      : openTable(spark, source.table, filter));
    return new Table(spark, source, filter, opened);
  }

  get format(): string {
    return formatOf(this.source);
  }

  /** A query over the rows that pass the table's filter and these conditions. */
  select(expressions: string, ...conditions: (string | undefined)[]): string {
    const { relation, guard } = this.opened;
    return `SELECT ${expressions} FROM ${relation} WHERE ${allOf(guard, this.filter, ...conditions)}`;
  }

  /** A column of that name, in any case as in Spark, or else what a path such as `address.zip` gives. */
  async find(name: string): Promise<Column | undefined> {
    const column = this.topLevel(name);
    if (column || !/[.`]/.test(name)) return column;
    const sql = quoteDotted(name);
    const fields = await orRuleError(() => this.spark.describe(this.select(sql)));
    const field = fields instanceof RuleError ? undefined : fields[0];
    return field && { name, sql, type: field.type, family: familyOf(field.type) };
  }

  /** A column with one value for each row. */
  async column(name: string, need?: { families: Family[]; what: string }): Promise<Column> {
    const column = await this.any(name);
    await this.refuseManyValues(name);
    if (!need || need.families.includes(column.family)) return column;
    const hint =
      this.format === 'csv' && column.family === 'text'
        ? '; a CSV file is all text unless its options hold inferSchema: true'
        : '';
    throw new RuleError(
      `column ${name} is ${column.type}, and the rule needs ${need.what}${hint}`,
      `column ${name} is not ${need.what}${hint}`,
    );
  }

  /** Also a path through an array, which gives a list. */
  async any(name: string): Promise<Column> {
    const column = await this.find(name);
    if (!column) throw this.missing(name);
    return column;
  }

  key(names: string[]): Promise<Column[]> {
    return Promise.all(names.map((name) => this.column(name)));
  }

  /** What a path such as `items.sku` goes through, each with the name that follows it. */
  async parentsOf(name: string): Promise<{ path: string; type: string; next: string }[]> {
    const parts = this.topLevel(name) ? [] : partsOf(name);
    const paths = parts.slice(1).map((_, index) => parts.slice(0, index + 1));
    if (paths.length === 0) return [];
    const parents = await this.spark.describe(this.select(paths.map(quoteParts).join(', ')));
    return paths.map((path, index) => ({
      path: path.join('.'),
      type: parents[index]?.type ?? '',
      next: parts[index + 1] ?? '',
    }));
  }

  /** The type with its `char` and `varchar`, which only a catalog knows. */
  async declaredType(column: Column): Promise<string> {
    if (this.source.table === undefined) return column.type;
    const { types } = await describeTable(this.spark, this.opened.relation);
    const [first = '', ...inner] = partsOf(column.sql);
    const declared = inner.reduce(
      (type, part) => fieldsOf(type ?? '').find(({ name }) => isSameName(name, part))?.type,
      types.get(this.topLevel(first)?.name ?? ''),
    );
    return declared ?? column.type;
  }

  /** One file for each set of columns among a path's files, or else the table itself. */
  async layouts(): Promise<{ table: Table; file?: string }[]> {
    const { spark, source, columns, filter } = this;
    const { reader } = this.opened;
    const samples = reader
      ? await sampleFiles(spark, { reader, given: givenOptions(source), columns, filter })
      : [];
    const all = await Promise.all(
      samples.map(async (sample) => {
        const view = await defineView(spark, spark.newViewName(), sample.reader);
        const own = await columnsOf(spark, view);
        const borrowed = sample.borrowed(own);
        const cells = own.filter(({ name }) => !borrowed.some((it) => it.name === name));
        const nulls = borrowed.map(({ sql, type }) => `CAST(NULL AS ${type}) AS ${sql}`);
        const relation = `(SELECT ${[...cells.map(({ sql }) => sql), ...nulls].join(', ')} FROM ${view})`;
        const table = new Table(spark, source, undefined, { relation, columns: [...cells, ...borrowed] });
        return own.length > 0 ? [{ table, file: sample.file }] : [];
      }),
    );
    const distinct = new Map(all.flat().map((layout) => [JSON.stringify(layout.table.columns), layout]));
    return distinct.size > 0 ? [...distinct.values()] : [{ table: this }];
  }

  private topLevel(name: string): Column | undefined {
    return (
      this.columns.find((column) => column.name === name) ??
      this.columns.find((column) => isSameName(column.name, name))
    );
  }

  /** Through an array Spark gives a list, which is not NULL when its items are. Through a map it looks up a key. */
  private async refuseManyValues(name: string): Promise<void> {
    for (const { path, type, next } of await this.parentsOf(name)) {
      const isFieldOfValues = ['<', ','].some((mark) =>
        type.toLowerCase().includes(`${mark}${next.toLowerCase()}:`),
      );
      const isKey = type.startsWith('map<string,') && !isFieldOfValues;
      if (!/^(array|map)</.test(type) || isKey) continue;
      const [kind, items] = type.startsWith('map') ? ['a map', `map_values(${path})`] : ['an array', path];
      throw RuleError.plain(
        `${name} goes through ${path}, which is ${kind}, and the rule needs one value for each row;` +
          ` write a predicate, such as forall(${items}, item -> item.${next} IS NOT NULL), or a query with explode`,
      );
    }
  }

  private missing(name: string): RuleError {
    const names = this.columns.map((column) => column.name);
    const guess = names.length > 0 ? closest(name, names) : undefined;
    const isNear = guess !== undefined && distance(name, guess) <= Math.min(2, name.length / 2);
    const hint = isNear
      ? `did you mean ${/^\s|\s$/.test(guess) ? `"${guess}"` : guess}?`
      : `it has ${listSome(names, 10) || 'none'}`;
    const problem = `${this.source.table ?? this.source.path} has no column ${name}`;
    return new RuleError(`${problem} (${hint})`, problem);
  }
}
