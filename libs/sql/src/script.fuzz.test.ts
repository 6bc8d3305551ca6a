import { fuzzing } from '@flintwheel/testing';
import fc from 'fast-check';
import { literal, prepareScript, SqlTextError, takeStatements } from '.';
import { tokenize } from './tokens';

const check = (property) => fc.assert(property, fuzzing(1000));

const orRefused = (work) => {
  try {
    return work();
  } catch (error) {
    if (error instanceof SqlTextError) return 'refused';
    throw error;
  }
};

const TRICKY = [
  "'",
  '"',
  '`',
  '\\',
  ';',
  '--',
  '/*',
  '*/',
  '/*+',
  '\n',
  ' ',
  ':v',
  '::',
  '${',
  'r',
  'a',
  '<',
  '>',
  '😀',
  'R',
  '\t',
  '\u2028',
  '\u00A0',
  '}',
  '%',
];
const noise = fc.string({ unit: fc.constantFrom(...TRICKY), maxLength: 12 });

/** Noise, wrapped by the rules of each kind of quote and comment. Written apart from the tokenizer. */
const inert = fc.oneof(
  noise.map((text) => `'${text.replace(/['\\]/g, '\\$&')}'`),
  noise.map((text) => `"${text.replace(/["\\]/g, '\\$&')}"`),
  noise.map((text) => `r'${text.replaceAll("'", '')}'`),
  noise.map((text) => `\`${text.replaceAll('`', '``')}\``),
  noise.map((text) => `-- ${text.replaceAll('\n', '')}.\nx`),
  noise.map((text) => `/* ${text.replaceAll('*', '')} /* ; */ */ x`),
  fc.constantFrom('a::int', 'struct<a :int>', '1 - 1', '\nx'),
);
const MARKER = Symbol('marker');
const statement = fc.array(fc.oneof(inert, fc.constant(MARKER)), { maxLength: 6 });
const write = (pieces, marker) =>
  ['SELECT', ...pieces.map((piece) => (piece === MARKER ? marker : piece))].join(' ');
const script = fc.array(statement, { minLength: 1, maxLength: 5 });

test('finds the statements, markers and lines that a script was made of', () => {
  const property = fc.property(script, fc.oneof(noise, fc.integer()), (statements, v) => {
    const written = statements.map((pieces) => write(pieces, ':v'));
    const lineOf = (index) => [...written.slice(0, index), ''].join(';\n').split('\n').length;
    expect(prepareScript(written.join(';\n'), { v })).toMatchObject(
      statements.map((pieces, index) => ({ sql: write(pieces, literal(v)), line: lineOf(index) })),
    );
  });
  check(property);
});

test('a prompt that is fed line by line cuts at the same places', () => {
  const property = fc.property(script, (statements) => {
    const written = statements.map((pieces) => write(pieces, ':v'));
    const taken: string[] = [];
    let rest = '';
    for (const line of `${written.join('; ')};`.split('\n')) {
      const step = takeStatements(`${rest}${line}\n`);
      taken.push(...step.statements);
      rest = step.rest;
    }
    expect([taken, rest]).toEqual([written, '']);
  });
  check(property);
});

const bindSql = (text, values) =>
  prepareScript(text, values)
    .map(({ sql }) => sql)
    .join('\n\n;');

test('in any text, no value changes the number of statements', () => {
  const countWith = (text, v) => orRefused(() => prepareScript(bindSql(text, { v })).length);
  const anyText = fc.string({ unit: fc.constantFrom(...TRICKY, ' :v ', '-'), maxLength: 25 });
  const property = fc.property(anyText, fc.oneof(noise, fc.integer()), (text, v) => {
    expect(countWith(text, v)).toBe(countWith(text, null));
  });
  check(property);
});

const anyUnit = fc.oneof(
  fc.constantFrom(...TRICKY, '\0', '\r', '\uD800'),
  fc.string({ unit: 'binary', maxLength: 1 }),
);
const anyValue = fc.string({ unit: anyUnit, maxLength: 15 });

test('a bound text is one literal, which reads back as that text and hides no variable', () => {
  const property = fc.property(anyValue, (v) => {
    const [token, ...rest] = tokenize(bindSql(':v', { v }));
    expect([token.kind, rest]).toEqual(['quoted', []]);
    expect(token.text).not.toContain('${');
    const unescaped = token.text
      .slice(1, -1)
      .replace(
        /\\(?:u([0-9a-f]{4})|([^]))/g,
        (_, code, itself) => itself ?? String.fromCharCode(parseInt(code, 16)),
      );
    expect(unescaped).toBe(v);
  });
  check(property);
});

test('a typed value is refused, or adds one literal and nothing else', () => {
  const piece = fc.constantFrom(
    '2026-12-30',
    '2026-12',
    'T14:00',
    ':00',
    'Z',
    '+01:00',
    '-',
    '42',
    ...TRICKY,
  );
  const typed = fc.record({
    type: fc.constantFrom('date', 'timestamp', 'int'),
    value: fc.string({ unit: piece, maxLength: 3 }),
  });
  const property = fc.property(typed, (v) => {
    expect(orRefused(() => bindSql(':v', { v }))).toMatch(/^(refused|-?\d+|(DATE|TIMESTAMP) '[\d :.Z+-]+')$/);
  });
  check(property);
});

test('any text is cut without loss, and gives the same statements with a BOM and CRLF', () => {
  const property = fc.property(fc.string({ unit: anyUnit, maxLength: 30 }), (text) => {
    expect(Array.from(tokenize(text), (token) => token.text).join('')).toBe(text);
    const clean = text.replace(/[\r\uFEFF]/g, '');
    const prepared = (script) => orRefused(() => prepareScript(script, { v: 1 }));
    expect(prepared(`\uFEFF${clean.replaceAll('\n', '\r\n')}`)).toEqual(prepared(clean));
  });
  check(property);
});
