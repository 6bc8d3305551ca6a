// Schemathesis generates requests from each real service's /openapi.json, and checks every reply against it.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { ApiClient, applyPipeline, openSession, startBackfill } from '@flintwheel/api';
import { SERVICE_NAMES } from '@flintwheel/service';
import { playKit, startScriptedLivy, testSettings } from '@flintwheel/testing';
import { startProduct } from '../harness';
import { configWith, installSchemathesis } from './schemathesis';

const { SCHEMATHESIS_SEED = '1', SCHEMATHESIS_EXAMPLES = '25' } = process.env;
const TIMEOUT_MS = 1_800_000;

const fence = (...addresses) => ({
  NODE_OPTIONS: `--require ${JSON.stringify(join(__dirname, 'fence.cjs'))}`,
  FENCE_ALLOWS: addresses.join(),
});

const SALES = `
name: sales
params: { date: { type: date } }
schedule: { cron: '0 0 29 2 *' }
jobs: { a: { file: 'hdfs:///a.py' } }`;

let product;
let pythonPath;
beforeAll(async () => {
  pythonPath = await installSchemathesis();
  const livy = await startScriptedLivy();
  const { DATABASE_URL, KAFKA_BROKERS } = testSettings();
  product = await startProduct({
    services: Object.fromEntries(SERVICE_NAMES.map((name) => [name, 1])),
    livy,
    settings: {
      // A generated id would be some other test's transaction.
      HIVE_METASTORE_URI: 'off',
      ...fence(new URL(DATABASE_URL).host, KAFKA_BROKERS, new URL(livy.url).host),
    },
  });

  await product.api.call(applyPipeline, {}, { rawBody: SALES });
  const failed = await product.run('sales', { date: '2026-12-29' });
  await playKit(await livy.waitForLaunch()).run('failed');
  const running = await product.run('sales', { date: '2026-12-30' });
  const { attemptId } = playKit(await livy.waitForLaunch((batch) => batch !== livy.launches[0]));
  const range = { pipeline: 'sales', from: '2020-02-01', to: '2024-03-01' };
  const backfill = await product.api.call(startBackfill, { body: range });
  const keeper = new ApiClient(product.settings.FLINTWHEEL_KEEPER_URL, product.settings.FLINTWHEEL_TOKEN);
  const { handle } = await keeper.call(openSession, { body: { ttl: '1h' } });
  await product.write({
    'schemathesis.toml': configWith({
      'path.id': [failed.id, running.id, attemptId, backfill.id, '1'],
      'path.handle': [handle, attemptId],
      'path.name': ['sales'],
      'path.job': ['a'],
      'query.pipeline': ['sales'],
      'body.pipeline': ['sales'],
    }),
  });
}, TIMEOUT_MS);

test('the fence stops a connection that it was not told of', async () => {
  let requests = 0;
  const server = createServer((_request, response) => response.end(String(++requests)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${server.address().port}`;
  const script = `fetch('http://${address}').catch(() => {}); http.get('http://${address}', (r) => r.resume()).on('error', () => {})`;
  const call = (allowed) => promisify(execFile)(process.execPath, ['-e', script], { env: fence(allowed) });
  try {
    expect((await call('')).stderr.match(/fenced off/g)).toHaveLength(2);
    expect(requests).toBe(0);
    await call(address);
    expect(requests).toBe(2);
  } finally {
    server.close().closeAllConnections();
  }
});

test.each(SERVICE_NAMES)(
  '%s keeps to its description',
  async (name) => {
    const args = [
      ...['-m', 'schemathesis.cli', 'run', `${product.service(name).url}/openapi.json`],
      ...['--header', `Authorization: Bearer ${product.settings.FLINTWHEEL_TOKEN}`],
      // No schema can say which definitions, SQL or ranges make sense, so valid input may be refused.
      ...['--checks', 'all', '--exclude-checks', 'positive_data_acceptance'],
      ...['--seed', SCHEMATHESIS_SEED, '--max-examples', SCHEMATHESIS_EXAMPLES, '--no-shrink'],
      ...['--generation-database', 'none', '--suppress-health-check', 'all', '--warnings', 'off'],
      ...['--max-redirects', '0', '--continue-on-failure'],
    ];
    const options = {
      cwd: product.dir,
      env: { PATH: process.env.PATH, PYTHONPATH: pythonPath },
      maxBuffer: 2 ** 26,
    };
    const {
      code = 0,
      stdout,
      stderr,
    } = await promisify(execFile)('python3', args, options).catch((error) => error);
    process.stderr.write(code === 0 ? `${name}: ${/\d+ generated.*/.exec(stdout)}\n` : stdout + stderr);
    const complaints = product.services.flatMap(({ output }) =>
      output.filter((line) => /"(fenced off|request failed)"/.test(line)),
    );
    expect({ code, complaints: [...new Set(complaints)] }).toEqual({ code: 0, complaints: [] });
  },
  TIMEOUT_MS,
);
