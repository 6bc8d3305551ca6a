// Cuts SQL where Spark's lexer does, as far as quotes, comments and markers go, in one pass.

export interface Token {
  kind: 'blank' | 'word' | 'quoted' | 'marker' | 'symbol' | 'unclosed';
  text: string;
  start: number;
}

/** They begin nothing longer, and a long list of values is half made of them. */
const COMMON_SYMBOLS = ',().;=';
const SPACE = /\s+/y;
const WORD = /[\p{L}\p{N}_]+/uy;
const MARKER = /:[A-Za-z_]\w*/y;
const VARIABLE = /\$\{[\w.:-]+\}/y;
/** After these, a colon is part of a cast, a path or a field. */
const BINDS_COLON = /[\p{L}\p{N}_`:)\]}]/u;

export function* tokenize(sql: string): Generator<Token, void, undefined> {
  const isInStruct = structTracker();
  for (let start = 0; start < sql.length;) {
    const [kind, end] = scan(sql, start);
    if (end === undefined) {
      yield { kind: 'unclosed', text: sql.slice(start), start };
      return;
    }
    const token = { kind, text: sql.slice(start, end), start };
    yield isInStruct(token) && kind === 'marker' ? { ...token, kind: 'symbol' } : token;
    start = end;
  }
}

/** The tokens of each statement, from its first word on and without its `;`. */
export function* tokensByStatement(sql: string): Generator<Token[], void, undefined> {
  let tokens: Token[] = [];
  for (const token of tokenize(sql)) {
    if (token.text === ';') {
      if (tokens.length > 0) yield tokens;
      tokens = [];
    } else if (tokens.length > 0 || token.kind !== 'blank') tokens.push(token);
  }
  if (tokens.length > 0) yield tokens;
}

/** In `struct<a :int>` the colon brings a type. */
function structTracker(): (token: Token) => boolean {
  let depth = 0;
  let previous = '';
  return ({ kind, text }) => {
    if (text === '<' && (depth > 0 || previous.toLowerCase() === 'struct')) depth++;
    else if (text === '>' && depth > 0) depth--;
    // No type begins with a marker: that was a column named struct, in a comparison.
    else if (text === ';' || (kind === 'marker' && (previous === '<' || previous === '='))) depth = 0;
    if (kind !== 'blank') previous = text;
    return depth > 0;
  };
}

function scan(sql: string, start: number): [Token['kind'], end: number | undefined] {
  const first = sql.charAt(start);
  if (COMMON_SYMBOLS.includes(first)) return ['symbol', start + 1];
  const endOf = (pattern: RegExp) => {
    pattern.lastIndex = start;
    return pattern.test(sql) ? pattern.lastIndex : undefined;
  };
  const pair = sql.slice(start, start + 2);
  if (pair === '--') return ['blank', endOfLineComment(sql, start)];
  if (pair === '/*') return ['blank', endOfBlockComment(sql, start)];
  if (first === "'" || first === '"') return ['quoted', endOfString(sql, start)];
  if (first === '`') return ['quoted', after(sql, '`', start + 1)];
  if ((first === 'r' || first === 'R') && /^.['"]$/.test(pair))
    return ['quoted', after(sql, pair.charAt(1), start + 2)];

  const space = endOf(SPACE);
  if (space) return ['blank', space];
  const word = endOf(WORD) ?? endOf(VARIABLE);
  if (word) return ['word', word];
  const marker = first === ':' && !BINDS_COLON.test(sql.charAt(start - 1)) && endOf(MARKER);
  return marker ? ['marker', marker] : ['symbol', start + 1];
}

function after(sql: string, character: string, from: number): number | undefined {
  return sql.indexOf(character, from) + 1 || undefined;
}

function endOfString(sql: string, start: number): number | undefined {
  for (let at = start + 1; at < sql.length; at += sql[at] === '\\' ? 2 : 1) {
    if (sql[at] === sql[start]) return at + 1;
  }
  return undefined;
}

/** To Spark, a backslash at the end of the line continues the comment. */
function endOfLineComment(sql: string, start: number): number {
  let at = start;
  while (at < sql.length && sql[at] !== '\n' && sql[at] !== '\r') at += sql.startsWith('\\\n', at) ? 2 : 1;
  return at;
}

/** Comments nest, but a hint inside one opens nothing. */
function endOfBlockComment(sql: string, start: number): number | undefined {
  let depth = 1;
  for (let at = start + 2; at < sql.length; at++) {
    if (sql.startsWith('*/', at)) depth--;
    else if (sql.startsWith('/*', at) && sql[at + 2] !== '+') depth++;
    else continue;
    at++;
    if (depth === 0) return at + 1;
  }
  return undefined;
}
