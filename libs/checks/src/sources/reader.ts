// How Spark is told to read a `path`.
import { quoteIdentifier, stringLiteral } from '@flintwheel/sql';
import type { Source } from '../definition/source';
import { orRuleError, RuleError } from '../errors';
import type { Spark } from '../spark';
import { allOf, quoteDotted } from '../sql-text';

/** The names are in lower case: Spark's ignore case, and it refuses one that is given twice. */
export type Options = Partial<Record<string, string>>;

export interface Reader {
  format: string;
  options: Options;
}

/** Spark also knows a format by its package, as `org.apache.spark.sql.json`. */
export const formatOf = ({ format }: { format?: string }) => format?.toLowerCase().split('.').at(-1) ?? '';

export const isOn = (option: string | undefined) => option?.toLowerCase() === 'true';

export const givenOptions = (source: Source): Options =>
  Object.fromEntries(
    Object.entries(source.options ?? {}).map(([name, value]) => [name.toLowerCase(), value]),
  );

function defaultsFor(format: string, given: Options): Options {
  // Spark's own turn a damaged line into NULLs, and read a file by another file's header.
  const strict = { mode: 'FAILFAST' };
  // With an encoding, Spark wants to be told how lines end. To JSON, the CR of a CRLF is a blank.
  if (format === 'json') return { ...strict, ...((given.encoding ?? given.charset) && { linesep: '\n' }) };
  // ORC's reader would cast each file to the types of the first, and turn what does not fit into NULL.
  if (format === 'orc') return { mergeschema: 'true' };
  if (format !== 'csv') return {};
  const toleratesDamage = (given.mode ?? strict.mode).toUpperCase() !== strict.mode;
  return {
    ...strict,
    header: 'true',
    enforceschema: 'false',
    // RFC 4180: a quoted cell may hold line breaks, and its quotes are doubled.
    multiline: 'true',
    escape: given.quote ?? '"',
    ...(!toleratesDamage && { unescapedquotehandling: 'RAISE_ERROR' }),
  };
}

export function readerOf(source: Source): Reader {
  const { path = '', format = '' } = source;
  if (/^\.\.?\//.test(path)) {
    throw RuleError.plain(`the cluster cannot know where ${path} is; give the whole path`);
  }
  const given = givenOptions(source);
  return { format, options: { ...defaultsFor(formatOf(source), given), ...given, path } };
}

export async function defineView(spark: Spark, name: string, { format, options }: Reader): Promise<string> {
  const pairs = Object.entries(options).flatMap(([key, value]) =>
    value === undefined ? [] : `${stringLiteral(key)} ${stringLiteral(value)}`,
  );
  await spark.rows(
    `CREATE OR REPLACE TEMPORARY VIEW ${name} USING ${quoteDotted(format)} OPTIONS (${pairs.join(', ')})`,
  );
  return name;
}

const RAW_FORMATS = {
  text: { bytes: 'CAST(value AS BINARY)', columns: ['value'] },
  binaryFile: { bytes: 'content', columns: ['path', 'modificationTime', 'length', 'content'] },
};

/**
 * The reader's files, unparsed: `rows` has a `flintwheel_file` and `flintwheel_bytes` for each line or file.
 * The filter narrows them if it names only partition columns.
 */
export async function rawFiles(
  spark: Spark,
  { options }: Reader,
  format: keyof typeof RAW_FORMATS,
  filter: string | undefined,
): Promise<{ rows: string; partitionColumns: string[] }> {
  const { bytes, columns } = RAW_FORMATS[format];
  const view = await defineView(spark, spark.newViewName(), {
    format,
    options: { ...options, linesep: undefined, wholetext: undefined },
  });
  const partitionColumns = (await spark.describe(`SELECT * FROM ${view}`))
    .map(({ name }) => name)
    .filter((name) => !columns.includes(name));
  const partitions = `SELECT ${['1', ...partitionColumns.map(quoteIdentifier)].join(', ')} FROM ${view}`;
  const narrows =
    filter !== undefined &&
    Array.isArray(
      await orRuleError(() => spark.describe(`SELECT 1 FROM (${partitions}) WHERE ${allOf(filter)}`)),
    );
  const cells = `input_file_name() AS flintwheel_file, ${bytes} AS flintwheel_bytes`;
  return {
    rows: `(SELECT ${cells} FROM ${view} WHERE ${allOf(narrows ? filter : undefined)})`,
    partitionColumns,
  };
}

/** Spark gives a file's path as a URL. */
export const pathOfUrl = (url: string) => decodeURIComponent(url);
