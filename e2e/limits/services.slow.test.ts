// The limits that only a running service enforces, on real processes, with an eye on their memory.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { applyPipeline, listDeadLetters, listRuns, openSession, setPool } from '@flintwheel/api';
import { ApiClient, submitStatement } from '@flintwheel/api';
import { CODECS } from '../../libs/messaging/src/test-support/batches';
import { asking, startRig } from '../fuzz/rig';
import { many } from './limit';

const MIB = 2 ** 20;
const MEMORY_CAP_MB = 700;

let rig;
const peakMb = () => Math.max(...rig.product.services.map((service) => service.peakMemoryMb()));

function memoryOfChildrenMb(pid: number): number {
  const { stdout } = spawnSync('ps', ['-A', '-o', 'ppid=,rss='], { encoding: 'utf8' });
  const processes = stdout.split('\n').map((line) => line.trim().split(/\s+/).map(Number));
  return processes.reduce((sum, [parent, kib]) => sum + (parent === pid ? (kib * 1024) / 1e6 : 0), 0);
}

beforeAll(async () => {
  rig = await startRig();
});
afterEach(() => {
  process.stdout.write(
    `${expect.getState().currentTestName}: the highest peak so far is ${Math.round(peakMb())} MB\n`,
  );
  expect(rig.errors()).toEqual([]);
  expect(peakMb()).toBeLessThan(MEMORY_CAP_MB);
});

const message = (topic: string, name: string, bytes = 0) => ({
  value: JSON.stringify(asking(topic, name)).padEnd(bytes),
});
const runsNamed = (name: string) => rig.db.run.count({ where: { params: { path: ['name'], equals: name } } });
const reasons = (topic: string) => rig.lettersOf(rig.readers[topic][0], topic);

test('a message of 4 MiB is taken, and a larger one becomes a dead letter', async () => {
  const messages = [message('landed', 'fits', 4 * MIB), message('landed', 'too large', 4 * MIB + 1)];
  const first = await rig.send('landed', messages, CODECS.gzip);
  await rig.drained();
  expect([await runsNamed('fits'), await runsNamed('too large')]).toEqual([1, 0]);
  expect((await reasons('landed')).get(first + 1)).toContain('larger than 4 MiB');
  const { items } = await rig.product.api.call(listDeadLetters, { query: { limit: 1 } });
  expect(items[0].preview).toContain('too large');
});

test('a backlog that unpacks to 600 MiB is read a little at a time', async () => {
  const scheduler = rig.product.service('job-scheduler');
  await scheduler.stop();
  for (const batch of many(20, (n) => `train ${n}`))
    await rig.send(
      'triggers',
      many(8, () => message('triggers', batch, 3.9 * MIB)),
      CODECS.gzip,
    );
  await scheduler.start();
  await rig.drained();
  expect(await runsNamed('train 19')).toBe(1);
});

test('each number that the API bounds is taken at its limit, and refused past it', async () => {
  const { api, settings } = rig.product;
  const keeper = new ApiClient(rig.product.service('heartbeat-keeper').url, settings.FLINTWHEEL_TOKEN);
  const { handle } = await keeper.call(openSession, { body: {} });
  const calls: [number, (size: number) => Promise<unknown>, RegExp][] = [
    [1000, (limit) => api.call(listRuns, { query: { limit } }), /limit: .*1000/],
    [100_000, (size) => api.call(setPool, { params: { name: 'p' }, body: { size } }), /size: .*100000/],
    [
      200,
      (size) => api.call(setPool, { params: { name: 'p'.repeat(size) }, body: { size: 1 } }),
      /200 characters/,
    ],
    [86_400, (size) => keeper.call(openSession, { body: { ttl: `${size}s` } }), /at most 1d/],
    [
      100_000,
      (maxRows) => keeper.call(submitStatement, { params: { handle }, body: { sql: 'SELECT 1', maxRows } }),
      /maxRows: .*100000/,
    ],
  ];
  for (const [most, call, refusal] of calls) {
    await call(most);
    await expect(call(most + 1)).rejects.toThrow(refusal);
  }
});

test('a body of 16 MiB is read, and a larger one is not', async () => {
  const post = (bytes: number) =>
    rig.product.api.call(applyPipeline, {}, { rawBody: Buffer.alloc(bytes, ' ') });
  await expect(post(16 * MIB)).rejects.toThrow('longer than 8,000,000 characters');
  await expect(post(16 * MIB + 1)).rejects.toThrow('over the limit');
});

test('a body of 200,000 wrong values is judged, and one of 8 million is refused unparsed', async () => {
  const { FLINTWHEEL_URL, FLINTWHEEL_TOKEN } = rig.product.settings;
  const statusFor = async (values: number) => {
    const headers = { Authorization: `Bearer ${FLINTWHEEL_TOKEN}` };
    const body = `{"items":[${'0,'.repeat(values - 2)}0]}`;
    return (await fetch(`${FLINTWHEEL_URL}/v1/pipeline-checks`, { method: 'POST', headers, body })).status;
  };
  expect([await statusFor(200_000), await statusFor(200_001), await statusFor(8_000_000)]).toEqual([
    400, 413, 413,
  ]);
});

test('the scheduler goes on answering while it reads a definition of 3,000 jobs', async () => {
  const job = (n: number) => ({
    file: `hdfs:///j${n}.py`,
    args: ['--day', '{{ date }}', `out/${n}/{{ date | date: '%Y%m%d' }}`],
    conf: { 'spark.x': `${n}-{{ date }}` },
    needs: n > 0 ? [`j${n - 1}`] : [],
  });
  const jobs = Object.fromEntries(many(3000, (n) => [`j${n}`, job(n)]));
  let applied;
  const startMs = performance.now();
  const applying = rig.apply({ name: 'large', params: { date: { type: 'date' } }, jobs });
  void applying.catch(String).then((result) => (applied = result));
  const waitsMs: number[] = [];
  while (!applied) {
    const askedMs = performance.now();
    await fetch(`${rig.product.settings.FLINTWHEEL_URL}/healthz`).then((reply) => reply.text());
    waitsMs.push(performance.now() - askedMs);
  }
  const [longestMs, wholeMs] = [Math.max(...waitsMs), performance.now() - startMs];
  process.stdout.write(
    `The apply took ${Math.round(wholeMs)} ms; the longest answer ${Math.round(longestMs)} ms\n`,
  );
  expect(applied).toMatchObject({ name: 'large', version: 1 });
  // A share, and no speed: on the scheduler's own thread, one answer would wait for nearly all of it.
  expect(longestMs).toBeLessThan(wholeMs / 2);
  await expect(rig.apply({ name: 'large', jobs })).rejects.toThrow(/body:1:\d+: "date" is neither/);
});

const HEAD = 'name: heavy\njobs: { a: { file: a.py } }\n';
const sharing = (count: number, job: string) =>
  `name: heavy\nx-a: &a ${job}\njobs:\n${many(count, (n) => `  j${n}: *a\n`).join('')}`;

test.each([
  ['2 million tokens', `${HEAD}x-a: [${'a,'.repeat(666_000)}]`, /heavy/],
  ['2 million values', sharing(1990, `{ file: a, args: [${'a,'.repeat(997)}] }`), /heavy/],
  ['32 million characters', sharing(318, `{ file: ${'€'.repeat(99_700)} }`), /heavy/],
  ['950,000 lists in lists', `${HEAD}x-a: [${'[[[[[[[[[[]]]]]]]]]],'.repeat(95_000)}]`, /more than 1024 MiB/],
])(
  'a definition of %s fits the container of deploy/, with its reader',
  async (what, source, outcome) => {
    const scheduler = rig.product.service('job-scheduler');
    let readerMb = 0;
    const sampling = setInterval(
      () => (readerMb = Math.max(readerMb, memoryOfChildrenMb(scheduler.pid))),
      250,
    );
    const reply = await rig.product.api
      .call(applyPipeline, {}, { rawBody: Buffer.from(source), timeoutMs: 600_000 })
      .then(({ name }) => name, String)
      .finally(() => clearInterval(sampling));
    process.stdout.write(`${what}: the reader took ${Math.round(readerMb)} MB\n`);
    expect(reply).toMatch(outcome);
    expect(readerMb).toBeGreaterThan(0);
    expect(readerMb + scheduler.peakMemoryMb()).toBeLessThan((2048 * MIB) / 1e6);
    expect(scheduler.deaths).toEqual([]);
    // Storing the largest takes more than the cap that holds for everything else.
    await scheduler.restart();
    await scheduler.ready();
  },
  660_000,
);

test('an upload of more than 1 GiB is refused before it is sent', async () => {
  const { FLINTWHEEL_URL, FLINTWHEEL_TOKEN } = rig.product.settings;
  const headers = { Authorization: `Bearer ${FLINTWHEEL_TOKEN}`, 'Content-Length': 1024 * MIB + 1 };
  const upload = request(`${FLINTWHEEL_URL}/v1/files/${'0'.repeat(64)}`, { method: 'PUT', headers });
  upload.flushHeaders();
  const [reply] = await once(upload, 'response');
  expect([reply.statusCode, await text(reply)]).toEqual([
    413,
    expect.stringContaining(`${1024 * MIB} bytes`),
  ]);
  upload.destroy();
});
