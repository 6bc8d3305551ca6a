export const code = (text: string): string => `\`${text}\``;

export function table(heads: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(heads), `|${'---|'.repeat(heads.length)}`, ...rows.map(line)].join('\n');
}

/** Joins with blank lines, and leaves out what is empty. */
export const paragraphs = (parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join('\n\n');

export const anyOf = (words: string[]): string =>
  new Intl.ListFormat('en-GB', { type: 'disjunction' }).format(words);
