// Templates from Liquid's own pieces. Whatever the reader lets through must keep its two promises.
import { prepareScript, SqlTextError } from '@flintwheel/sql';
import { fuzzing } from '@flintwheel/testing';
import fc from 'fast-check';
import { renderBatch, RenderError, renderSql } from '..';
import { problemsOf, read, scope } from '../test-support/definitions';

const NAMES = [
  'free',
  'free',
  'viaVar',
  'hidden',
  'secrets.KEY',
  'secrets',
  'date',
  'tame',
  'x',
  'free.size',
  "['free']",
  '[x]',
  "'free'",
  '(1..2)',
];
const FILTERS = [
  '',
  '',
  '',
  ' | strip',
  ' | append: free',
  ' | default: hidden',
  " | split: '' | join: ''",
  ' | json',
  ' | bind_text',
  " | date: '%F'",
];
const value = fc.tuple(fc.constantFrom(...NAMES), fc.constantFrom(...FILTERS)).map((parts) => parts.join(''));

const { template } = fc.letrec((tie) => ({
  template: fc.array(tie('piece'), { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join('')),
  piece: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(
      ' ',
      ' ',
      "'",
      '"',
      '`',
      '\\',
      '--',
      '\n',
      '/*',
      '*/',
      'r',
      ' :free ',
      ' :hidden ',
      '{{ x }}',
      '{',
      '}',
    ),
    value.map((text) => ` {{ ${text} }} `),
    value.map((text) => `'{{- ${text} -}}'`),
    value.map((text) => `{% assign x = ${text} %}`),
    fc
      .tuple(
        fc.constantFrom(
          'if tame',
          'unless tame',
          'capture x',
          'for x in free',
          'for x in (1..2)',
          'raw',
          'comment',
        ),
        tie('template'),
      )
      .map(([tag, inner]) => `{% ${tag} %}${inner}{% end${tag.split(' ')[0]} %}`),
  ),
}));

const params = { free: '\'"`*/\n; PLANTED; --', date: '2026-12-30', tame: 'a' };
const SECRET = scope().secret('KEY');

/** Undefined if the reader or the launch refuses it. */
function launched(job, render) {
  const text = JSON.stringify({
    name: 'p',
    params: { free: {}, date: { type: 'date' }, tame: { values: ['a'] } },
    vars: { viaVar: '{{ free }}', hidden: '{{ secrets.KEY }}' },
    jobs: { a: job },
  });
  let def;
  if (problemsOf(() => (def = read(text))).length > 0) return undefined;
  try {
    return render(def, def.jobs[0], scope({ params }), { outOfMemoryFailures: 0 });
  } catch (error) {
    if (error instanceof RenderError) return undefined;
    throw error;
  }
}

function check(judge: (text: string) => boolean): void {
  let accepted = 0;
  const options = fuzzing(400);
  fc.assert(
    fc.property(template, (text) => void (accepted += Number(judge(text)))),
    options,
  );
  expect(accepted).toBeGreaterThan(options.numRuns / 20);
}

test('neither a free value nor a secret becomes SQL text', () => {
  check((text) => {
    const rendered = launched({ sql: `SELECT ${text}` }, renderSql);
    if (!rendered) return false;
    expect(rendered.sql).not.toContain('PLANTED');
    expect(JSON.stringify(rendered)).not.toContain(SECRET);
    try {
      expect(prepareScript(rendered.sql, rendered.values)).toHaveLength(1);
    } catch (error) {
      if (!(error instanceof SqlTextError)) throw error;
    }
    return true;
  });
});

test("no secret reaches a job's arguments", () => {
  check((text) => {
    const rendered = launched({ file: 'a.py', args: [text] }, renderBatch);
    expect(JSON.stringify(rendered ?? '')).not.toContain(SECRET);
    return rendered !== undefined;
  });
});
