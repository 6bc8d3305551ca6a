import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { check, counts, error, product, scratchPath } from './spark';

let files = 0;

/** The first result of each case, which is a file's bytes, its options and what is expected. */
async function expectResults(format, rule, cases) {
  const checks = Object.values(cases).map(([bytes, { extension = '', ...options }]) => {
    const path = scratchPath(`saved ${++files}.${format}${extension}`);
    writeFileSync(path, bytes);
    return { path, format, options, rules: [rule] };
  });
  const verdict = await check(checks);
  const byName = (values) =>
    Object.fromEntries(Object.keys(cases).map((name, index) => [name, values[index]]));
  expect(byName(verdict.rules)).toMatchObject(byName(Object.values(cases).map(([, , expected]) => expected)));
  return verdict;
}

const latin1 = (text: string) => Buffer.from(text, 'latin1');
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

describe('CSV', () => {
  const rule = {
    acceptedValues: 'item',
    values: ['5" disk', 'C:\\new, old\\', 'André', 'two\nlines', '\uFFFD'],
  };
  const rows = ['id,item', '1,"5"" disk"', '2,"C:\\new, old\\"', '3,André'];
  const saved = `${rows.join('\r\n')}\r\n`;
  const right = counts('pass', 0, 3);

  test('is read as a spreadsheet saves it', async () => {
    await expectResults('csv', rule, {
      'byte-order mark and CRLF': [`\uFEFF${saved}`, {}, right],
      CR: [rows.join('\r'), {}, right],
      'a line break in a cell': [saved.replace('André', '"two\nlines"'), {}, right],
      'LF, then CRLF': [saved.replace('\r\n', '\n'), {}, right],
      'blank lines, and LF after CRLF': [saved.replace('\r\n3', '\n  \n\n3'), {}, right],
      'a U+FFFD of its own': [saved.replace('André', '\uFFFD'), {}, right],
      'cleared rows': [
        `${saved},\r\n,\r\n`,
        {},
        { ...right, message: expect.stringMatching(/2 rows of only empty/) },
      ],
    });
  });

  test('in another form is read by its options, and is otherwise an error that names them', async () => {
    const backslashed = 'id,item\n1,"5\\" disk"\n2,André\n3,André\n';
    const semicolons = 'id;item\n1;"5"" disk"\n2;C:\\new, old\\\n3;André\n';
    const verdict = await expectResults('csv', rule, {
      'Latin-1': [latin1(saved), {}, error(/saved \d+.csv is not UTF-8; set the option encoding/)],
      'Latin-1, declared': [latin1(saved), { encoding: 'windows-1252' }, right],
      'Latin-1, zipped': [gzipSync(latin1(saved)), { extension: '.gz' }, error(/option encoding/)],
      'UTF-16': [utf16(`\uFEFF${saved}`), {}, error(/option encoding, such as UTF-16/)],
      'UTF-16 with no mark': [utf16('id,item\n1,a\n'), {}, error(/option encoding, such as UTF-16/)],
      'UTF-16, declared': [
        utf16(`\uFEFF${saved.replace('André', '"two\nlines"')}`),
        { encoding: 'UTF-16' },
        right,
      ],
      backslashes: [backslashed, {}, error(/option escape: '\\'/)],
      'backslashes, declared': [backslashed, { escape: '\\' }, right],
      semicolons: [semicolons, {}, error(/option sep: ";"/)],
      'semicolons, declared': [semicolons, { sep: ';' }, right],
      'LF in the header, declared': ['"i\nd",item\r\n1,André\r\n', { lineSep: '\r\n' }, counts('pass', 0, 1)],
      'an open quote': ['id,item\n1,"André\n2,x\n', {}, error(/quote that is never closed/)],
      'LF in the header, then CRLF': ['"i\nd",item\r\n1,André\r\n', {}, error(/option lineSep/)],
    });
    expect(verdict.summary).toContain('a file is not UTF-8; set the option encoding');
  });

  test('with wrong bytes gives no false duplicates and hides no row, but spoils no other partition', async () => {
    await product.write({ 'towns/day=1/a.csv': 'town\nZürich\n\uFFFD\n', 'towns/day=2/a.csv': '' });
    writeFileSync(scratchPath('towns/day=2/a.csv'), latin1('town\nZürich\nZärich\n'));
    const source = { path: scratchPath('towns'), format: 'csv' };
    const { rules } = await check([
      { ...source, rules: [{ unique: 'town' }] },
      { ...source, where: "town = 'Zürich' AND day = 2", rules: [{ rowCount: { max: 0 } }] },
      { ...source, where: 'day = 1', rules: [{ unique: 'town' }] },
    ]);
    expect(rules).toMatchObject([error(/day=2.*encoding/), error(/encoding/), counts('pass', 0, 2)]);
  });
});

test('JSON and text that are not in their encoding are errors that name it', async () => {
  const json = '{"name": "André"}\n{"name": "Andrè"}\n';
  await expectResults(
    'json',
    { unique: 'name' },
    {
      'Latin-1': [latin1(json), {}, error(/is not UTF-8; set the option encoding/)],
      'Latin-1, declared': [latin1(json), { encoding: 'ISO-8859-1' }, counts('pass', 0, 2)],
      'an array that is not as declared': [
        latin1(`[${json.replace('\n', ',')}]`),
        { multiLine: true, encoding: 'UTF-8' },
        error(/option encoding/),
      ],
    },
  );
  await expectResults(
    'text',
    { unique: 'value' },
    {
      'Latin-1': [latin1('André\nAndrè\n'), {}, error(/is not UTF-8; .*option encoding/)],
      'UTF-8': ['\uFEFFAndré\r\nAndrè\r\n\uFFFD\r\n', {}, counts('pass', 0, 3)],
    },
  );
});
