import { startHarness } from './test-support/harness';
import { afterThreeWriters, failedOnPurpose, runCases } from './test-support/side-by-side';

const FILES = ['parquet', 'orc', 'csv'];
const TABLES = [...FILES, 'hive', 'hive-parquet'];
const combine = (api, modes, formats) =>
  modes.flatMap((mode) => formats.map((format) => `three_writers ${api} ${mode} ${format}`));

const THREE_WRITERS = [
  ...combine('save', ['append', 'overwrite'], FILES),
  ...combine('insertInto', ['append', 'overwrite'], TABLES),
  ...combine('sql', ['append', 'overwrite'], TABLES),
  // In the mode overwrite it drops the table.
  ...combine('saveAsTable', ['append'], TABLES),
];
const NEW_TABLES = [...FILES, 'hive'].map((format) => `new_table append ${format}`);

const both = ['succeeded', 'succeeded'];
const OTHERS = [
  [
    'no job succeeds in a Hive table that its failing creator drops',
    'failing_creator hive',
    [failedOnPurpose, expect.stringContaining('has just been dropped'), 'succeeded'],
    { b: 20 },
  ],
  ['the later of two jobs replaces a new table', 'new_table overwrite parquet', both, { b: 20 }],
  [
    'a write that must be the first is refused if another ends before it',
    'new_path errorifexists',
    [expect.stringContaining('has been made by another writer meanwhile'), 'succeeded'],
    { b: 20 },
  ],
  ['a write that may be ignored is, if another ends before it', 'new_path ignore', both, { b: 20 }],
  ['of two overwrites of a table, the later is seen', 'dropped_partition overwrite', both, { a: 10 }],
  ['any value names one partition', 'odd_partitions', ['succeeded', 2], { 'a b:c/d%20=#?': 1, null: 1 }],
  [
    'a write whose staging is deleted fails, and shows no rows',
    'staging_deleted',
    [expect.stringMatching(/was removed during the write/)],
    {},
  ],
  [
    'a partition with a location of its own is written there',
    'partition_elsewhere',
    [[2, 4, 4, 6, 8], ['day=b']],
    { a: 8, b: 2 },
  ],
  [
    'only a writer that has long been silent is taken for dead',
    'silent_strangers',
    ['succeeded', [10]],
    { a: 10 },
  ],
  [
    "without the kit's extension, the second to create a table is refused before it writes",
    'extensions_replaced',
    ['succeeded', expect.stringContaining('Another job has just created')],
    { a: 10 },
  ],
];

let kit;
let results;
beforeAll(async () => {
  kit = await startHarness();
  results = await runCases(kit, [...THREE_WRITERS, ...NEW_TABLES, ...OTHERS.map(([, name]) => name)]);
}, 900_000);
afterAll(() => kit.stop());

test.each(THREE_WRITERS)('%s: each keeps its rows, and the one that fails shows none', (name) => {
  expect(results[name]).toEqual(afterThreeWriters(name));
});

test.each(NEW_TABLES)('%s: both jobs have their rows in it', (name) => {
  expect(results[name]).toEqual({
    outcomes: ['succeeded', 'succeeded'],
    rows: { a: 10, b: 20 },
    staging: [],
  });
});

test.each(OTHERS)('%s', (_, name, outcomes, rows) => {
  expect(results[name]).toEqual({ outcomes, rows, staging: [] });
});
