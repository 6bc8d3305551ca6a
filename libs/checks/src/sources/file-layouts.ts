// Spark takes a folder's columns from one of its files. This finds those of each, from headers and footers.
import type { Column } from '../column';
import { RuleError } from '../errors';
import type { Spark } from '../spark';
import { formatOf, isOn, type Options, pathOfUrl, rawFiles, type Reader } from './reader';

const MAX_WRITES = 5000;
const FORMATS_WITH_TYPES = ['parquet', 'orc', 'avro'];
/** Spark puts one id into the names of all the files of one write, which have the same columns. */
const WRITE_ID = String.raw`'/part-\\d+-([0-9a-f-]{36})[-_.][^/]*$'`;

export interface FileSample {
  file: string;
  reader: Reader;
  /** The columns that it takes from the folder, given those that its own reader shows. */
  borrowed: (own: Column[]) => Column[];
}

/** One file of each write. None where the folder's columns already speak for all its files. */
export async function sampleFiles(
  spark: Spark,
  folder: { reader: Reader; given: Options; columns: Column[]; filter: string | undefined },
): Promise<FileSample[]> {
  const { reader, given, columns, filter } = folder;
  const isCsv = formatOf(reader) === 'csv';
  const mayDiffer = isCsv
    ? !isOn(given.enforceschema)
    : FORMATS_WITH_TYPES.includes(formatOf(reader)) && !isOn(given.mergeschema);
  if (!mayDiffer) return [];

  const { rows, partitionColumns } = await rawFiles(spark, reader, 'binaryFile', filter);
  const write = `coalesce(nullif(regexp_extract(flintwheel_file, ${WRITE_ID}, 1), ''), flintwheel_file)`;
  const found = await spark.rows(
    `SELECT min(flintwheel_file) AS file FROM ${rows} GROUP BY ${write} ORDER BY file LIMIT ${MAX_WRITES + 1}`,
  );
  if (found.length > MAX_WRITES) {
    const option = isCsv ? 'enforceSchema' : 'mergeSchema';
    throw RuleError.plain(
      `${reader.options.path} has the files of over ${MAX_WRITES} writes; narrow them with a where on partition columns, or set the option ${option}: true`,
    );
  }
  if (found.length === 1 && filter === undefined) return [];

  // The types of CSV are inferred from all its files at once.
  const borrowed = (own: Column[]) =>
    columns.filter(({ name }) =>
      own.some((it) => it.name === name) ? isCsv : partitionColumns.includes(name),
    );
  return found.map(([url]) => {
    const file = pathOfUrl(url ?? '');
    const path = file.replace(/[\\*?[\]{}]/g, '\\$&');
    const options = { ...reader.options, path, basepath: undefined, inferschema: undefined };
    return { file, reader: { ...reader, options }, borrowed };
  });
}
