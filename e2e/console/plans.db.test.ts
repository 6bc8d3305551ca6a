// An action does what its preview showed, does it once, and keeps its author.
import * as endpoints from '@flintwheel/api';
import { ApiClient } from '@flintwheel/api';
import { eventually, pipeline, startWorld, type World } from '../harness/world';

const params = { date: { type: 'date' } };
const never = { cron: '30 2 * * *', start: '2099-01-01' };
const keyed = (key: string) => ({ headers: { 'Idempotency-Key': key } });
const day = (number: number) => `2026-12-0${number}`;

async function finish(world: World, id: string, job = 'a', state = 'success') {
  (await world.batchOf(id, job)).finish(state);
  await world.until(id, ({ jobs }) => /succeeded|failed/.test(jobs.find(({ name }) => name === job).state));
}

it("plans a re-run by the engine's own rules, and refuses a plan that is out of date", async () => {
  const world = await startWorld();
  const { api } = world;
  await world.apply(pipeline('p', { a: {}, b: {} }));
  const { id } = await world.run('p');
  const plan = (query = {}) => api.call(endpoints.planRerun, { params: { id }, query });
  const rerun = (body) => api.call(endpoints.rerun, { params: { id }, body });
  await finish(world, id, 'a', 'dead');
  expect((await plan()).refusal).toMatch(/whose job b is running/);
  expect((await api.call(endpoints.planReruns, { body: { items: [{ id }] } })).items[0].refusal).toMatch(
    /b is running/,
  );
  await finish(world, id, 'b');
  const beforeRenaming = await plan({ onlyFailed: true });
  expect(beforeRenaming).toMatchObject({ refusal: null, again: ['a'], kept: ['b'] });

  await world.apply(pipeline('p', { renamed: {}, b: {} }));
  expect(await plan({ from: 'a' })).toMatchObject({
    refusal: expect.stringContaining('has no job a'),
    jobs: ['renamed', 'b'],
  });
  await expect(rerun({ onlyFailed: true, plan: beforeRenaming.plan })).rejects.toThrow(
    'Version 2 of p has been applied since the preview. Nothing was done.',
  );

  const leftOpen = await plan();
  const colleagues = await rerun({ onlyFailed: true });
  expect(colleagues.jobs[1].keptFrom).toBe(id);
  await finish(world, colleagues.id, 'renamed');
  await expect(rerun({ plan: leftOpen.plan })).rejects.toThrow(
    'The partition has run again since the preview',
  );
  expect(await world.db.run.count()).toBe(2);
  expect(await rerun({ plan: (await plan()).plan })).toMatchObject({ trigger: 'rerun' });
});

it('tells what a backfill passes over, waits for and makes stale, and holds a backfill and a repair to their plans', async () => {
  const world = await startWorld();
  const { api } = world;
  await world.apply({ name: 'rates', external: true, params });
  for (const [name, input] of [
    ['p', 'rates'],
    ['reader', 'p'],
  ])
    await world.apply(
      pipeline(name, { a: {} }, { params, schedule: never, waitsFor: [{ pipeline: input }] }),
    );
  for (const number of [1, 2, 3]) await world.mark('rates', { date: day(number) });
  for (const name of ['p', 'reader']) await finish(world, (await world.run(name, { date: day(1) })).id);
  const active = await world.run('p', { date: day(2) });

  const body = { pipeline: 'p', from: day(1), to: day(4) };
  const { items, stale, plan } = await api.call(endpoints.planBackfill, { body });
  expect(items.map(({ fate, because }) => [fate, because])).toEqual([
    ['runs again', null],
    ['passed over', 'it has an active run (unless that ends before its turn)'],
    ['runs', null],
    ['waits', `it lacks rates ${day(4)}`],
  ]);
  expect(stale).toEqual({ count: 1, pipelines: ['reader'] });
  await finish(world, active.id);
  await expect(api.call(endpoints.startBackfill, { body: { ...body, plan } })).rejects.toThrow(
    'have started or ended since the preview',
  );
  expect(await world.db.backfill.count()).toBe(0);

  await world.mark('rates', { date: day(2) });
  const preview = await api.call(endpoints.startRepair, { body: { dryRun: true } });
  expect(preview.items).toMatchObject([{ params: { date: day(2) }, runId: null, problem: null }]);
  await world.mark('rates', { date: day(1) });
  await expect(api.call(endpoints.startRepair, { body: { plan: preview.plan } })).rejects.toThrow(
    'What is stale has changed',
  );
  expect(await world.db.run.count({ where: { trigger: 'repair' } })).toBe(0);
});

it('does each action once for a key: at once, on two replicas, and after a crash that lost the reply', async () => {
  const world = await startWorld();
  const { api, db } = world;
  const other = new ApiClient((await world.startScheduler()).url, world.token);
  await world.apply(pipeline('p', { a: {} }, { params }));
  async function repeatedly(endpoint, request, between = async (_first) => undefined) {
    const call = (client) => client.call(endpoint, request, keyed(endpoint.path));
    const replies = await Promise.all([api, api, other].map(call));
    await between(replies[0]);
    replies.push(await call(api));
    await db.keyedCall.updateMany({ data: { reply: null } });
    replies.push(await call(other));
    expect(new Set(replies.map(({ id, name }) => id ?? name)).size).toBe(1);
    return replies[0];
  }

  const backfill = await repeatedly(endpoints.startBackfill, {
    body: { pipeline: 'p', from: day(1), to: day(1) },
  });
  const { id } = await eventually('its run', () => db.run.findFirst());
  await finish(world, id);
  const { plan } = await api.call(endpoints.planRerun, { params: { id }, query: {} });
  await repeatedly(endpoints.rerun, { params: { id }, body: { plan } }, (run) => finish(world, run.id));
  expect([await db.backfill.count(), await db.run.count()]).toEqual([1, 2]);

  const pause = { params: { name: 'p' } };
  await repeatedly(endpoints.pausePipeline, pause, () => api.call(endpoints.resumePipeline, pause));
  expect((await db.pipeline.findFirst()).paused).toBe(false);
  await expect(
    api.call(endpoints.resumePipeline, pause, keyed(endpoints.pausePipeline.path)),
  ).rejects.toThrow('came with another request');

  const late = await api.call(endpoints.cancelBackfill, { params: { id: backfill.id } });
  expect(late.cancelling).toBe(false);
  const ended = await eventually('its end', async () => {
    const view = await api.call(endpoints.getBackfill, { params: { id: backfill.id } });
    return view.endedAt && view;
  });
  expect(ended.state).toBe('succeeded');
});

it('keeps who did what and why, and shows a waived run as waived', async () => {
  const world = await startWorld({ settings: { FLINTWHEEL_SECRET_KEY: 'hunter2-hunter2' } });
  const { token } = await world.api.call(endpoints.createToken, {
    body: { name: 'on-call', role: 'operator' },
  });
  const api = new ApiClient(world.url, token);
  await world.apply(
    pipeline('p', { a: { checks: [{ table: 't', rules: [{ notNull: 'id' }] }] } }, { params }),
  );
  const { id } = await api.call(endpoints.requestRun, {
    body: { pipeline: 'p', params: { date: day(1) }, reason: 'Late file' },
  });
  const job = { id, job: 'a' };
  (await world.batchOf(id, 'a')).finish();
  async function failCheck(round) {
    const { jobs } = await world.until(id, ({ jobs }) => jobs[0].checkRound === round);
    const verdict = { passed: false, outcome: 'fail', summary: 'check failed', rules: [] };
    await world.db.checkVerdict.create({
      data: { runId: id, attemptId: jobs[0].attempts[0].id, round, ...verdict },
    });
    await world.until(id, 'blocked');
  }
  await failCheck(1);
  await api.call(endpoints.recheckJob, { params: job });
  await failCheck(2);
  const waive = (options) =>
    api.call(endpoints.waiveChecks, { params: job, body: { reason: 'Known, see hunter2-hunter2' } }, options);
  await waive(keyed('once'));
  await world.db.keyedCall.updateMany({ data: { reply: null } });
  const run = await waive(keyed('once'));
  await expect(waive({})).rejects.toThrow(
    'The job a has succeeded. Only a job that a check holds can be waived.',
  );

  expect(run).toMatchObject({ state: 'succeeded', waived: true });
  expect(run.history.map(({ caller, deed, reason }) => [caller, deed, reason])).toEqual([
    ['on-call', 'started the run', 'Late file'],
    ['on-call', 'had a checked again', null],
    ['on-call', 'waived the failed checks of a', 'Known, see ***'],
  ]);
  expect((await api.call(endpoints.getGrid, { params: { name: 'p' }, query: { times: 1 } })).cells).toEqual([
    'v',
  ]);
  expect((await api.call(endpoints.listActivity, {})).items[0].recent).toEqual(['waived']);

  await api.call(endpoints.pausePipeline, { params: { name: 'p' }, body: { reason: 'Migration' } });
  const history = (query) => api.call(endpoints.listHistory, { params: { name: 'p' }, query });
  const first = await history({ limit: 2 });
  expect(first.items).toMatchObject([
    { kind: 'pause', reason: 'Migration', run: null },
    { kind: 'waive', run: { id } },
  ]);
  expect((await history({ after: first.next })).items.map(({ caller, deed }) => `${caller} ${deed}`)).toEqual(
    ['on-call had a checked again', 'on-call started the run', 'FLINTWHEEL_TOKEN applied version 1'],
  );
});

it('shows what a version was applied with, and what each attempt was launched with, without its secrets', async () => {
  const settings = { FLINTWHEEL_SECRET_KEY: 'hunter2', FLINTWHEEL_SECRET_HOOK: 'http://127.0.0.1:9/hunter2' };
  const world = await startWorld({ settings });
  const { api } = world;
  const jobs = {
    batch: {
      file: 'hdfs:///a.py',
      args: ['{{ db }}', '{{ date }}', '-p{{ password }}'],
      driverMemory: '1g',
      maxDriverMemory: '4g',
      retries: 1,
      retryDelay: '0s',
    },
    sql: { sqlFile: './q.sql', conf: { 'spark.sql.ansi.enabled': 'true' } },
    call: {
      http: {
        method: 'POST',
        url: '{{ secrets.HOOK }}',
        headers: { Key: '{{ secrets.KEY }}' },
        body: { day: '{{ date }}' },
      },
    },
  };
  const source = JSON.stringify({ name: 'p', params, vars: { db: 'dev', password: 'dev' }, jobs });
  const sql = "SELECT :date, '{{ secrets.KEY }}'";
  await api.call(endpoints.applyBundle, {
    body: { file: 'p.json', source, vars: { db: 'prod', password: 'typed' }, sqlFiles: { './q.sql': sql } },
  });
  expect(await api.call(endpoints.getPipeline, { params: { name: 'p' }, query: {} })).toMatchObject({
    vars: { db: 'prod', password: '***' },
    sql: { sql: expect.stringContaining('SELECT :date') },
  });

  const { id } = await world.run('p', { date: day(1) });
  (await world.batchOf(id, 'batch')).finish('dead', { log: ['java.lang.OutOfMemoryError: Java heap space'] });
  const second = await world.batchOf(id, 'batch', 2);
  await world.until(id, (run) => run.jobs.every(({ attempts }) => attempts.length > 0));
  const launch = (job, attempt?) =>
    api.call(endpoints.getLaunch, { params: { id, job }, query: { attempt } });
  expect((await launch('batch', 1)).settings.driverMemory).toBe('1g');
  expect(await launch('batch')).toMatchObject({
    args: ['prod', day(1), '-p***'],
    settings: { driverMemory: second.request.driverMemory },
  });
  expect(second.request.driverMemory).not.toBe('1g');
  expect(await launch('sql')).toMatchObject({
    text: expect.stringMatching(/^SELECT .*'2026-12-01'.*, '\*\*\*';$/),
    settings: { 'spark.sql.ansi.enabled': 'true' },
  });
  expect(await launch('call')).toMatchObject({
    text: `{"day":"${day(1)}"}`,
    settings: { POST: 'https://***', Key: '***' },
  });
});
