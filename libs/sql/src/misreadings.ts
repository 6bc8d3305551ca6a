// SQL that Spark reads otherwise than a person does.
import type { Fault } from './errors';
import { type Token, tokensByStatement } from './tokens';

/** Spark knows no other spaces than these four, and no curly quotes. Documents and chats bring them in. */
const STRAY = /(?![ \t\r\n])[\s\p{Cc}\p{Cf}‘’“”]/u;
const NAMES: [RegExp, string][] = [
  [/[\u00A0\u2007\u202F]/, 'a no-break space'],
  [/[‘’“”]/, 'a curly quote'],
  [/\p{Z}/u, 'an unusual space'],
];
const COMPARED_DATE = /(?:[=<>(,]|\b(?:between|and))\s*(\d{4}-\d\d-\d\d)(?![\w.])/i;

export function findMisreading(sql: string): Fault | undefined {
  if (!STRAY.test(sql) && !/\d{4}-\d\d-\d\d(?!['"])/.test(sql)) return undefined;
  for (const tokens of tokensByStatement(sql)) {
    const code = codeOf(tokens);
    const fault = strayCharacterIn(code) ?? bareDateIn(code);
    if (fault) return { ...fault, offset: (tokens[0]?.start ?? 0) + fault.offset };
  }
  return undefined;
}

/** A statement with its quotes and comments blanked out. */
function codeOf(tokens: Token[]): string {
  const code = tokens
    .map(({ kind, text }) => {
      if (kind === 'quoted' || kind === 'unclosed') return '_'.repeat(text.length);
      return kind === 'blank' && text.trim() !== '' ? ' '.repeat(text.length) : text;
    })
    .join('')
    .trimEnd();
  // A setting's value and a file's path need no quotes.
  return /^(SET\b[^=]*|ADD[ \t\r\n]+\w+\s)/i.exec(code)?.[0] ?? code;
}

function strayCharacterIn(code: string): Fault | undefined {
  const found = STRAY.exec(code);
  if (!found) return undefined;
  const { 0: character, index } = found;
  const name = NAMES.find(([pattern]) => pattern.test(character))?.[1] ?? 'an invisible character';
  const number = (character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0');
  return {
    offset: index,
    cause: `holds ${name} (U+${number}), which Spark cannot read`,
    remedy: name === 'a curly quote' ? 'Use a straight quote.' : 'Use a plain space, or remove it.',
  };
}

function bareDateIn(code: string): Fault | undefined {
  const found = COMPARED_DATE.exec(code);
  if (!found) return undefined;
  const [, date = ''] = found;
  return {
    offset: code.indexOf(date, found.index),
    cause: `has ${date} without quotes, which Spark takes for a subtraction`,
    remedy: `Write a parameter as :name, and a date as DATE '${date}'. To subtract, put spaces around each minus.`,
  };
}
