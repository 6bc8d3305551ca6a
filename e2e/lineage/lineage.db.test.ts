import { randomUUID } from 'node:crypto';
import { recheckJob } from '@flintwheel/api';
import { envelope } from '@flintwheel/events';
import { enqueue } from '@flintwheel/messaging';
import { eventually, pipeline, startWorld } from '../harness/world';
import { schemaProblems, startReceiver } from './receiver';

/** No package carries the schemas; docs/production/lineage.md says how to run these tests against them too. */
const SPEC = process.env.FLINTWHEEL_TEST_OPENLINEAGE_SPEC;

let receiver: Awaited<ReturnType<typeof startReceiver>>;

beforeEach(async () => {
  receiver = await startReceiver();
});
afterEach(() => {
  receiver.close();
  if (SPEC) expect(schemaProblems(SPEC, receiver.events)).toEqual([]);
});

const typesOf = (runId) => receiver.of(runId).map(({ eventType }) => eventType);
const allTold = (world) =>
  eventually('every end to be told', async () => (await world.db.lineageRun.count()) === 0);

/** As data-quality would. */
async function judge(world, runId, attemptId, round, passed) {
  const outcome = passed ? 'pass' : 'fail';
  const verdict = { runId, attemptId, round, outcome, summary: 'check unique(id) failed on 2 of 5 rows' };
  const samples = { columns: ['id'], rows: [['private']] };
  const rules = [
    { name: 'unique(id)', table: 'Sales.Orders', outcome, blocking: !passed, value: '40', samples },
    { name: 'rowCount', table: 's3a://lake/raw/', outcome: 'warn', blocking: false, value: '0' },
  ];
  await world.db.checkVerdict.create({ data: { ...verdict, passed, rules } });
  const event = { ...envelope('data-quality', 'id', runId, new Date()), type: 'flintwheel.quality.judged' };
  await enqueue(world.db, [
    { topic: 'quality-verdicts', key: runId, event: { ...event, data: { ...verdict, job: 'load' } } },
  ]);
}

it('tells of a run, each attempt and each round of checks, and names the attempt to Spark', async () => {
  const world = await startWorld({
    settings: {
      OPENLINEAGE_URL: `${receiver.url}/gateway/`,
      OPENLINEAGE_ENDPOINT: '/v2/events',
      OPENLINEAGE_NAMESPACE: 'prod',
      OPENLINEAGE_API_KEY: 'key',
      HIVE_METASTORE_URI: 'thrift://first.test:9083,thrift://second.test:9083',
      FLINTWHEEL_SECRET_DB: 'hunter2',
    },
  });
  const params = { date: { type: 'date' } };
  await world.apply({ name: 'rates', external: true, params });
  const rates = await world.mark('rates', { date: '2026-03-29' });
  const checks = [{ table: 'sales.orders', rules: [{ unique: ['id'] }] }];
  const jobs = {
    load: { retries: 1, retryDelay: '0s', checks, description: 'Loads.' },
    own: { needs: 'load', conf: { 'spark.openlineage.parentRunId': 'mine' } },
  };
  await world.apply(
    pipeline('sales', jobs, { params, timezone: 'Europe/Berlin', owner: 'team:data', waitsFor: ['rates'] }),
  );
  const { id } = await world.run('sales', { date: '2026-03-29' });

  const first = await world.batchOf(id, 'load');
  const started = await receiver.until('a START while the job runs', ({ job }) => job.name === 'sales.load');
  expect(first.request.conf).toMatchObject({
    'spark.openlineage.parentJobNamespace': 'prod',
    'spark.openlineage.parentJobName': 'sales.load',
    'spark.openlineage.parentRunId': started.run.runId,
    'spark.openlineage.rootParentJobNamespace': 'prod',
    'spark.openlineage.rootParentJobName': 'sales',
    'spark.openlineage.rootParentRunId': id,
  });
  first.finish('dead', { log: ['Traceback (most recent call last):', 'ValueError: hunter2 is wrong'] });
  (await world.batchOf(id, 'load', 2)).finish();
  const checking = await world.until(id, ({ jobs }) => jobs[0].state === 'checking');
  const second = checking.jobs[0].attempts[1].id;
  await judge(world, id, second, 1, false);
  await world.until(id, 'blocked');
  await world.api.call(recheckJob, { params: { id, job: 'load' } });
  await judge(world, id, second, 2, true);
  const own = await world.batchOf(id, 'own');
  expect(Object.keys(own.request.conf).filter((key) => key.includes('openlineage'))).toHaveLength(1);
  await world.cancel(id);
  const ended = await receiver.end(id);
  await receiver.end((await world.get(id)).jobs[1].attempts[0].id);
  const isRecheck = ({ job, eventType }) => job.name === 'sales.load.checks' && eventType === 'COMPLETE';
  await receiver.until('the recheck', isRecheck);
  await allTold(world);

  const runs = new Map(
    receiver.events.map(({ run, job }) => [run.runId, `${job.name} ${typesOf(run.runId)}`]),
  );
  expect([...runs.values()].sort()).toEqual([
    'rates START,COMPLETE',
    'sales START,ABORT',
    'sales.load START,COMPLETE',
    'sales.load START,FAIL',
    'sales.load.checks START,COMPLETE',
    'sales.load.checks START,FAIL',
    'sales.own START,ABORT',
  ]);
  expect(ended).toMatchObject({
    job: { namespace: 'prod', facets: { ownership: { owners: [{ name: 'team:data' }] } } },
    run: {
      facets: {
        // The day on which the clocks go forward.
        nominalTime: {
          nominalStartTime: '2026-03-28T23:00:00.000Z',
          nominalEndTime: '2026-03-29T22:00:00.000Z',
        },
        jobDependencies: { upstream: [{ job: { name: 'rates' }, run: { runId: rates.id } }] },
      },
    },
  });
  const root = { run: { runId: id }, job: { namespace: 'prod', name: 'sales' } };
  expect((await receiver.end(started.run.runId)).run.facets).toMatchObject({
    parent: { ...root, root },
    errorMessage: {
      programmingLanguage: 'PYTHON',
      message: expect.stringContaining('ValueError: *** is wrong'),
    },
  });
  const held = receiver.events.find(
    ({ job, eventType }) => job.name.endsWith('.checks') && eventType === 'FAIL',
  );
  expect(held.run.facets.parent).toMatchObject({ run: { runId: second }, job: { name: 'sales.load' }, root });
  expect(
    held.inputs.map(({ namespace, name, inputFacets }) => [
      namespace,
      name,
      ...inputFacets.dataQualityAssertions.assertions,
    ]),
  ).toEqual([
    [
      'hive://first.test:9083',
      'sales.orders',
      {
        assertion: 'unique',
        name: 'unique(id)',
        column: 'id',
        success: false,
        severity: 'error',
        actual: '40',
      },
    ],
    [
      's3://lake',
      'raw',
      { assertion: 'rowCount', name: 'rowCount', success: false, severity: 'warn', actual: '0' },
    ],
  ]);
  expect(JSON.stringify(receiver.events)).not.toMatch(/hunter2|private/);
  for (const request of receiver.requests)
    expect(request).toEqual({ path: '/gateway/v2/events', authorization: 'Bearer key' });
});

it('delays no run and loses no event while the receiver hangs or refuses, and tells of nothing that never ran', async () => {
  const world = await startWorld({ settings: { OPENLINEAGE_URL: receiver.url } });
  receiver.statusFor = () => 'hang';
  world.livy.onLaunch((batch) => batch.finish());
  world.livy.failNext('submit', 'full');
  await world.apply(pipeline('p', { a: {}, b: { needs: 'a' } }));
  const { id } = await world.run('p');
  const forged = {
    runId: randomUUID(),
    sequence: 1,
    pipeline: 'p',
    version: 1,
    params: {},
    state: 'failed',
    reason: null,
  };
  const event = {
    ...envelope('job', 'id', id, new Date()),
    type: 'flintwheel.run.state-changed',
    data: forged,
  };
  await enqueue(world.db, [{ topic: 'job-states', key: id, event }]);
  const { jobs } = await world.until(id, 'succeeded');
  const [a, b] = jobs.map(({ attempts }) => attempts[0].id);

  await eventually('a request', () => receiver.requests.length);
  receiver.statusFor = () => 503;
  receiver.cut();
  await eventually('the outage to show', async () => {
    const { status, dependencies } = await (await fetch(`${world.reconciler.url}/readyz`)).json();
    return status === 'degraded' && dependencies.OpenLineage === 'down';
  });
  await world.reconciler.stop();
  receiver.statusFor = ({ run }) => (run.runId === a ? 422 : 201);
  await world.startReconciler();
  await Promise.all([receiver.end(id), receiver.end(b)]);
  expect(typesOf(a)).toEqual([]);

  receiver.statusFor = () => 201;
  world.clock.skip(3_600_000);
  // Any event wakes the sender.
  await enqueue(world.db, [{ topic: 'job-states', key: id, event }]);
  await receiver.end(a);
  await allTold(world);
  expect(new Set(receiver.events.map(({ run }) => run.runId))).toEqual(new Set([id, a, b]));
  for (const runId of [id, a, b]) expect(typesOf(runId).slice(0, 2)).toEqual(['START', 'COMPLETE']);
  expect(receiver.events[0].job.namespace).toBe('default');
  expect(receiver.requests[0]).toEqual({ path: '/api/v1/lineage', authorization: undefined });
});
