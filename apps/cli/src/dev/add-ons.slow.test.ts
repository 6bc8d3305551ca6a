// `flintwheel dev --with` as a user runs it. The cases follow one stack through its life, in order.
import { mkdtempSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { SERVICE_NAMES } from '@flintwheel/service';
import { testSettings } from '@flintwheel/testing';
import { ensureBuilt, eventually, runCli } from '@flintwheel/testing/product';
import { fourFreePorts } from './test-support/ports';

const TIMEOUT_MS = 600_000;
const TABLES = ['iceberg.x.on_disk', 'iceberg.x.on_s3', 'in_delta', 'in_parquet'];

const cwd = mkdtempSync(join(tmpdir(), 'flintwheel-add-ons-'));
const dataDir = join(cwd, 'Zoë & data');
let dev: ReturnType<typeof runCli>;
let settings: Record<string, string>;
let weedPid: number;

async function startDev(...args: string[]) {
  // The user's own variables stay, since a first start may need them to reach the registries.
  const own = Object.entries(process.env).filter(
    ([name]) => !/^FLINTWHEEL_/.test(name) && !(name in testSettings()),
  );
  const port = String(await fourFreePorts());
  dev = runCli(['dev', '--json', '--data-dir', dataDir, '--port', port, ...args], {
    cwd,
    env: Object.fromEntries(own),
  });
  const ready = () => dev.process.exitCode !== null || JSON.parse(dev.output.stdout);
  const document = await eventually('dev', ready, TIMEOUT_MS);
  if (document === true || document.error) throw new Error(dev.output.stderr);
  settings = parseEnv(readFileSync(document.envFile, 'utf8')) as Record<string, string>;
  weedPid = document.processes.find(({ name }) => name === 's3').pid;
}

async function stopDev() {
  dev.process.kill('SIGTERM');
  await dev;
}

async function cli(...args: string[]) {
  const { code, stdout, stderr } = await runCli([...args, '--data-dir', dataDir], { cwd });
  if (code !== 0) throw new Error(stdout + stderr);
  return stdout;
}

async function expectRowsInEachTable(rows: string[]) {
  const selects = TABLES.map(
    (table) => `SELECT concat_ws('/', '${table}', id, writer) AS line FROM ${table}`,
  );
  const output = await cli('sql', '-e', selects.join(' UNION ALL '));
  const expected = TABLES.flatMap((table) => rows.map((row) => `${table}/${row}`));
  expect(output.match(/[\w.]+\/\d+\/\w+/g)?.sort()).toEqual(expected.sort());
}

/** A process's listening TCP sockets, with each address as Linux writes it. */
function listenersOf(pid: number) {
  const files = readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`);
    } catch {
      // It was closed after the listing.
      return [];
    }
  });
  return ['tcp', 'tcp6']
    .flatMap((table) => readFileSync(`/proc/net/${table}`, 'utf8').trim().split('\n'))
    .map((line) => line.trim().split(/\s+/))
    .filter((fields) => fields[3] === '0A' && files.includes(`socket:[${fields[9]}]`))
    .map((fields) => fields[1].split(':')[0]);
}

beforeAll(async () => {
  await ensureBuilt(['cli', ...SERVICE_NAMES]);
  await startDev('--with', 'iceberg,delta,s3');
}, TIMEOUT_MS);

afterAll(async () => {
  if (dev) await stopDev();
  rmSync(cwd, { recursive: true, force: true, maxRetries: 3 });
}, TIMEOUT_MS);

test('an unknown add-on is a usage error', async () => {
  const { code, stderr } = await runCli(['dev', '--with', 'hudi'], { cwd });
  expect([code, stderr]).toEqual([2, expect.stringContaining('Choose from iceberg, delta, s3')]);
});

test('weed listens on loopback only', () => {
  expect([...new Set(listenersOf(weedPid))]).toEqual(['0100007F']);
});

test('the env file has the keys of S3, which refuses a request without them', async () => {
  expect(settings).toMatchObject({
    AWS_ENDPOINT_URL: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+$/),
    AWS_ACCESS_KEY_ID: expect.stringMatching(/^\w{48}$/),
    AWS_SECRET_ACCESS_KEY: expect.stringMatching(/^\w{48}$/),
    AWS_EC2_METADATA_DISABLED: 'true',
  });
  expect(dev.output.stdout + dev.output.stderr).not.toContain(settings.AWS_SECRET_ACCESS_KEY);
  expect((await fetch(`${settings.AWS_ENDPOINT_URL}/lake`)).status).toBe(403);
});

test(
  'SQL creates, writes and reads a table of each format',
  async () => {
    const columns = '(id INT, writer STRING)';
    const statements = [
      'CREATE NAMESPACE iceberg.x',
      `CREATE TABLE iceberg.x.on_disk ${columns}`,
      `CREATE TABLE iceberg.x.on_s3 ${columns} LOCATION 's3a://lake/iceberg'`,
      `CREATE TABLE in_delta ${columns} USING delta LOCATION 's3a://lake/delta'`,
      `CREATE TABLE in_parquet ${columns} USING parquet PARTITIONED BY (writer) LOCATION 's3a://lake/parquet'`,
      ...TABLES.map((table) => `INSERT INTO ${table} VALUES (1, 'sql')`),
    ];
    await cli('sql', '-e', statements.join(';\n'));
    await expectRowsInEachTable(['1/sql']);
  },
  TIMEOUT_MS,
);

test(
  'a batch job reads and writes them, also with a class path of its own',
  async () => {
    writeFileSync(
      join(cwd, 'append.py'),
      `from pyspark.sql import SparkSession
spark = SparkSession.builder.getOrCreate()
for table in ${JSON.stringify(TABLES)}:
    assert [tuple(row) for row in spark.table(table).collect()] == [(1, "sql")], table
    spark.sql("SELECT 2 AS id, 'batch' AS writer").write.insertInto(table)`,
    );
    // With -Xshare:on, a JVM that cannot use the class-data archive does not start.
    writeFileSync(
      join(cwd, 'append.yaml'),
      `name: append
jobs:
  append:
    file: ./append.py
    conf:
      spark.driver.extraClassPath: ${join(settings.SPARK_HOME, 'jars', '*')}
      spark.driver.extraJavaOptions: -Xshare:on`,
    );
    expect(await cli('run', 'append.yaml', '--wait')).toContain('succeeded');
  },
  TIMEOUT_MS,
);

test(
  'the rows and the keys survive a restart',
  async () => {
    const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY } = settings;
    await stopDev();
    await startDev('--with', 's3,delta', '--with', 'iceberg');
    expect(settings).toMatchObject({ AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY });
    await cli('sql', '-e', TABLES.map((table) => `INSERT INTO ${table} VALUES (3, 'later')`).join(';\n'));
    await expectRowsInEachTable(['1/sql', '2/batch', '3/later']);
  },
  TIMEOUT_MS,
);
