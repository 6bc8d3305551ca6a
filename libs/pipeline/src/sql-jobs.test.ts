// What reaches Spark from a SQL job's text, and what is refused before that.
import { prepareScript } from '@flintwheel/sql';
import { renderBatch, renderSql } from '.';
import { complaints, read, scope } from './test-support/definitions';

const withJob = (job: object, vars = {}) =>
  JSON.stringify({
    name: 'p',
    params: { dt: { type: 'date' }, code: {} },
    vars,
    jobs: { stats: { sql: 'SELECT 1' }, next: { needs: 'stats', ...job } },
  });

describe("an output's type", () => {
  const X = 'jobs.stats.output.x';
  const after = (text: string, type?: string) =>
    scope({
      params: { code: '123' },
      outputs: { stats: { x: text, ten: '10' } },
      outputTypes: { stats: { ten: 'bigint', ...(type && { x: type }) } },
    });
  const bound = (template: string, text: string, type?: string) => {
    const def = read(withJob({ sql: template }, { same: `{{ ${X} }}`, longer: `{{ ${X} }}0` }));
    const { sql, values } = renderSql(def, def.jobs[1], after(text, type));
    return prepareScript(sql, values)
      .map((statement) => statement.sql)
      .join('; ');
  };

  test.each([
    ['1.50', 'decimal(9,2)', '1.50BD'],
    ['1.5', 'double', '1.5D'],
    ['-Infinity', 'double', "CAST('-Infinity' AS double)"],
    ['3', 'bigint', '3L'],
    ['false', 'boolean', 'FALSE'],
    ['2026-12-30', 'date', "DATE '2026-12-30'"],
    ['2026-12-30T14:00:00+01:00', 'timestamp', "TIMESTAMP '2026-12-30T14:00:00+01:00'"],
    ['123', 'string', "'123'"],
    ['[1,2]', 'array<int>', "'[1,2]'"],
  ])('reaches SQL for %s, a %s, also through default and a var', (text, type, literal) => {
    const sql = `{{ ${X} }}, {{ ${X} | default: 0 }}, {{ same }}, :same, '{{ ${X} }}', :longer`;
    expect(bound(sql, text, type)).toBe(`${`${literal}, `.repeat(4)}'${text}', '${text}0'`);
  });

  test.each([
    [`LIMIT {{ ${X} }}`, 'LIMIT 3'],
    [`INTERVAL -{{ ${X} }} DAYS`, 'INTERVAL - 3 DAYS'],
    [`t VERSION AS OF {{ ${X} }}`, 't VERSION AS OF 3'],
    [`SET n = {{ ${X} }}; SELECT {{ ${X} }}`, 'SET n = 3; SELECT 3L'],
    [`{{ ${X} | times: 0.5 }}`, '1.5'],
    [`{{ ${X} | append: '0' }}`, "'30'"],
    [`{{ ${X} | size }}`, '1'],
    ['{{ code }}', "'123'"],
  ])('suits the place and the filter in %s', (sql, expected) =>
    expect(bound(sql, '3', 'bigint')).toBe(expected),
  );

  test('is not named twice', () => {
    expect(bound(`DATE {{ ${X} }}`, '2026-12-30', 'date')).toBe("DATE '2026-12-30'");
  });

  test('is a whole number or text where none was stored', () => {
    expect(['12', '012', 'DE'].map((text) => bound(`{{ ${X} }}`, text))).toEqual(['12', "'012'", "'DE'"]);
  });

  test.each([
    [`{% if ${X} == 0 %}yes{% endif %}`, '0', 'bigint'],
    [`{% if ${X} == '0' %}yes{% endif %}`, '0', 'bigint'],
    [`{% if ${X} < jobs.stats.output.ten %}yes{% endif %}`, '9', 'bigint'],
    [`{% unless ${X} %}yes{% endunless %}`, 'false', 'boolean'],
    [`{% if ${X} == 'false' %}yes{% endif %}`, 'false', 'boolean'],
    [`{% case ${X} %}{% when 'false' %}yes{% endcase %}`, 'false', 'boolean'],
    [`{% if ${X} == empty %}{{ ${X} | default: 'yes' }}{% endif %}`, '', 'string'],
  ])('decides %s', (template, text, type) => {
    const def = read(withJob({ file: 'x', args: [template] }));
    expect(renderBatch(def, def.jobs[1], after(text, type), { outOfMemoryFailures: 0 }).args).toEqual([
      'yes',
    ]);
  });
});

describe('validation', () => {
  test.each([
    'SELECT CAST(NULL AS struct<id :int>)',
    'SELECT 1 /* /* nested */ :no */ -- \\\n :nor',
    "SELECT {% raw %}'{{ :no }}'{% endraw %} {% comment %} it's {% endcomment %}, {{ code }}",
  ])('sees no marker where Spark sees none: %s', (sql) => expect(complaints(withJob({ sql }))).toEqual([]));

  test('sees a marker that follows a tag', () => {
    expect(complaints(withJob({ sql: 'SELECT {% if dt %}:typo{% endif %}' }))).toEqual([
      expect.stringContaining(':typo is neither'),
    ]);
  });

  test("refuses a parameter that is written as Spark's variable in a check", () => {
    const checks = [{ table: 't', where: "dt = '${dt}'", rules: [{ notNull: 'a' }] }];
    expect(complaints(withJob({ sql: 'SELECT 1', checks }))).toEqual([expect.stringContaining('Write :dt')]);
  });
});

describe("Spark's ${variable} in a job", () => {
  const overwrite = "INSERT OVERWRITE t SELECT * FROM s WHERE dt = '${dt}'";

  test('is refused at its line, also in a file', () => {
    expect(complaints(`name: p\njobs:\n  a:\n    sql: |\n      SELECT 1;\n      ${overwrite}`)).toEqual([
      expect.stringMatching(/^6: The SQL uses \$\{dt\}.*write :dt/),
    ]);
    expect(complaints(withJob({ sqlFile: './a.sql' }), { readFile: () => `\n${overwrite}` })).toEqual([
      expect.stringMatching(/^2: .*write :dt/),
    ]);
  });

  test.each([
    { sql: overwrite, conf: { dt: '{{ dt }}' } },
    { sql: `{% if dt %}SET dt = {{ dt }};{% endif %} ${overwrite}` },
    { sql: `{{ prelude }} ${overwrite}` },
    { sql: "SELECT '${{ dt }}'" },
  ])('is accepted where it may have a value: %j', (job) =>
    expect(complaints(withJob(job, { prelude: 'SET dt = 1;' }))).toEqual([]),
  );
});

test('a no-break space in a job is named', () => {
  expect(complaints(withJob({ sql: 'SELECT\u00A01' }))).toEqual([expect.stringContaining('no-break space')]);
});
