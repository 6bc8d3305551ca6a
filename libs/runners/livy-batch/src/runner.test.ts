import { readDefinition } from '@flintwheel/pipeline';
import { createRuntime } from '@flintwheel/service';
import { BatchRunner } from './runner';

it('leaves no launch in doubt when Postgres goes away after the request was made', async () => {
  const text = JSON.stringify({ name: 'p', jobs: { a: { file: 'hdfs:///a.py' } } });
  const definition = readDefinition(text, { file: 'p.yaml' });
  const settings = { clusters: new Map(), FLINTWHEEL_LAUNCH_GRACE: 60_000 };
  const now = new Date(0);
  const service = { ...createRuntime(console, {}, { now: () => now }), settings, environment: {} };
  const tokens = {
    fileSignatureFor: async () => 'signature',
    credentialsOf: () => Promise.reject(new Error('Connection terminated unexpectedly')),
  };
  const livy = {
    getBatch: async () => undefined,
    fitBatch: async (request) => ({ kind: 'fitted', request }),
    submitBatch: async ({ name }) => ({ kind: 'accepted', batch: { name, appId: null } }),
  };
  const told = [];
  const tell = async (event) => void told.push(event);

  await new BatchRunner({ service, tokens, tell }, new Map([['default', livy]])).submit({
    attempt: { id: 'a1', cluster: 'default', kit: false, postedAt: now },
    run: { id: 'r1', params: {} },
    pipeline: { definition, files: {} },
    job: definition.jobs[0],
    outOfMemoryFailures: 0,
  });
  expect(told).toEqual([{ type: 'accepted', attemptId: 'a1', appId: null }]);
});
