// Every kind of overwrite, on twin tables: one through Flintwheel, and one through Spark alone.
import { cp, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually } from '../harness';
import { sleeping, uniqueName } from '../harness/warm-sql';
import { inSession, lib, product } from '../sql-jobs/rig';
import { inPlainSpark } from './plain-spark';

/** The first of its two tasks commits. */
const FAILING = "SELECT CAST(if(id = 0, 7, raise_error('no good')) AS INT) AS n FROM range(0, 2, 1, 2)";
const NEW_ROWS = 'SELECT CAST(id + 7 AS INT) AS n FROM range(0, 2, 1, 2)';
const NO_ROWS = `${NEW_ROWS} WHERE id < 0`;

const table = (rest: string) => `CREATE TABLE $T ${rest} LOCATION '$D/t'`;
const PLAIN = [table('(n INT) USING parquet'), 'INSERT INTO $T VALUES (1)'];
const FILL_PARTS = 'INSERT INTO $T VALUES (1, 1), (2, 2)';
const PARTS = [table('(n INT, p INT) USING parquet PARTITIONED BY (p)'), FILL_PARTS];
const NONSTRICT = 'SET hive.exec.dynamic.partition.mode = nonstrict';
const STATIC = 'SET spark.sql.sources.partitionOverwriteMode = static';
const MOVED = [
  table('(n INT, p INT) USING parquet PARTITIONED BY (p)'),
  "ALTER TABLE $T ADD PARTITION (p = 1) LOCATION '$D/elsewhere'",
  FILL_PARTS,
];
const JDBC = `CREATE TEMP VIEW $T USING jdbc OPTIONS (url 'jdbc:derby:memory:$T', dbtable 'T')`;

interface Kind {
  name: string;
  setUp: string[];
  /** Begins every session. */
  opening?: string[];
  write: string;
  read?: string;
  /** Spark alone keeps the old rows too. */
  safe?: boolean;
}

const KINDS: Kind[] = [
  {
    name: 'a whole table, with its statistics',
    setUp: [...PLAIN, 'ANALYZE TABLE $T COMPUTE STATISTICS'],
    write: 'WITH q AS ($Q) INSERT OVERWRITE $T SELECT * FROM q',
  },
  {
    name: 'a named partition',
    setUp: PARTS,
    write: "INSERT OVERWRITE IDENTIFIER('$T') PARTITION (p = '01') $Q",
  },
  { name: 'a new partition', setUp: PARTS, write: 'INSERT OVERWRITE $T PARTITION (p = 3) $Q', safe: true },
  {
    name: 'a partition with a location of its own',
    setUp: MOVED,
    write: 'INSERT OVERWRITE $T PARTITION (p = 1) $Q',
  },
  {
    name: 'a partition that lies below its usual folder',
    setUp: MOVED.map((statement) => statement.replace('$D/elsewhere', '$D/t/p=1/v2')),
    write: 'INSERT OVERWRITE $T PARTITION (p = 1) $Q',
  },
  {
    name: 'a partition with a time, odd characters and a null',
    setUp: [
      table('(n INT, h TIMESTAMP, s STRING, z STRING) USING orc PARTITIONED BY (h, s, z)'),
      "INSERT INTO $T VALUES (1, TIMESTAMP '2026-12-30 14:00:00', 'a/b %é*', NULL)",
    ],
    write: "INSERT OVERWRITE $T PARTITION (h = TIMESTAMP '2026-12-30 14:00:00', s = 'a/b %é*', z = NULL) $Q",
  },
  {
    name: 'every partition, in static mode',
    setUp: MOVED,
    opening: [STATIC],
    write: 'INSERT OVERWRITE $T SELECT n, if(n = 7, 1, 5) FROM ($Q)',
  },
  {
    name: 'a bucketed table of CSV with options',
    setUp: [table("(n INT) USING csv OPTIONS (header 'true') CLUSTERED BY (n) INTO 2 BUCKETS"), PLAIN[1]],
    write: 'INSERT OVERWRITE $T $Q',
    read: 'SELECT * FROM $T WHERE n IN (1, 7)',
  },
  {
    name: 'a partition of a Hive table of Parquet',
    setUp: [NONSTRICT, table('(n INT) PARTITIONED BY (p INT) STORED AS parquet'), FILL_PARTS],
    write: 'INSERT OVERWRITE $T PARTITION (p = 1) $Q',
  },
  {
    name: 'a Hive table of ORC',
    setUp: [table('(n INT) STORED AS orc'), PLAIN[1]],
    write: 'INSERT OVERWRITE $T $Q',
  },
  {
    name: 'a Hive table of text',
    setUp: [table('(n INT) STORED AS textfile'), PLAIN[1]],
    write: 'INSERT OVERWRITE $T $Q',
    safe: true,
  },
  {
    name: 'two partitions in one statement',
    setUp: PARTS,
    write:
      'FROM ($Q) INSERT OVERWRITE $T PARTITION (p = 1) SELECT n INSERT OVERWRITE $T PARTITION (p = 2) SELECT -n',
  },
  { name: 'a directory', setUp: PLAIN, write: "INSERT OVERWRITE DIRECTORY '$D/t' USING parquet $Q" },
  {
    name: 'a table behind JDBC',
    setUp: [
      "CREATE TABLE $T_seed USING jdbc OPTIONS (url 'jdbc:derby:memory:$T;create=true', dbtable 'T') AS SELECT 1 AS n",
    ],
    opening: [JDBC],
    write: 'INSERT OVERWRITE $T $Q',
  },
];

async function twin({ setUp, opening = [], write, read = 'SELECT * FROM $T' }: Kind, run) {
  const name = uniqueName('twin');
  const folder = join(product.dir, `${name} é`);
  const fill = (sql: string) => sql.replaceAll('$T', name).replaceAll('$D', folder);
  await inPlainSpark(lib, setUp.map(fill));
  const questions = [
    read,
    ...(setUp.some((sql) => sql.includes('PARTITIONED')) ? ['SHOW PARTITIONS $T'] : []),
    ...(setUp.some((sql) => sql.startsWith('ANALYZE')) ? ['DESCRIBE EXTENDED $T'] : []),
  ];
  return {
    folder,
    fill,
    write: (query: string) => run([...opening, write.replace('$Q', query)].map(fill)),
    state: async () => {
      const answers = (await inSession([...opening, ...questions].map(fill))).slice(opening.length);
      const answerTo = (start: string) => answers[questions.findIndex((sql) => sql.startsWith(start))] ?? [];
      return {
        rows: answers[0].map(String).sort(),
        partitions: answerTo('SHOW'),
        statistics: answerTo('DESCRIBE').filter(([key]) => key === 'Statistics'),
      };
    },
  };
}

async function leftovers(folder: string): Promise<string[]> {
  await mkdir(folder, { recursive: true });
  return (await readdir(folder, { recursive: true })).filter((path) => path.includes('.flintwheel'));
}

// Side by side, since each spends most of its time waiting for one short statement.
test.concurrent.each(KINDS)(
  '$name: a failure keeps the rows, and a success does what Spark does',
  async (kind) => {
    const ours = await twin(kind, inSession);
    const sparks = await twin(kind, (statements) => inPlainSpark(lib, statements));
    const before = await ours.state();
    expect(before.rows).not.toEqual([]);

    await expect(ours.write(FAILING)).rejects.toThrow('no good');
    expect(await ours.state()).toEqual(before);
    expect(await leftovers(ours.folder)).toEqual([]);
    await expect(sparks.write(FAILING)).rejects.toThrow();
    const { rows } = await sparks.state();
    expect(before.rows.every((row) => rows.includes(row))).toBe(kind.safe ?? false);

    for (const query of [NEW_ROWS, NO_ROWS]) {
      await Promise.all([ours.write(query), sparks.write(query)]);
      const [after, expected] = await Promise.all([ours.state(), sparks.state()]);
      expect(after).toEqual(expected);
      expect(after.rows.some((row) => row.startsWith('7'))).toBe(query === NEW_ROWS);
    }
    expect(await leftovers(ours.folder)).toEqual([]);
  },
);

const simple = (setUp: string[], write: string) => twin({ name: '', setUp, write }, inSession);

test('IF NOT EXISTS leaves a partition alone, and a table may still not read itself', async () => {
  const parts = await simple(PARTS, 'INSERT OVERWRITE $T PARTITION (p = 1) IF NOT EXISTS $Q');
  await parts.write(NEW_ROWS);
  expect((await parts.state()).rows).toEqual(['1,1', '2,2']);
  const plain = await simple(PLAIN, 'INSERT OVERWRITE $T $Q');
  await expect(plain.write('SELECT * FROM $T')).rejects.toThrow('UNSUPPORTED_OVERWRITE');
});

test('a swap that fails puts the old files back', async () => {
  const setUp = [...MOVED, "ALTER TABLE $T ADD PARTITION (p = 3) LOCATION '$D/way/three'"];
  const opening = [STATIC];
  const write = 'INSERT OVERWRITE $T SELECT n, 3 FROM ($Q)';
  const read = 'SELECT * FROM $T WHERE p < 3';
  const ours = await twin({ name: '', setUp, opening, write, read }, inSession);
  await rm(join(ours.folder, 'way'), { recursive: true });
  await writeFile(join(ours.folder, 'way'), 'a file, where a folder must go');
  await expect(ours.write(NEW_ROWS)).rejects.toThrow('could not take the place of the old');
  expect((await ours.state()).rows).toEqual(['1,1', '2,2']);
});

test.each([
  ['one partition', PARTS, 'INSERT OVERWRITE $T PARTITION (p = 1) $Q', ['2,2', '7,1', '8,1']],
  ['a whole table', PLAIN, 'INSERT OVERWRITE $T $Q', ['7', '8']],
])("an overwrite of %s leaves a running batch job's staged files be", async (_name, setUp, write, rows) => {
  const ours = await simple(setUp, write);
  const staged = join(ours.folder, 't', '.flintwheel-write-1');
  await mkdir(staged);
  await writeFile(join(staged, 'part-0'), 'rows');
  await ours.write(NEW_ROWS);
  expect((await ours.state()).rows).toEqual(rows);
  expect(await readFile(join(staged, 'part-0'), 'utf8')).toBe('rows');
});

const hasCommittedTask = async (folder: string) =>
  (await readdir(folder, { recursive: true })).some((path) => /task_.*part-/.test(path));

test('a driver that is killed while it writes leaves the old rows, and nothing that a later write commits', async () => {
  const ours = await simple(PARTS, 'INSERT OVERWRITE $T PARTITION (p = 1) $Q');
  const appended = await simple(PLAIN, 'INSERT INTO $T $Q');
  const appendedByOthers = await simple(PLAIN, 'INSERT INTO $T $Q');
  const losses = [];
  for (const table of [ours, appended]) {
    losses.push(table.write(`SELECT 9 UNION ALL SELECT length(slept) FROM (${sleeping()})`).catch(String));
    await eventually('a task to commit', () => hasCommittedTask(table.folder));
  }
  await lib.sleepersAre(2);
  const [context] = await lib.readyContexts();
  process.kill(await lib.python(context, 'sc._jvm.java.lang.ProcessHandle.current().pid()'), 'SIGKILL');
  // Livy may first fail the call that was under way, which a caller follows up as an outage.
  for (const lost of await Promise.all(losses)) expect(lost).toMatch(/lost|answered 500/);

  expect((await ours.state()).rows).toEqual(['1,1', '2,2']);
  await ours.write(NEW_ROWS);
  expect((await ours.state()).rows).toEqual(['2,2', '7,1', '8,1']);
  expect(await leftovers(ours.folder)).toEqual([]);

  const temporary = ({ folder }) => join(folder, 't', '_temporary');
  await cp(temporary(appended), temporary(appendedByOthers), { recursive: true });
  await appended.write(NEW_ROWS);
  await inPlainSpark(lib, [appendedByOthers.fill(`INSERT INTO $T ${NEW_ROWS}`)]);
  for (const table of [appended, appendedByOthers]) {
    expect((await table.state()).rows).toEqual(['1', '7', '8']);
    expect(await hasCommittedTask(table.folder)).toBe(false);
  }
});
