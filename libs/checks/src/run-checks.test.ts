import { checksSchema, OutageError, runChecksOf, Setback } from '.';

/** Answers as Spark would for a table with one column, given what every aggregate comes to. */
function check(rules, cell: string | null | { error: string }, history: string[] = [], options = {}) {
  const query = async (sql: string) => {
    if (sql.startsWith('DESCRIBE')) return { rows: [['id', 'int']] };
    return cell?.error ? cell : { rows: [sql.match(/AS STRING/g).map(() => cell)] };
  };
  const checks = checksSchema.parse([{ table: 't', rules }]);
  return runChecksOf(undefined, checks, {
    withSession: (_, use) => use(query),
    values: {},
    now: new Date(0),
    history: async (_, runs) => history.slice(0, runs),
    ...options,
  });
}

test.each([
  [{ notNull: 'id' }, '3', 'fail', false, 'check notNull(id) failed on 3 of 3 rows'],
  [{ notNull: 'id', severity: 'warn', name: 'ids' }, '3', 'warn', true, 'check ids failed on 3 of 3 rows'],
  [{ notNull: 'id', maxFailedRows: 3 }, '3', 'pass', true, '1 check passed'],
  [
    { notNull: 'id', maxFailedRows: 3, maxFailedPercent: 50 },
    '3',
    'fail',
    false,
    'check notNull(id) failed on 3 of 3 rows (100%; at most 3 and 50% may fail)',
  ],
  [{ notNull: 'id' }, '0', 'no-data', false, 'check notNull(id) found no rows to judge'],
  [{ notNull: 'id', severity: 'warn' }, '0', 'warn', true, 'check notNull(id) found no rows to judge'],
  [{ notNull: 'id', allowEmpty: true }, '0', 'pass', true, '1 check passed'],
  [{ rowCount: { min: 1 } }, '0', 'fail', false, 'check rowCount counted 0 rows, below the minimum of 1'],
  [{ rowCount: { max: 0 } }, '0', 'pass', true, '1 check passed'],
  [
    { notNull: 'id', severity: 'warn' },
    null,
    'error',
    false,
    'check notNull(id) could not run: Spark gave no count',
  ],
])('%j on counts of %s is %s', async (rule, cell, outcome, passed, summary) => {
  expect(await check([rule], cell)).toMatchObject({ outcome, passed, summary });
});

test('a result keeps the bounds that it was judged by', async () => {
  const { rules } = await check(
    [{ rowCount: { min: 1000010 } }, { range: 'id', max: 5 }, { notNull: 'id' }],
    '3',
  );
  expect(rules.map(({ bounds }) => bounds)).toEqual([{ min: '1000010' }, { max: '5' }, undefined]);
});

test('the summary names what blocks, and counts what does not fit', async () => {
  const rules = [
    { notNull: 'id', severity: 'warn' },
    ...[1, 2, 3, 4, 5].map((max) => ({ rowCount: { max } })),
  ];
  const { summary } = await check(rules, '9');
  expect(summary).toMatch(
    /^check rowCount counted 9 rows, above the maximum of 1;.*of 3; 2 other checks did not/,
  );
});

test.each([
  [{}, '120', ['100', '5', '1000'], { outcome: 'pass', baseline: '100', value: '1.2' }],
  [{}, '121', ['90', '110'], { outcome: 'warn', baseline: '100', blocking: false }],
  [{ severity: 'fail' }, '0', ['100'], { outcome: 'fail', value: '0', blocking: true }],
  [{ history: 1 }, '100', ['100', '7', '7'], { outcome: 'pass' }],
  [{ severity: 'fail' }, '5', [], { outcome: 'no-data', blocking: false }],
  [{ severity: 'fail', minHistory: 3 }, '5', ['1', '1'], { outcome: 'no-data', blocking: false }],
  [{ severity: 'fail' }, '5', ['0'], { outcome: 'no-data', blocking: false, baseline: '0' }],
])('change within 20 percent, %j, of %s against %j', async (options, count, history, expected) => {
  const verdict = await check([{ change: 'rowCount', maxPercent: 20, ...options }], count, history);
  expect(verdict.rules).toMatchObject([expected]);
  expect(verdict.measurements).toEqual([{ place: { check: 0, rule: 0 }, value: count }]);
});

test('an outage gives no verdict, however often it was tried', async () => {
  const error =
    'java.lang.RuntimeException: Unable to instantiate org.apache.hadoop.hive.ql.metadata.SessionHiveMetaStoreClient';
  const checking = check([{ notNull: 'id' }, { unique: 'id' }], { error }, [], { isLastTry: true });
  await expect(checking).rejects.toThrow(OutageError);
});

test.each([
  'Job aborted due to stage failure: ExecutorLostFailure (executor 2 exited caused by one of the running tasks)',
  'org.apache.spark.shuffle.FetchFailedException\nCaused by: java.net.ConnectException: Connection refused',
  'org.apache.hadoop.hdfs.BlockMissingException: Could not obtain block',
  "Job aborted due to stage failure: The value 'java.net.ConnectException' cannot be cast",
  'Job 7 cancelled because SparkContext was shut down',
])('what the data may have caused is an error on the last try only: %s', async (error) => {
  const rules = [{ notNull: 'id' }, { unique: 'id' }];
  await expect(check(rules, { error })).rejects.toThrow(Setback);
  expect(await check(rules, { error }, [], { isLastTry: true })).toMatchObject({ outcome: 'error' });
});

test.each(['int) + (SELECT max(id) FROM t) + CAST(1 AS int', 'int -- x', 'int /* x */', "int'", '`int'])(
  'the type %s does not reach Spark',
  async (type) => {
    const { rules } = await check([{ schema: { id: type } }], 'int');
    expect(rules).toMatchObject([{ outcome: 'error', message: expect.stringContaining('is not a type') }]);
  },
);

describe('what was read from files stays out of the summary', () => {
  const files = { path: '/in', format: 'json' };
  const columns = [
    ['Ada', 'string'],
    ['id', 'struct<Ada:int>'],
  ];
  async function query(sql: string) {
    if (/unreadable|nope/.test(sql)) return { error: 'Something about `Ada`' };
    if (sql.includes('typeof')) return { rows: [['struct<Ada:int>', 'int']] };
    return { rows: sql.includes('flintwheel_checked') ? columns : [['id', 'int']] };
  }

  test.each([
    [files, { notNull: 'name' }, 'could not run: /in has no column name'],
    [files, { notNull: 'Adam' }, 'could not run: /in has no column Adam'],
    [files, { pattern: 'id', regex: 'a' }, 'could not run: column id is not text'],
    [files, { predicate: 'nope' }, 'could not run, for a cause that its result names'],
    [
      { ...files, path: '/unreadable' },
      { notNull: 'id' },
      'could not run, for a cause that its result names',
    ],
    [{ table: 't' }, { references: 'id', ...files, column: 'key' }, 'could not run: /in has no column key'],
    [
      files,
      { schema: { id: 'int' }, allowExtraColumns: false },
      'found that id is not int, it has 1 unexpected column',
    ],
  ])('%j, %j', async (source, rule, words) => {
    const checks = checksSchema.parse([{ ...source, rules: [{ ...rule, name: 'it' }] }]);
    const { summary, rules } = await runChecksOf(undefined, checks, {
      withSession: (_, use) => use(query),
      values: {},
      now: new Date(0),
    });
    expect(summary).toBe(`check it ${words}`);
    expect(rules[0].message).toMatch(/Ada\b/);
  });
});

test("an error gives Spark's sentence and its root cause", async () => {
  const error = 'Could not read a.orc.\nCaused by java.io.IOException: Malformed ORC file';
  const { rules } = await check([{ notNull: 'id' }], { error });
  expect(rules[0].message).toBe('could not run: Could not read a.orc. (Malformed ORC file)');
});
