// One pass over the bytes of text files, to learn what Spark's parsers keep to themselves.
import { stringLiteral } from '@flintwheel/sql';
import type { Spark } from '../spark';
import { formatOf, type Options, pathOfUrl, rawFiles, type Reader } from './reader';

/** For each finding, one file that shows it. */
export interface Survey {
  wrongBytes?: string;
  nul?: string;
  unclosedQuote?: string;
  cellOfManyLines?: string;
}

/** The text format takes an `encoding`, and does not decode by it. */
export const encodingOf = (reader: Reader): string =>
  (formatOf(reader) === 'text' ? undefined : (reader.options.encoding ?? reader.options.charset)) ?? 'UTF-8';

/** Such a file cannot be cut into lines before it is decoded. */
export const isWide = (encoding: string) => /utf[-_]?(16|32)|unicode/i.test(encoding);

function countQuotes({ quote = '"', escape = quote }: Options): string {
  if (quote === '') return '0';
  const without = (text: string, part: string) => `replace(${text}, ${stringLiteral(part)}, '')`;
  const unescaped =
    escape === quote || escape === '' ? 'line' : without(without('line', escape + escape), escape + quote);
  return `length(${unescaped}) - length(${without(unescaped, quote)})`;
}

export async function surveyText(spark: Spark, reader: Reader, filter: string | undefined): Promise<Survey> {
  const encoding = encodingOf(reader);
  const charset = stringLiteral(encoding);
  const { rows } = await rawFiles(spark, reader, isWide(encoding) ? 'binaryFile' : 'text', filter);
  // A U+FFFD that the file itself holds comes back as the same bytes, but for a byte-order mark.
  const differs = isWide(encoding) ? 'true' : `encode(line, ${charset}) != flintwheel_bytes`;
  const quotes = countQuotes(reader.options);
  const findings = [
    `bool_or(contains(line, '\\uFFFD') AND ${differs})`,
    "bool_or(contains(line, '\\u0000'))",
    `sum(${quotes}) % 2 = 1`,
    `bool_or((${quotes}) % 2 = 1)`,
  ].map((finding, index) => `IF(${finding}, flintwheel_file, NULL) AS file_${index}`);
  const lines = `SELECT flintwheel_file, flintwheel_bytes, decode(flintwheel_bytes, ${charset}) AS line FROM ${rows}`;
  const files = `SELECT ${findings.join(', ')} FROM (${lines}) GROUP BY flintwheel_file`;
  const [row = []] = await spark.rows(
    `SELECT ${findings.map((_, index) => `min(file_${index})`).join(', ')} FROM (${files})`,
  );
  const [wrongBytes, nul, unclosedQuote, cellOfManyLines] = row.map((url) =>
    url ? pathOfUrl(url) : undefined,
  );
  return { wrongBytes, nul, unclosedQuote, cellOfManyLines };
}
