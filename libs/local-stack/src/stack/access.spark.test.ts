// Whom the servers of `flintwheel dev` let in.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { httpGet, replyTo, runAs, testAsRoot } from '../test-support/stranger';
import { type DevStack, startDevStack } from './dev-stack';

const KAFKA_API_VERSIONS = Buffer.from('0000000a' + '0012' + '0000' + '00000001' + 'ffff', 'hex');
const THRIFT_CALL = Buffer.concat([
  Buffer.from('80010001' + '00000011', 'hex'),
  Buffer.from('get_all_databases'),
  Buffer.from('00000001' + '00', 'hex'),
]);

let stack: DevStack;
let dataDir: string;
const portOf = (address: string) => /:(\d+)$/.exec(address)?.[1] ?? '';

beforeAll(async () => {
  dataDir = mkdtempSync(join(tmpdir(), 'flintwheel-test-'));
  await runAs('owner', 'chmod', '755', dataDir);
  const environment = { FLINTWHEEL_PUBLIC_URL: 'off' };
  stack = await startDevStack({ dataDir, port: 4100, infraOnly: true, environment });
}, 600_000);

afterAll(async () => {
  await stack.stop();
  rmSync(dataDir, { recursive: true, force: true, maxRetries: 3 });
});

test('Livy wants the login in LIVY_URL, which stands in no log and no command line', async () => {
  const { origin, username, password } = new URL(stack.settings.LIVY_URL);
  const statusOf = async (method: string, path: string, login?: string) => {
    const headers = { 'X-Requested-By': 'test', ...(login && { Authorization: `Basic ${btoa(login)}` }) };
    return (await fetch(origin + path, { method, headers })).status;
  };
  expect(await statusOf('POST', '/batches')).toBe(401);
  for (const path of ['/batches', '/sessions', '/ui', '/metrics', '/version']) {
    expect([path, await statusOf('GET', path)]).toEqual([path, 401]);
    expect([path, await statusOf('GET', path, `${username}:wrong`)]).toEqual([path, 401]);
  }
  expect(await statusOf('GET', '/batches', `${username}:${password}`)).toBe(200);
  for (const { pid, logFile } of stack.daemons) {
    expect(readFileSync(logFile, 'utf8')).not.toContain(password);
    expect(await runAs('owner', 'ps', '-ww', '-o', 'args=', '-p', String(pid))).not.toContain(password);
  }
});

testAsRoot('Kafka, its controller and the metastore answer their user, and hang up on another', async () => {
  const properties = readFileSync(join(dataDir, 'kafka', 'server.properties'), 'utf8');
  for (const [port, request] of [
    [portOf(stack.settings.KAFKA_BROKERS), KAFKA_API_VERSIONS],
    [/CONTROLLER:\/\/[\d.]+:(\d+)/.exec(properties)?.[1] ?? '', KAFKA_API_VERSIONS],
    [portOf(stack.settings.HIVE_METASTORE_URI), THRIFT_CALL],
  ] as const) {
    expect(await replyTo('stranger', port, request)).toBe('');
    expect(await replyTo('owner', port, request)).not.toBe('');
  }
  expect(await replyTo('stranger', portOf(stack.settings.LIVY_URL), httpGet('/batches'))).toContain(' 401 ');
});

testAsRoot('a data folder that was open is closed to other users', async () => {
  await expect(runAs('stranger', 'cat', join(dataDir, 'kafka', 'server.properties'))).rejects.toThrow(
    'Permission denied',
  );
});
