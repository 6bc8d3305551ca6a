import { cancelRun, getRun, resolveJob } from '@flintwheel/api';
import { eventually, startProduct } from '../harness';
import { startWebServer } from './web-server';

const SECRET = 'sesame-street';
let product, web;

beforeAll(async () => {
  web = await startWebServer();
  // With no cluster at all, and the default time between polls.
  product = await startProduct({
    services: { 'job-scheduler': 2 },
    settings: { LIVY_URL: 'off', FLINTWHEEL_SECRET_KEY: SECRET, FLINTWHEEL_POLL_INTERVAL: 'off' },
  });
});
afterAll(() => web.close());

const callsTo = (path) => web.calls.filter(({ url }) => url.split('?')[0] === `/${path}`);
const callTo = (path, index = 0) => eventually(`call ${index + 1} to ${path}`, () => callsTo(path)[index]);
const runOf = (id, api = product.api) => api.call(getRun, { params: { id } });

/** A pipeline whose one job calls the path of its name. */
async function start(name, method, fields = {}) {
  await product.apply(
    JSON.stringify({ name, jobs: { call: { http: { method, url: `${web.url}/${name}` }, ...fields } } }),
  );
  return (await product.run(name)).id;
}

it('calls with values and secrets, retries a failure, and hands its reply to the next job', async () => {
  await product.apply(`
name: chain
params: { who: { type: string } }
jobs:
  begin:
    retries: 1
    retryDelay: 100ms
    http:
      method: POST
      url: "${web.url}/begin?who={{ who }}"
      headers: { Authorization: "Bearer {{ secrets.KEY }}" }
      body: { who: "{{ who }}" }
  tell:
    needs: begin
    http: { method: PUT, url: "${web.url}/tell", body: { id: "{{ jobs.begin.output.export.id }}" } }`);
  const { id } = await product.run('chain', { who: 'a&"b' });
  (await callTo('begin')).answer(`no such key as ${SECRET}`, 503);
  (await callTo('begin', 1)).answer(`{"export": {"id": 9007199254740993}, "key": "${SECRET}"}`);
  (await callTo('tell')).answer();

  const run = await product.waitForRun(id, 'succeeded');
  const [{ attempts, output }] = run.jobs;
  expect(callsTo('begin')).toMatchObject(
    attempts.map((attempt) => ({
      url: '/begin?who=a%26%22b',
      body: '{"who":"a&\\"b"}',
      headers: { authorization: `Bearer ${SECRET}`, 'idempotency-key': attempt.id },
    })),
  );
  expect(attempts[0]).toMatchObject({
    reason: expect.stringMatching(/^failed: the POST to \S+ was answered with 503 Service Unavailable$/),
    error: expect.stringContaining('no such key as ***'),
  });
  expect(output).toEqual({ export: '{"id":9007199254740993}', key: '***' });
  expect(callsTo('tell')).toMatchObject([{ body: '{"id":9007199254740993}' }]);
  expect(JSON.stringify([run, product.services.map((service) => service.logs())])).not.toContain(SECRET);
});

it('retries a GET that timed out, and holds such a POST for a person', async () => {
  const limits = { timeout: '3s', retries: 1, retryDelay: '0s' };
  const [read, write] = [await start('slow-get', 'GET', limits), await start('slow-post', 'POST', limits)];
  (await callTo('slow-get', 1)).answer();
  expect((await product.waitForRun(read, 'succeeded')).jobs[0].attempts[0].reason).toBe('timed out after 3s');

  const { jobs } = await product.waitForRun(write, 'blocked');
  expect(jobs[0].reason).toMatch(
    /^is unknown: the POST to \S+ had no reply when it was stopped, so it may have taken effect$/,
  );
  await product.api.call(resolveJob, { params: { id: write, job: 'call' }, body: { outcome: 'succeeded' } });
  await product.waitForRun(write, 'succeeded');
  expect(callsTo('slow-post')).toHaveLength(1);
});

it('hangs up when its run is cancelled', async () => {
  const id = await start('cancelled', 'POST');
  const call = await callTo('cancelled');
  await product.api.call(cancelRun, { params: { id } });
  await product.waitForRun(id, 'cancelled');
  await eventually('the connection to close', () => call.isClosed);
  const logs = product.services.flatMap((service) => service.logs()).filter(({ run }) => run === id);
  expect(logs.map(({ message }) => message)).toContain('job cancelled');
  expect(logs.map(({ message }) => message)).not.toContain('job unknown');
});

it('does not retry a POST whose reply is too large', async () => {
  const id = await start('large', 'POST', { retries: 3, retryDelay: '0s' });
  (await callTo('large')).answer('x'.repeat(1_000_001));
  expect((await product.waitForRun(id, 'failed')).jobs[0].reason).toContain('more than 1,000,000 bytes');
  expect(callsTo('large')).toHaveLength(1);
});

it('waits for its reply when its scheduler is told to stop', async () => {
  const scheduler = product.service('job-scheduler');
  await product.service('job-scheduler', 1).stop();
  const id = await start('drained', 'POST');
  const call = await callTo('drained');
  const stopped = scheduler.stop();
  await eventually('the API to close', () =>
    runOf(id).then(
      () => false,
      () => true,
    ),
  );
  call.answer('{"done": true}');
  await stopped;
  await scheduler.start();
  await scheduler.ready();
  expect((await runOf(id)).jobs).toMatchObject([{ state: 'succeeded', output: { done: 'true' } }]);
});

it('after a crash, repeats a PUT under its key, and never a POST', async () => {
  const scheduler = product.service('job-scheduler');
  await product.service('job-scheduler', 1).stop();
  const [put, post] = [
    await start('put', 'PUT'),
    await start('post', 'POST', { retries: 3, retryDelay: '0s' }),
  ];
  const [first] = await Promise.all([callTo('put'), callTo('post')]);
  await scheduler.kill();
  await Promise.all(
    [scheduler, product.service('job-scheduler', 1)].map((one) => one.start().then(() => one.ready())),
  );

  const second = await callTo('put', 1);
  expect(second.headers['idempotency-key']).toBe(first.headers['idempotency-key']);
  second.answer();
  expect((await product.waitForRun(put, 'succeeded')).jobs[0].attempts).toHaveLength(1);
  expect((await product.waitForRun(post, 'blocked')).jobs[0].reason).toBe(
    'is unknown: its scheduler was lost during the POST, so that may have taken effect',
  );
  await product.api.call(cancelRun, { params: { id: post } });
  await product.waitForRun(post, 'cancelled');
  expect(callsTo('post')).toHaveLength(1);
});
