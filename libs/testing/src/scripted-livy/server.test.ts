import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { LivyClient } from '@flintwheel/livy';
import { playKit, startScriptedLivy, type ScriptedLivy } from '.';

let livy: ScriptedLivy;
let client: LivyClient;
const onKill = jest.fn();
const submit = (name: string, conf = {}) => client.submitBatch({ name, file: '/job.py', conf });

beforeEach(async () => {
  onKill.mockClear();
  livy = await startScriptedLivy({ capacity: 2, onKill });
  client = new LivyClient({ name: 'scripted', url: livy.url });
});
afterEach(() => livy.close());

test('capacity counts live jobs, not ghosts, and comes before the name check', async () => {
  await client.submitBatch({ name: 'ghost', file: 'relative.py' });
  await submit('a');
  await submit('b');
  expect(await submit('a')).toMatchObject({ kind: 'refused' });
  livy.batch('a')!.finish('success');
  expect(await submit('c')).toMatchObject({ kind: 'accepted' });
  expect(livy.launches.map(({ name }) => name)).toEqual(['a', 'b', 'c']);
});

test('a forgotten name launches again', async () => {
  await submit('a');
  livy.batch('a')!.finish();
  livy.forget('a');
  expect(await submit('a')).toMatchObject({ batch: { id: 1 } });
  expect(livy.launches).toHaveLength(2);
});

test('a restart reuses ids, orphans jobs and drops held requests', async () => {
  await submit('a');
  const held = livy.failNext('submit', 'hang-before');
  const pending = submit('held');
  await held.triggered;
  livy.restart();
  held.release();
  expect(await pending).toMatchObject({ kind: 'uncertain' });
  expect(await submit('b')).toMatchObject({ batch: { id: 0 } });
  expect(await client.deleteBatch('a')).toBe('missing');
  expect(livy.launches.map(({ name, isLive }) => [name, isLive])).toEqual([
    ['a', true],
    ['b', true],
  ]);
});

test('a delete kills a live job, unless the kill fails', async () => {
  await submit('a');
  await submit('b');
  livy.failNext('delete', 'kill-fails', { match: (name) => name === 'b' });
  expect([await client.deleteBatch('a'), await client.deleteBatch('b')]).toEqual(['deleted', 'deleted']);
  livy.launches[0]!.finish('success');
  expect(livy.launches.map(({ state }) => state)).toEqual(['killed', 'running']);
  expect(onKill.mock.calls).toEqual([[livy.launches[0]]]);
});

test.each([
  ['hang-before', 0],
  ['hang-after', 1],
] as const)('%s answers at the release', async (fault, launchesMeanwhile) => {
  const launch = livy.waitForLaunch(({ name }) => name === 'a');
  const held = livy.failNext('submit', fault);
  const pending = submit('a');
  expect(await held.triggered).toBe('a');
  expect(livy.launches).toHaveLength(launchesMeanwhile);
  held.release();
  expect(await pending).toMatchObject({ kind: 'accepted' });
  expect(await livy.waitForLaunch()).toBe(await launch);
});

test('the played kit claims and reports through an outage, and a loser reports nothing', async () => {
  const statuses = [503, 200, 0, 200, 409];
  const calls: unknown[] = [];
  const api = createServer(async (request, response) => {
    calls.push([request.url, request.headers.authorization, await json(request)]);
    const status = statuses.shift();
    if (status) response.writeHead(status, { Connection: 'close' }).end('{"token":"t"}');
    else response.destroy();
  });
  await once(api.listen(0, '127.0.0.1'), 'listening');
  await submit('a', {
    'spark.flintwheel.url': `http://127.0.0.1:${(api.address() as AddressInfo).port}`,
    'spark.flintwheel.attempt': 'a1',
    'spark.flintwheel.ticket': 'k',
  });
  const batch = await livy.waitForLaunch();
  batch.appId = 'app-1';
  expect(await playKit(batch, { claimant: 'one' }).run('failed', { error: 'boom' })).toBe(true);
  expect(batch.state).toBe('dead');
  expect(await playKit(batch, { claimant: 'two' }).run()).toBe(false);
  const claim = (claimant: string) => ['/v1/attempts/a1/claim', 'Bearer k', { claimant }];
  const report = ['/v1/attempts/a1/report', 'Bearer t', { outcome: 'failed', appId: 'app-1', error: 'boom' }];
  expect(calls).toEqual([claim('one'), claim('one'), report, report, claim('two')]);

  await new Promise((resolve) => api.close(resolve));
  const retrying = playKit(batch).report('succeeded');
  await livy.close();
  expect(await retrying).toBeUndefined();
});
