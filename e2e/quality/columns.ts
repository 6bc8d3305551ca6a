import { randomBytes } from 'node:crypto';
import { stringLiteral } from '@flintwheel/sql';
import { check, checkRows, counts, error, product, scratchPath, sql, view } from './spark';

const db = `columns_${randomBytes(4).toString('hex')}`;
beforeAll(() => sql(`CREATE DATABASE ${db}`));
afterAll(() => sql(`DROP DATABASE ${db} CASCADE`));

const failure = (message) => ({ outcome: 'fail', message: expect.stringMatching(message) });

async function expectResults(source, cases) {
  const { rules } = await check([{ ...source, rules: cases.map(([rule]) => rule) }]);
  expect(rules).toMatchObject(cases.map(([, expected]) => expected));
}

test('no rule judges a path through an array or a map as if it were one value', async () => {
  const items = "array(named_struct('sku', string(NULL)), named_struct('sku', 'a'))";
  const table =
    await view(`(SELECT ${items} AS items, named_struct('items', ${items}) AS cart, array('a') AS tags,
    map('k', named_struct('sku', 'a')) AS stock, map('k', ${items}) AS carts, map('size', 'S') AS labels)`);
  const throughItems = error(/goes through items, which is an array.*forall\(items, item -> item.sku/);
  await expectResults({ table }, [
    [{ notNull: 'items.sku' }, throughItems],
    [{ unique: 'items.sku' }, throughItems],
    [{ primaryKey: ['tags', 'items.sku'] }, throughItems],
    [{ references: 'items.sku', table, column: 'tags' }, throughItems],
    [{ references: 'tags', table, column: 'items.sku' }, throughItems],
    [{ aggregate: 'count', column: 'items.sku', min: 1 }, throughItems],
    [{ change: 'distinctCount', column: 'items.sku', maxPercent: 1 }, throughItems],
    [{ pattern: 'items.sku', regex: 'a' }, throughItems],
    [{ notNull: 'cart.items.sku' }, error(/goes through cart.items/)],
    [{ notNull: 'carts.k.sku' }, error(/goes through carts.k/)],
    [{ unique: 'stock.sku', allowEmpty: true }, error(/goes through stock, which is a map/)],
    [{ schema: { 'labels.anything': 'string' } }, error(/a map, whose keys are data/)],
    [{ predicate: 'forall(items, item -> item.sku IS NOT NULL)' }, counts('fail', 1, 1)],
    [{ notNull: ['items', 'cart.items', 'labels.size'] }, counts('pass', 0, 1)],
    [{ notNull: 'labels.colour' }, counts('fail', 1, 1)],
  ]);
});

describe('schema', () => {
  test('tells char and varchar apart, at any depth', async () => {
    await sql(`CREATE TABLE ${db}.people (name varchar(30), note string,
      home struct<zip: char(5), lines: array<varchar(9)>>) USING parquet`);
    await expectResults({ table: `${db}.people` }, [
      [{ schema: { name: 'char(2)' } }, failure(/name is varchar\(30\) instead of char\(2\)/)],
      [{ schema: { name: 'varchar(31)', note: 'varchar(30)' } }, { outcome: 'fail', failed: 2 }],
      [{ schema: { 'home.zip': 'char(4)' } }, failure(/home.zip is char\(5\)/)],
      [{ schema: { home: 'struct<zip: char(5), lines: array<char(9)>>' } }, { outcome: 'fail' }],
      [{ schema: { NAME: 'VARCHAR( 30 )', 'home.ZIP': 'character(5)' } }, { outcome: 'pass' }],
      [
        { schema: { name: 'string', home: 'struct<zip string, lines array<varchar(9)>>' } },
        { outcome: 'pass' },
      ],
    ]);
  });

  test('finds a field that is not expected, also in a wide struct', async () => {
    const fields = Array.from({ length: 30 }, (_, index) => `f${index}`);
    const schema = Object.fromEntries(fields.slice(0, -1).map((field) => [`wide.${field}`, 'any']));
    const rows = `(SELECT named_struct(${fields.map((field) => `'${field}', 1`)}) AS wide)`;
    expect(await checkRows(rows, [{ schema, allowExtraColumns: false }])).toMatchObject([
      { outcome: 'fail', message: 'found that wide.f29 is not expected' },
    ]);
  });

  async function folder(name, format, days) {
    const path = scratchPath(name);
    for (const [index, columns] of days.entries()) {
      await sql(
        `INSERT OVERWRITE DIRECTORY ${stringLiteral(`${path}/day=${index}`)} USING ${format} SELECT ${columns}`,
      );
    }
    return { path, format };
  }
  const rules = [{ schema: { id: 'int', name: 'string', day: 'integer' }, allowExtraColumns: false }];
  const usual = "1 AS id, 'a' AS name";

  test('judges each file of a folder that the filter leaves', async () => {
    const source = await folder('mixed files', 'parquet', [
      usual,
      "'x' AS id, 'b' AS name, 1 AS more",
      '3 AS id',
      usual,
    ]);
    const filters = [undefined, 'day IN (0, 3)', 'day = 1', 'day IN (0, 2)'];
    const verdict = await check(filters.map((where) => ({ ...source, where, rules })));
    expect(verdict.rules).toMatchObject([
      {
        ...failure(/id is string instead of int in \S+mixed files\/day=1\/part.*more is not expected/),
        failed: 3,
      },
      { outcome: 'pass' },
      { outcome: 'fail', message: 'found that id is string instead of int, more is not expected' },
      failure(/name is missing in .*day=2/),
    ]);
  });

  test('takes files that have gained a column as one, if mergeSchema says so', async () => {
    const source = await folder('grown', 'orc', [usual, '3 AS id']);
    const verdict = await check([
      { ...source, rules },
      { ...source, options: { mergeSchema: true }, rules },
    ]);
    expect(verdict.rules).toMatchObject([failure(/name is missing/), { outcome: 'pass' }]);
  });

  test('judges the header of each CSV file', async () => {
    await product.write({ 'headers/a.csv': 'id,name\n1,Ada\n2,Bo\n', 'headers/b (2).csv': 'id,nick\n3,C\n' });
    await expectResults({ path: scratchPath('headers'), format: 'csv' }, [
      [{ schema: { id: 'string', name: 'string' } }, failure(/name is missing in .*b \(2\).csv/)],
    ]);
  });

  test('ORC files of different types are not cast to one', async () => {
    const source = await folder('cast', 'orc', ['1 AS id', "'minus five' AS id", '2 AS id']);
    await expectResults(source, [[{ range: 'id', min: 0 }, error(/merg/i)]]);
  });
});

test('the header or footer of a Hive text table never counts as a row', async () => {
  await product.write({ 'headed/only.csv': 'id\n' });
  const create = (name, properties) =>
    sql(`CREATE EXTERNAL TABLE ${db}.${name} (id string) STORED AS TEXTFILE
      LOCATION ${stringLiteral(scratchPath('headed'))} TBLPROPERTIES (${properties})`);
  await create('headed', "'skip.header.line.count' = '1'");
  await create('footed', "'skip.header.line.count' = '0', 'skip.footer.line.count' = '1'");
  await sql(`CREATE VIEW ${db}.over AS SELECT * FROM ${db}.headed`);
  const some = { rowCount: { min: 1 } };
  const { rules } = await check([
    { table: `${db}.headed`, rules: [some, { schema: { id: 'string' } }] },
    { table: `${db}.footed`, rules: [some] },
    { table: `${db}.over`, rules: [some] },
    {
      table: await view("VALUES ('id') t(id)"),
      rules: [
        { references: 'id', table: `${db}.headed`, column: 'id' },
        { query: `SELECT * FROM checked ANTI JOIN ${db}.headed USING (id)` },
        { predicate: `id IN (SELECT id FROM ${db}.headed)` },
        some,
      ],
    },
    { path: scratchPath('headed'), format: 'csv', rules: [some] },
  ]);
  const header = error(/Spark ignores skip.header.line.count of \S*headed/);
  expect(rules).toMatchObject([
    ...[header, { outcome: 'pass' }, error(/skip.footer.line.count/), header],
    ...[header, header, header, { outcome: 'pass' }, { outcome: 'fail', value: '0' }],
  ]);
});
