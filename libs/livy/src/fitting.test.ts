import { startScriptedLivy } from '@flintwheel/testing';
import { LivyClient, clustersOf } from '.';

const started = [];
afterEach(() => Promise.all(started.splice(0).map((server) => server.close())));

async function start(setup = {}) {
  const server = await startScriptedLivy(setup);
  started.push(server);
  const client = new LivyClient(clustersOf({ LIVY_URL: server.url }).get('default')!);
  const fit = (fields) => client.fitBatch({ name: 'job', file: 'hdfs:///job.py', ...fields });
  return { server, fit };
}

const FILES = { archives: ['hdfs:///env.tgz#env'], files: ['hdfs:///a#b'] };

it('asks Livy nothing about a plain job', async () => {
  const { server, fit } = await start();
  expect(await fit({ args: ['a'], files: ['hdfs:///a#a'] })).toMatchObject({ kind: 'fitted' });
  expect(server.requests).toMatchObject({ submit: 0, get: 0 });
});

it('leaves archives and aliases to YARN', async () => {
  const { fit } = await start({ yarn: true });
  expect(await fit(FILES)).toEqual({
    kind: 'fitted',
    request: { name: 'job', file: 'hdfs:///job.py', ...FILES },
  });
});

it("adds archives to the job's own spark.archives, each once", async () => {
  const { fit } = await start();
  const conf = { 'spark.archives': 'hdfs:///own.zip,hdfs:///env.tgz#env' };
  expect(await fit({ archives: FILES.archives, conf })).toMatchObject({
    request: { conf: { 'spark.archives': 'hdfs:///env.tgz#env,hdfs:///own.zip' } },
  });
});

it.each([
  ['honours it', 'ada', { kind: 'fitted' }],
  ['does not say', undefined, { kind: 'fitted' }],
  ['names another', 'etl', { kind: 'rejected', reason: expect.stringContaining('as etl, not as ada') }],
])('judges a proxyUser where Livy %s', async (_, user, verdict) => {
  const { fit } = await start({ userFor: () => user });
  expect(await fit({ proxyUser: 'ada' })).toMatchObject(verdict);
});

it('posts one probe for many jobs, and another once Livy has forgotten it', async () => {
  let isOn = false;
  const { server, fit } = await start({ userFor: (asked) => (isOn ? asked : null) });
  const verdicts = await Promise.all([1, 2, 3].map(() => fit({ proxyUser: 'ada' })));
  expect(verdicts.map(({ kind }) => kind)).toEqual(['rejected', 'rejected', 'rejected']);
  expect(server.batches()).toHaveLength(1);
  isOn = true;
  server.forget(server.batches()[0].name);
  expect(await fit({ proxyUser: 'ada' })).toMatchObject({ kind: 'fitted' });
  expect([server.batches().length, server.launches.length]).toEqual([1, 0]);
});

it('does not take a log that Livy has just forgotten for that of YARN', async () => {
  const { server, fit } = await start();
  const reading = server.failNext('log', 'hang-before');
  const fitted = fit({ archives: FILES.archives });
  server.forget(await reading.triggered);
  reading.release();
  expect(await fitted).toMatchObject({ request: { conf: { 'spark.archives': FILES.archives[0] } } });
});

it.each(['full', 'error-before', 'reset-before'])('waits while the probe meets %s', async (fault) => {
  const { server, fit } = await start();
  server.failNext('submit', fault);
  expect(await fit({ proxyUser: 'ada' })).toMatchObject({ kind: 'refused' });
});

it('leaves no ghost of a probe that is rejected, and lets the launch speak for itself', async () => {
  const { server, fit } = await start();
  server.failNext('submit', 'ghost');
  expect(await fit({ proxyUser: 'ada' })).toMatchObject({ kind: 'fitted' });
  expect(server.batches()).toEqual([]);
});
