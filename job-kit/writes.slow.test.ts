import { startHarness } from './test-support/harness';
import { afterThreeWriters, runCases } from './test-support/side-by-side';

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

let kit;
let results;
beforeAll(async () => {
  kit = await startHarness();
  results = await runCases(kit, [...THREE_WRITERS, ...NEW_TABLES]);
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
