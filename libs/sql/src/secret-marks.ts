// A script is rendered, split and bound with a mark in each secret's place. The secrets come in last,
// each as text of a string literal, so none is ever SQL and no error about the script can quote one.
import { type Fault, SqlTextError } from './errors';
import type { ScriptStatement } from './script';
import { ownStoreClients } from './stores';
import { type Token, tokenize, tokensByStatement } from './tokens';

type Settings = Record<string, string>;

/** What a context must keep to itself. */
export interface Secrecy {
  /** The settings whose values hold a secret. */
  keys: string[];
  /** The secrets, also as SQL writes them. Every process lists them in the same order. */
  texts: string[];
}

export interface Filled {
  statements: ScriptStatement[];
  conf: Settings;
  /** Absent if there is no secret. */
  secrecy?: Secrecy;
}

/** These read their text raw, or hand it on as the name of a jar or a database. */
const TAKES_NO_SECRET = /^(SET|RESET|USE|ADD|CREATE (OR REPLACE )?(TEMPORARY )?FUNCTION)\b/i;

/** Safe between either kind of quote, after a stray backslash, and from Spark's `${…}`. */
const escaped = (text: string): string =>
  text.replace(/['"\\${}\p{Cc}]/gu, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, '0')}`);

const isString = ({ kind, text }: Token) => kind === 'quoted' && /^['"]/.test(text);

/** The first place where `mark`, which stands for a secret, would not be text. */
export function findMisplacedSecret(script: string, mark: RegExp): Fault | undefined {
  for (const tokens of tokensByStatement(script)) {
    const words = tokens.filter(({ kind }) => kind !== 'blank');
    const start = words.slice(0, 5).map(({ text }) => text);
    const [command] = TAKES_NO_SECRET.exec(start.join(' ')) ?? [];
    for (const token of words.filter(({ text }) => text.search(mark) >= 0)) {
      const offset = token.start;
      if (command) {
        const remedy = "Give a setting's secret in the job's conf.";
        return { offset, cause: `has a secret in ${command.toUpperCase()}, which cannot keep one`, remedy };
      }
      if (!isString(token) && token.text.replace(mark, '') !== '') {
        const remedy = 'Write it alone, or between plain quotes.';
        return { offset, cause: 'has a secret in a name or a raw string', remedy };
      }
    }
  }
  return undefined;
}

export class SecretMarks {
  /** Random, so that no parameter or output can pass for a mark. */
  private readonly prefix = `secret_${crypto.randomUUID().replaceAll('-', '')}_`;
  private readonly pattern = new RegExp(String.raw`${this.prefix}(\d+)_`, 'g');
  private readonly names: string[] = [];

  markFor(name: string): string {
    if (!this.names.includes(name)) this.names.push(name);
    return `${this.prefix}${this.names.indexOf(name)}_`;
  }

  /** Throws SqlTextError. */
  fill(
    statements: ScriptStatement[],
    conf: Settings,
    secretOf: (name: string) => string | undefined,
  ): Filled {
    const used = new Map<string, string>();
    const fillText = (text: string, write = (secret: string) => secret) =>
      text.replace(this.pattern, (_mark, index: string) => {
        const name = this.names[Number(index)] ?? '';
        const secret = secretOf(name);
        if (!secret)
          throw new SqlTextError(
            `The secret ${name} is not set. Set FLINTWHEEL_SECRET_${name} on the services.`,
          );
        used.set(name, secret);
        return write(secret);
      });
    const keys = Object.keys(conf).filter((key) => conf[key]?.includes(this.prefix));
    const settings = Object.entries(conf).map(([key, value]): [string, string] => [key, fillText(value)]);
    const filled = {
      statements: statements.map((statement) => this.fillStatement(statement, fillText)),
      conf: { ...Object.fromEntries(settings), ...ownStoreClients(keys) },
    };
    const texts = [...used.values()].flatMap((secret) => [secret, escaped(secret)]);
    return used.size === 0 ? filled : { ...filled, secrecy: { keys, texts } };
  }

  private fillStatement(
    statement: ScriptStatement,
    fillText: (text: string, write: (secret: string) => string) => string,
  ): ScriptStatement {
    if (!statement.sql.includes(this.prefix)) return statement;
    const fault = findMisplacedSecret(statement.sql, this.pattern);
    if (fault)
      throw new SqlTextError(`The statement on line ${statement.line} ${fault.cause}. ${fault.remedy}`);
    let { needsEscapes } = statement;
    const parts = Array.from(tokenize(statement.sql), (token) =>
      token.kind === 'blank'
        ? token.text
        : fillText(token.text, (secret) => {
            needsEscapes ||= escaped(secret) !== secret;
            return isString(token) ? escaped(secret) : `'${escaped(secret)}'`;
          }),
    );
    return { ...statement, sql: parts.join(''), needsEscapes };
  }
}
