// `flintwheel dev` as a user runs it. The cases follow one stack through its life, in order.
import { existsSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { createTestDatabase, descendantsOf, survivorsOf, testSettings } from '@flintwheel/testing';
import { ensureBuilt, eventually, runCli } from '@flintwheel/testing/product';
import { SERVICE_NAMES } from '@flintwheel/service';
import { Client } from 'pg';
import { fourFreePorts } from './test-support/ports';

const cwd = mkdtempSync(join(tmpdir(), 'flintwheel-dev-'));
const dataDir = join(cwd, 'Zoë data');
const started: ReturnType<typeof runCli>[] = [];
let port: number;
let dev: Awaited<ReturnType<typeof startDev>>;

const cli = (...args: string[]) => runCli([...args, '--data-dir', dataDir], { cwd });

async function startDev(dir: string, args: string[], env = {}) {
  // The user's own variables stay, since a first start may need them to reach the registries.
  const own = Object.entries(process.env).filter(
    ([name]) => !/^FLINTWHEEL_/.test(name) && !(name in testSettings()),
  );
  const command = runCli(['dev', '--json', '--data-dir', dir, ...args], {
    cwd,
    env: { ...Object.fromEntries(own), ...env },
  });
  started.push(command);
  const ready = eventually(
    'dev',
    () => command.process.exitCode !== null || JSON.parse(command.output.stdout),
    600_000,
  );
  const document = await ready;
  if (document === true || document.error) throw new Error(command.output.stderr);
  return {
    command,
    document,
    settings: parseEnv(readFileSync(document.envFile, 'utf8')) as Record<string, string>,
  };
}

async function runToSuccess(file: string) {
  const { code, stdout, stderr } = await cli('run', file, '--wait');
  if (code === 0) return;
  throw new Error(stdout + stderr + readFileSync(join(dataDir, 'logs', 'job-scheduler.log'), 'utf8'));
}

beforeAll(async () => {
  await ensureBuilt(['cli', ...SERVICE_NAMES]);
  port = await fourFreePorts();
  dev = await startDev(dataDir, ['--port', String(port)], { FLINTWHEEL_SECRET_KEY: 'hunter2' });
}, 600_000);

afterAll(async () => {
  for (const command of started) command.process.kill('SIGTERM');
  await Promise.all(started);
  rmSync(cwd, { recursive: true, force: true, maxRetries: 3 });
});

test('the env file is private and whole, and no credential is shown', async () => {
  const { settings, command } = dev;
  expect(statSync(join(dataDir, 'env')).mode & 0o777).toBe(0o600);
  expect(settings).toMatchObject({
    FLINTWHEEL_URL: `http://127.0.0.1:${port}`,
    FLINTWHEEL_PUBLIC_URL: `http://127.0.0.1:${port}`,
    FLINTWHEEL_KEEPER_URL: `http://127.0.0.1:${port + 3}`,
    FLINTWHEEL_TOKEN: expect.stringMatching(/^\w{48}$/),
    HIVE_METASTORE_URI: expect.stringMatching(/^thrift:/),
  });
  expect(settings).not.toHaveProperty('FLINTWHEEL_SECRET_KEY');
  expect(existsSync(join(settings.SPARK_HOME, 'bin', 'spark-submit'))).toBe(true);
  for (const credential of [
    settings.FLINTWHEEL_TOKEN,
    ...[settings.DATABASE_URL, settings.LIVY_URL].map((url) => new URL(url).password),
  ])
    expect(command.output.stdout + command.output.stderr).not.toContain(credential);
  for (const offset of [0, 1, 2, 3])
    expect((await fetch(`http://127.0.0.1:${port + offset}/readyz`)).status).toBe(200);
});

test('Postgres wants its password, and Livy its CSRF header', async () => {
  const connectionString = Object.assign(new URL(dev.settings.DATABASE_URL), { password: 'wrong' }).href;
  await expect(new Client({ connectionString }).connect()).rejects.toThrow('password authentication failed');
  const { origin, username, password } = new URL(dev.settings.LIVY_URL);
  const headers = { Authorization: `Basic ${btoa(`${username}:${password}`)}` };
  const response = await fetch(`${origin}/batches`, { method: 'POST', body: '{}', headers });
  expect([response.status, await response.text()]).toEqual([400, expect.stringContaining('CSRF')]);
});

test('the scheduler and the keeper want the token', async () => {
  for (const url of [
    `${dev.settings.FLINTWHEEL_URL}/v1/pipelines`,
    `${dev.settings.FLINTWHEEL_KEEPER_URL}/v1/sessions`,
  ])
    expect((await fetch(url)).status).toBe(401);
});

test('a SQL job reads the table that a batch job wrote', async () => {
  writeFileSync(
    join(cwd, 'write.py'),
    `import os
from pyspark.sql import SparkSession
assert not [name for name in os.environ if name.startswith("FLINTWHEEL_SECRET")]
SparkSession.builder.getOrCreate().range(3).write.saveAsTable("numbers")`,
  );
  writeFileSync(
    join(cwd, 'both.yaml'),
    `name: both
jobs:
  write: { file: ./write.py }
  read: { needs: [write], sql: "SELECT assert_true(count(*) = 3) FROM numbers" }`,
  );
  await runToSuccess('both.yaml');
});

test('a second stack is refused on the same folder or ports', async () => {
  const sameFolder = await cli('dev', '--infra-only');
  expect([sameFolder.code, sameFolder.stderr]).toEqual([
    2,
    expect.stringContaining('Another `flintwheel dev`'),
  ]);
  const samePort = await runCli(['dev', '--port', String(port + 3)], { cwd });
  expect([samePort.code, samePort.stderr]).toEqual([
    2,
    expect.stringContaining(`port ${port + 3}: it is in use`),
  ]);
  expect((await cli('pipelines')).code).toBe(0);
});

test('a stack beside it uses the servers that are named, and starts none that is off', async () => {
  const database = await createTestDatabase();
  const given = {
    DATABASE_URL: database.url,
    KAFKA_BROKERS: testSettings().KAFKA_BROKERS,
    LIVY_URL: testSettings().LIVY_URL,
  };
  const beside = await startDev(join(cwd, 'beside'), ['--infra-only'], {
    ...given,
    HIVE_METASTORE_URI: 'off',
  });
  expect(beside.document.processes).toEqual([]);
  expect(beside.settings).toMatchObject(given);
  expect(beside.settings).not.toHaveProperty('HIVE_METASTORE_URI');
  expect(beside.settings.FLINTWHEEL_TOKEN).not.toBe(dev.settings.FLINTWHEEL_TOKEN);
  beside.command.process.kill('SIGTERM');
  expect((await beside.command).code).toBe(0);
  await database.drop();
});

test('SIGKILL leaves no process behind, not even a warm context', async () => {
  const processes = descendantsOf(dev.command.process.pid);
  // Kafka, the metastore, Livy and the context of the SQL job.
  expect(processes.filter(({ command }) => command.endsWith('java')).length).toBeGreaterThanOrEqual(4);
  dev.command.process.kill('SIGKILL');
  await eventually(
    () => `the end of ${JSON.stringify(survivorsOf(processes))}`,
    () => survivorsOf(processes).length === 0,
  );
});

test('runs, tables and the token survive a restart', async () => {
  const token = dev.settings.FLINTWHEEL_TOKEN;
  dev = await startDev(dataDir, ['--port', String(port)]);
  expect(dev.settings.FLINTWHEEL_TOKEN).toBe(token);
  expect((await cli('runs', '--json')).json()).toMatchObject({
    items: [{ pipeline: 'both', state: 'succeeded' }],
  });
  writeFileSync(
    join(cwd, 'again.yaml'),
    'name: again\njobs:\n  read: { sql: "SELECT assert_true(count(*) = 3) FROM numbers" }',
  );
  await runToSuccess('again.yaml');
});

test('Ctrl-C ends every process before the command returns', async () => {
  const processes = descendantsOf(dev.command.process.pid);
  dev.command.process.kill('SIGINT');
  const { code, json } = await dev.command;
  expect(survivorsOf(processes)).toEqual([]);
  expect([code, json()]).toEqual([0, dev.document]);
  expect(existsSync(join(dataDir, 'env'))).toBe(false);
});
