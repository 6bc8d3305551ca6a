// Every literal is one constant to Spark's grammar, so it can stand in a PARTITION clause too.
import { SqlTextError } from './errors';

interface TypedValue {
  type: 'date' | 'timestamp' | 'int' | 'string';
  value: string;
}

export type SqlValue = TypedValue | string | number | boolean | null;

const DATE = /^\d{4}-\d\d(-\d\d)?$/;
const TIMESTAMP = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d{1,9})?)?(Z|[+-]\d\d:\d\d)?$/;

/** Spark expands `${name}` even inside quotes, so that `$` is escaped as well. */
export function stringLiteral(text: string): string {
  const escaped = text.replace(/['\\]|\$(?=\{)|\p{Cc}/gu, (character) =>
    `'\\`.includes(character)
      ? `\\${character}`
      : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return `'${escaped}'`;
}

/** Quotes one part of a name. No escape hides `${`, so `SparkSession.query` turns that expansion off. */
export const quoteIdentifier = (name: string): string => `\`${name.replaceAll('`', '``')}\``;

export function literal(value: SqlValue): string {
  if (value === null) return 'NULL';
  if (typeof value === 'boolean') return value ? 'TRUE' : 'FALSE';
  if (typeof value === 'string') return stringLiteral(value);
  return typeof value === 'number' ? numberLiteral(value) : typedLiteral(value);
}

function numberLiteral(value: number): string {
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER) return String(value);
  throw new SqlTextError(
    `${value} is too large for an exact JSON number. Write it as {"type": "int", "value": "…"}.`,
  );
}

function typedLiteral({ type, value }: TypedValue): string {
  const refuse = (example: string): never => {
    throw new SqlTextError(`${JSON.stringify(value.slice(0, 60))} is no ${type}. Write it as ${example}.`);
  };
  switch (type) {
    case 'string':
      return stringLiteral(value);
    case 'int':
      return /^-?\d{1,38}$/.test(value) ? value : refuse('42');
    case 'date':
      return DATE.test(value) ? `DATE '${value}'` : refuse('2026-12-30');
    case 'timestamp': {
      // Spark reads a zone only after the seconds.
      const [, day, minute, seconds = ':00', zone = ''] = TIMESTAMP.exec(value) ?? [];
      return day ? `TIMESTAMP '${day} ${minute}${seconds}${zone}'` : refuse('2026-12-30T14:00:00Z');
    }
  }
}
