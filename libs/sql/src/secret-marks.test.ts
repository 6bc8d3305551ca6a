import fc from 'fast-check';
import { prepareScript } from './script';
import { SecretMarks } from './secret-marks';
import { tokenize } from './tokens';

/** `@` stands for the secret, in the SQL and in the value `:v`. */
function filled(template: string, secret: string | undefined, conf = {}) {
  const marks = new SecretMarks();
  const marked = (text: string) => text.replaceAll('@', marks.markFor('KEY'));
  const settings = Object.fromEntries(Object.entries<string>(conf).map(([key, it]) => [key, marked(it)]));
  return marks.fill(prepareScript(marked(template), { v: marked('v=@') }), settings, () => secret);
}

test('a secret is a literal alone, and text between quotes or in a value', () => {
  const { statements, secrecy } = filled(`SELECT @, 'a=@', "@", :v /* @ */`, "o'k");
  expect(statements[0].sql).toMatch(
    /^SELECT 'o\\u0027k', 'a=o\\u0027k', "o\\u0027k", 'v=o\\u0027k' \/\* secret_/,
  );
  expect(statements[0].needsEscapes).toBe(true);
  expect(secrecy).toEqual({ keys: [], texts: ["o'k", 'o\\u0027k'] });
});

test('no secret changes the shape of its statement', () => {
  const hostile = fc.constantFrom("'", '"', '\\', '`', ';', '--', '/*', '\n', '$', '{', '}', '$&', 'a');
  const places = fc.constantFrom('@', "'@'", '"x@@"', "'\\@'", "'$@'", ':v', '1-@');
  const shapeOf = (place: string, secret: string) => {
    const [{ sql }] = filled(`SELECT ${place} FROM t`, secret).statements;
    expect(sql).not.toContain('${');
    return Array.from(tokenize(sql), ({ kind }) => kind);
  };
  fc.assert(
    fc.property(places, fc.string({ unit: hostile, minLength: 1 }), (place, secret) => {
      expect(shapeOf(place, secret)).toEqual(shapeOf(place, 'tame'));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  ['SELECT * FROM t_@', 'in a name'],
  ['SELECT `@`', 'in a name'],
  ["SELECT r'@'", 'raw string'],
  ['/* login */ set fs.key = @', 'in SET'],
  ["ADD JAR 'https://me:@/a.jar'", 'in ADD'],
])('%s is refused', (sql, cause) => expect(() => filled(sql, 'hunter2')).toThrow(cause));

test("a store's secret gets a client that no other session shares", () => {
  expect(filled('SELECT 1', 'hunter2', { 'fs.s3a.secret.key': '@', other: 'x' })).toMatchObject({
    conf: { 'fs.s3a.secret.key': 'hunter2', other: 'x', 'fs.s3a.impl.disable.cache': 'true' },
    secrecy: { keys: ['fs.s3a.secret.key'] },
  });
});

test('a secret that is not set names its variable, and one that is not used is not asked for', () => {
  expect(() => filled('SELECT @', undefined)).toThrow('Set FLINTWHEEL_SECRET_KEY');
  expect(filled('SELECT 1', undefined).secrecy).toBeUndefined();
});
