// Every kind of overwrite, and a table to try each on.
import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { uniqueName } from '../../harness/warm-sql';
import { inSession, lib, product } from '../jobs/rig';
import { inPlainSpark } from './plain-spark';

/** The first of its two tasks commits. */
export const FAILING =
  "SELECT CAST(if(id = 0, 7, raise_error('no good')) AS INT) AS n FROM range(0, 2, 1, 2)";
export const NEW_ROWS = 'SELECT CAST(id + 7 AS INT) AS n FROM range(0, 2, 1, 2)';
export const NO_ROWS = `${NEW_ROWS} WHERE id < 0`;

const table = (rest: string) => `CREATE TABLE $T ${rest} LOCATION '$D/t'`;
export const PLAIN = [table('(n INT) USING parquet'), 'INSERT INTO $T VALUES (1)'];
const FILL_PARTS = 'INSERT INTO $T VALUES (1, 1), (2, 2)';
export const PARTS = [table('(n INT, p INT) USING parquet PARTITIONED BY (p)'), FILL_PARTS];
const NONSTRICT = 'SET hive.exec.dynamic.partition.mode = nonstrict';
export const STATIC = 'SET spark.sql.sources.partitionOverwriteMode = static';
export const MOVED = [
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

export const KINDS: Kind[] = [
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

export async function twin({ setUp, opening = [], write, read = 'SELECT * FROM $T' }: Kind, run) {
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

export async function leftovers(folder: string): Promise<string[]> {
  await mkdir(folder, { recursive: true });
  return (await readdir(folder, { recursive: true })).filter((path) => path.includes('.flintwheel'));
}

/** After a success, the copies of old rows stay for a grace, which e2e/lake tests. */
export const staging = async (folder: string) =>
  (await leftovers(folder)).filter((path) => !/\.flintwheel-(copy-|retired)/.test(path));
