// Spark turns bytes that it cannot decode into U+FFFD, and lets a quote that is never closed swallow the
// rest of a file. So every scan of text files carries a guard, which stops it at the first cell that may
// come of that. Only then, or when the parser gives up, are the bytes surveyed: sound files cost no extra scan.
import { stringLiteral } from '@flintwheel/sql';
import type { Column } from '../column';
import { orRuleError, RuleError } from '../errors';
import type { Row, Spark } from '../spark';
import { defineView, formatOf, isOn, type Options, type Reader } from './reader';
import { encodingOf, isWide, type Survey, surveyText } from './text-survey';

export const TEXT_FORMATS = ['csv', 'json', 'text'];

const UNESCAPED_QUOTE = /Unescaped quote character/;
const OTHER_HEADER = /header does not conform|header length/;
const MALFORMED = /Malformed|MALFORMED|TextParsingException/;
const NAME_AS_PATTERN = /^Input Pattern (.+) matches 0 files/;
const JSON_WITH_MARK = /denyList when multiLine is disabled|code 65279/;
const SEPARATORS = [';', '\t', '|'];

const inFile = (file: string, problem: string) => new RuleError(`${file} ${problem}`, `a file ${problem}`);

export class TextFiles {
  private readonly format: string;
  private survey: Promise<Survey> | undefined;
  /** The guard as it stands in the rules' SQL, and as it is sent. */
  private written = 'true';
  private current = 'true';
  private lineEndGuard = 'true';

  constructor(
    private readonly spark: Spark,
    private readonly view: string,
    private readonly reader: Reader,
    private readonly given: Options,
    private readonly filter: string | undefined,
  ) {
    this.format = formatOf(reader);
    const named = new RegExp(`\\b${view}\\b`);
    spark.intercept((sql, send) => (named.test(sql) ? this.read(sql, send) : send(sql)));
  }

  /** Throws if the header is misread. Gives the condition that every scan must have first. */
  async guard(columns: Column[]): Promise<string> {
    if (this.format === 'csv') await this.vetHeader(columns.map(({ name }) => name));
    const texts = columns.filter(({ family }) => family === 'text').map(({ sql }) => sql);
    const { multiline, encoding } = this.reader.options;
    const undecoded = "'\\uFFFD'";
    if (this.format === 'text') {
      this.written = this.stopAt("decode(CAST(value AS BINARY), 'UTF-8')", [undecoded], 'suspect');
    } else if (this.format === 'json' && isOn(multiline) && encoding !== undefined) {
      // JSON's other decoders refuse wrong bytes by themselves.
      const record = `to_json(struct(${columns.map(({ sql }) => sql).join(', ')}))`;
      this.written = this.stopAt(record, [undecoded], 'suspect');
    } else if (this.format === 'csv' && texts.length > 0) {
      const cells = `concat_ws('\\u001F', ${texts.join(', ')}, '')`;
      const breaks = isOn(multiline) ? ["'\\n'", "'\\r'"] : [];
      this.written = this.stopAt(cells, [undecoded, ...breaks], 'suspect');
      if (isOn(multiline)) this.lineEndGuard = this.stopAt(cells, ["'\\r\\u001F'"], 'line-end');
    }
    return (this.current = this.written);
  }

  /** The signal is put together in Spark, so that an error which quotes the SQL does not hold it. */
  private stopAt(text: string, literals: string[], signal: string): string {
    const found = literals.map((literal) => `contains(${text}, ${literal})`).join(' OR ');
    return `CASE WHEN ${found} THEN raise_error(concat('${this.view}', ${stringLiteral(`:${signal}`)})) ELSE true END`;
  }

  private async vetHeader(names: string[]): Promise<void> {
    const [first = ''] = names;
    if (names.some((name) => /[\uFFFD\0]/.test(name))) this.refuseBytes(await this.surveyed(), true);
    if (names.at(-1)?.endsWith('\r')) throw this.mixedLineEnds();
    const path = this.reader.options.path ?? '';
    if (/^sep=.?$/.test(first)) {
      throw RuleError.plain(`${path} has a sep= line above its header; remove it, and set the option sep`);
    }
    const separator = SEPARATORS.find((candidate) => first.includes(candidate));
    if (separator && names.length === 1 && (this.given.sep ?? this.given.delimiter) === undefined) {
      const shown = JSON.stringify(separator);
      throw RuleError.plain(
        `the header of ${path} has ${shown} and no comma; set the option sep: ${shown}, or sep: "," if it is one column`,
      );
    }
  }

  private async read(sql: string, send: (sql: string) => Promise<Row[]>): Promise<Row[]> {
    const guard = this.current;
    const answer = await orRuleError(() => send(sql.replaceAll(this.written, () => guard)));
    if (!(answer instanceof RuleError)) return answer;
    const { message } = answer;
    if (message.includes(`${this.view}:line-end`)) throw this.mixedLineEnds();
    if (this.format === 'json' && JSON_WITH_MARK.test(message)) {
      throw RuleError.plain(
        `Spark reads lines of JSON in ${encodingOf(this.reader)} only with no byte-order mark, and with the encoding UTF-16LE or the like; convert ${this.reader.options.path} to UTF-8`,
      );
    }
    const [, bracketed] = NAME_AS_PATTERN.exec(message) ?? [];
    if (bracketed) {
      const problem = 'has brackets in its name, which Spark takes for a pattern';
      throw inFile(bracketed, `${problem}; rename it, or set the option multiLine: false`);
    }
    const isSuspect = message.includes(`${this.view}:suspect`);
    if (!isSuspect && ![UNESCAPED_QUOTE, OTHER_HEADER, MALFORMED].some((sign) => sign.test(message)))
      throw answer;
    const survey = await this.surveyed();
    this.refuseBytes(survey, !isSuspect && this.format === 'json');
    if (UNESCAPED_QUOTE.test(message) || OTHER_HEADER.test(message)) throw this.explained(answer);
    if (this.format === 'csv' && isOn(this.reader.options.multiline) && survey.unclosedQuote) {
      const problem = isSuspect
        ? 'a quote that is never closed'
        : 'a damaged row, and an odd number of quotes';
      const remedy = "if a backslash escapes its quotes, as Spark writes it, set the option escape: '\\'";
      throw inFile(survey.unclosedQuote, `has ${problem}; ${remedy}`);
    }
    // Only the reader of lines takes mixed line ends and lines of spaces, and no cell needs the other.
    if (this.mayReadByLine(survey)) {
      await defineView(this.spark, this.view, {
        ...this.reader,
        options: { ...this.reader.options, multiline: 'false' },
      });
    }
    this.current = this.lineEndGuard;
    if (guard === this.current) throw this.explained(answer);
    return this.read(sql, send);
  }

  private mayReadByLine({ cellOfManyLines }: Survey): boolean {
    const isPlanned = this.written !== 'true';
    const { multiline, inferschema } = this.given;
    const needsWholeFile = cellOfManyLines !== undefined || isWide(encodingOf(this.reader));
    // The rules were planned for the types that were inferred, which must not change under them.
    return (
      this.format === 'csv' && isPlanned && multiline === undefined && !isOn(inferschema) && !needsWholeFile
    );
  }

  private surveyed(): Promise<Survey> {
    return (this.survey ??= surveyText(this.spark, this.reader, this.filter));
  }

  /** UTF-16 with no byte-order mark may be valid UTF-8, with a NUL beside each letter. */
  private refuseBytes({ wrongBytes, nul }: Survey, refusesNul: boolean): void {
    const file = wrongBytes ?? (refusesNul ? nul : undefined);
    if (file === undefined) return;
    const remedy =
      this.format === 'text'
        ? 'the format text ignores the option encoding, so convert it, or read it as csv with that option'
        : `set the option encoding, such as ${nul ? 'UTF-16 or UTF-16LE' : 'windows-1252'}`;
    throw inFile(file, `is not ${encodingOf(this.reader)}; ${remedy}`);
  }

  private mixedLineEnds(): RuleError {
    return RuleError.plain(
      `${this.reader.options.path} mixes LF and CRLF; save it with one, or set the option lineSep: "\\r\\n" if all rows end so`,
    );
  }

  private explained(error: RuleError): RuleError {
    if (UNESCAPED_QUOTE.test(error.message)) {
      return RuleError.plain(
        `${this.reader.options.path} has a quote inside a quoted cell that is not doubled; set the option escape: '\\'` +
          " if a backslash escapes it, as Spark writes it, sep if cells are not separated by commas, or quote: '' if none is quoted",
      );
    }
    const cause = OTHER_HEADER.test(error.message)
      ? 'the first line of every file must be the same header, with no empty or repeated name and no title above it'
      : this.format === 'csv'
        ? 'every row must have as many cells as the header, and all lines one kind of end; the option sep names the separator'
        : 'every line must be one JSON record, unless the option multiLine is true';
    return new RuleError(`${cause}: ${error.message}`, `${cause}; its result has more`);
  }
}
