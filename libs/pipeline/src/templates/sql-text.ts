/**
 * Keeps text that the author has not seen out of SQL: a tag that prints such a value is rewritten to print
 * a `:marker`. Safety does not rest on the scanning. If it misjudges a place, that place gets a marker.
 */
import { tokenize } from '@flintwheel/sql';
import { BIND_FILTERS } from './liquid';

const LIQUID =
  /\{%-?\s*(raw|comment)\s*-?%\}([^]*?)(\{%-?\s*end\1\s*-?%\}|$)|\{\{[^]*?(?:\}\}|$)|\{%[^]*?(?:%\}|$)/g;
const LONE_OUTPUT = /^(['"]?)\{\{-?((?:(?!\}\})[^])*?)-?\}\}\1$/;
/** A letter that nobody writes. */
export const PRINTED = '\u02AD';

/** A template as plain SQL of the same length: a tag that prints becomes a word, and any other a space. */
export const maskTags = (template: string, letterFor: (tag: string) => string = () => PRINTED): string =>
  template.replace(LIQUID, (whole, block: string | undefined, inner: string, end: string) =>
    block === 'raw'
      ? (inner + ' '.repeat(end.length)).padStart(whole.length)
      : (whole.startsWith('{{') ? letterFor(whole) : ' ').repeat(whole.length),
  );

export function markersIn(sql: string): { name: string; offset: number }[] {
  const markers = [];
  if (sql.includes(':')) {
    for (const { kind, text, start } of tokenize(sql))
      if (kind === 'marker') markers.push({ name: text.slice(1), offset: start });
  }
  return markers;
}

/** `rest` is the template with the rewritten tags blanked out: no free value may be left in it. */
export function bindFreeValues(sql: string, isFree: (tag: string) => boolean): { sql: string; rest: string } {
  if (!sql.includes('{{')) return { sql, rest: sql };
  let [bound, rest, end] = ['', '', 0];
  for (const { text, start } of tokenize(maskTags(sql))) {
    if (!text.includes(PRINTED)) continue;
    const after = start + text.length;
    const [, mark, expression] = LONE_OUTPUT.exec(sql.slice(start, after)) ?? [];
    const isPartOfWord = /[\w.'"}]/.test(sql.charAt(start - 1)) || /[\w.'"]/.test(sql.charAt(after));
    if (expression === undefined || isPartOfWord || !isFree(`{{${expression}}}`)) continue;
    const before = sql.slice(end, start);
    bound += `${before}{{ ${expression.trim()} | ${mark ? BIND_FILTERS.quoted : BIND_FILTERS.bare} }}`;
    rest += before + ' '.repeat(text.length);
    end = after;
  }
  return { sql: bound + sql.slice(end), rest: rest + sql.slice(end) };
}
