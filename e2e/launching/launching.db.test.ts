import { getLog, resolveJob } from '@flintwheel/api';
import { eventually, pipeline, startWorld } from '../harness/world';

const MINUTE_MS = 60_000;

async function startOne(job = {}, options = {}) {
  const world = await startWorld(options);
  await world.apply(pipeline('p', { a: job }));
  return world;
}

const attemptsOf = (run) => run.jobs[0].attempts.map(({ state }) => state);
const resolve = (world, id, outcome, attempt?) =>
  world.api.call(resolveJob, { params: { id, job: 'a' }, body: { outcome, attempt } });

describe('launching without the job kit', () => {
  it('posts a named batch with safe defaults, keeps its log and application id, then deletes it', async () => {
    const world = await startOne({ args: ['NO', '010'], conf: { 'spark.x': 'y' } });
    const { id } = await world.run('p');
    const batch = await world.batchOf(id, 'a');
    expect(batch.request).toMatchObject({
      file: 'hdfs:///a.py',
      args: ['NO', '010'],
      conf: {
        'spark.x': 'y',
        'spark.yarn.maxAppAttempts': '1',
        'spark.standalone.submit.waitAppCompletion': 'true',
        'spark.hadoop.mapreduce.job.application.attempt.id': expect.stringMatching(/^\d+$/),
      },
    });
    batch.appId = 'application_1_7';
    const lines = Array.from({ length: 150 }, (_, line) => `line ${line}`);
    batch.finish('success', { log: lines });

    const run = await world.until(id, 'succeeded');
    expect(run.jobs[0].attempts).toMatchObject([{ batchName: batch.name, appId: 'application_1_7' }]);
    await eventually('the batch to be deleted', () => world.livy.batches().length === 0);
    const { log } = await world.api.call(getLog, { params: { id, job: 'a' }, query: {} });
    expect(log).toContain(lines.join('\n'));
  });

  it.each(['reset-after', 'error-after'])('adopts the batch of a POST that ended in %s', async (fault) => {
    const world = await startOne();
    world.livy.failNext('submit', fault);
    const { id } = await world.run('p');
    (await world.batchOf(id, 'a')).finish();
    await world.until(id, 'succeeded');
    expect(world.livy.requests.submit).toBe(1);
  });

  it.each(['full', 'unauthorized'])(
    'queues the job again, at no cost, when Livy refuses as %s',
    async (fault) => {
      const world = await startOne();
      const refusing = world.livy.failNext('submit', fault, { times: Infinity });
      const { id } = await world.run('p');
      await world.until(
        id,
        ({ jobs: [job] }) => job.state === 'queued' && /until its cluster takes it: /.test(job.reason),
      );
      refusing.release();
      (await world.batchOf(id, 'a')).finish();
      expect(attemptsOf(await world.until(id, 'succeeded'))).toEqual(['succeeded']);
    },
  );

  it('fails an attempt that Livy rejects, and deletes its ghost', async () => {
    const world = await startOne();
    world.livy.failNext('submit', 'ghost');
    const run = await world.until((await world.run('p')).id, 'failed');
    expect(run.reason).toMatch(/^job a could not be launched: .*Local path cannot be added/);
    await eventually('the ghost to be deleted', () => world.livy.batches().length === 0);
    expect(world.livy.launches).toEqual([]);
  });

  it('takes a failed poll for no news', async () => {
    const world = await startOne();
    const { id } = await world.run('p');
    const batch = await world.batchOf(id, 'a');
    for (const fault of ['unauthorized', 'gateway-404', 'bad-gateway'])
      world.livy.failNext(['list', 'get'], fault, { times: 2 });
    world.clock.skip(5 * MINUTE_MS);
    const polls = world.livy.requests.list;
    await eventually('the outage to pass', () => world.livy.requests.list > polls + 6);
    expect((await world.get(id)).state).toBe('running');
    batch.finish();
    await world.until(id, 'succeeded');
  });

  it('calls a POST in doubt unknown only after the grace, and follows its batch if that comes late', async () => {
    const world = await startOne({ retries: 3, retryDelay: '0s' });
    const late = world.livy.failNext('submit', 'late');
    const { id } = await world.run('p');
    await late.triggered;
    await world.settle();
    expect((await world.get(id)).state).toBe('running');

    world.clock.skip(2 * MINUTE_MS);
    await world.until(id, 'blocked');
    expect(await world.why(id)).toMatchObject({
      reason: 'job a is unknown: Livy never confirmed its batch, so it may have run or be running',
      remedy: `flintwheel resolve ${id} a succeeded|failed|retry`,
    });
    late.release();
    await world.until(id, 'running');
    world.livy.launches[0].finish();
    await world.until(id, 'succeeded');
    expect(world.livy.requests.submit).toBe(1);
  });

  it('calls a batch that Livy forgot unknown, holds its slot, and does not take a reused id for it', async () => {
    const world = await startOne();
    await world.apply(pipeline('other', { b: { pool: 'other' }, c: { needs: ['b'] } }));
    await world.setPool('default', 1);
    const { id } = await world.run('p');
    const first = await world.batchOf(id, 'a');
    await world.settle();
    world.livy.restart();
    const other = await world.run('other');
    const second = await world.batchOf(other.id, 'b');
    expect(second.id).toBe(first.id);
    second.finish();

    await world.until(id, 'blocked');
    await world.until(
      other.id,
      ({ jobs }) => jobs[1].reason === 'is queued because the pool default is full (1 of 1)',
    );
    await expect(resolve(world, id, 'retry', 2)).rejects.toThrow('The job a is at attempt 1, not 2.');
    expect((await resolve(world, id, 'succeeded', 1)).state).toBe('succeeded');
    await world.batchOf(other.id, 'c');
    await expect(resolve(world, id, 'failed')).rejects.toThrow(
      'The job a has succeeded. Only an unknown job',
    );
  });

  it('resolves an unknown job by a new attempt, or as failed whatever retries it has left', async () => {
    const world = await startOne({ retries: 5 });
    const { id } = await world.run('p');
    for (const [number, outcome] of [
      [1, 'retry'],
      [2, 'failed'],
    ]) {
      const batch = await world.batchOf(id, 'a', number);
      await world.settle();
      world.livy.forget(batch.name);
      await world.until(id, 'blocked');
      await resolve(world, id, outcome);
    }
    expect(attemptsOf(await world.until(id, 'failed'))).toEqual(['unknown', 'failed']);
  });

  it('gives a job with onUnknown: retry a new attempt, and stops the old batch when it shows up', async () => {
    const world = await startOne({ onUnknown: 'retry' });
    const late = world.livy.failNext('submit', 'late');
    const { id } = await world.run('p');
    await late.triggered;
    world.clock.skip(2 * MINUTE_MS);
    (await world.batchOf(id, 'a', 2)).finish();
    await world.until(id, 'succeeded');
    late.release();
    await eventually('the late batch to be killed', () => world.livy.launches[1]?.killed);
  });

  it('stops a batch that never gets past starting, but not one that has an application', async () => {
    const world = await startWorld({ livy: { onLaunch: (batch) => void (batch.state = 'starting') } });
    await world.apply(pipeline('p', { a: {}, client: {} }));
    const { id } = await world.run('p');
    const [stuck, client] = [await world.batchOf(id, 'a'), await world.batchOf(id, 'client')];
    stuck.print(['Error: no such queue']);
    client.appId = 'application_1_1';
    await world.settle();
    world.clock.skip(11 * MINUTE_MS);

    const { jobs } = await world.until(id, (run) => run.jobs[0].state === 'failed');
    expect(jobs[0].reason).toBe('failed: Livy took it, but no Spark application started');
    expect(jobs[0].attempts[0].error).toContain('no such queue');
    expect([stuck.killed, client.killed, jobs[1].state]).toEqual([true, false, 'running']);
  });

  it('calls an adopted batch that stays starting unknown', async () => {
    const world = await startOne({}, { livy: { onLaunch: (batch) => void (batch.state = 'starting') } });
    world.livy.failNext('submit', 'error-after');
    const { id } = await world.run('p');
    await world.batchOf(id, 'a');
    world.clock.skip(11 * MINUTE_MS);
    expect(attemptsOf(await world.until(id, 'blocked'))).toEqual(['unknown']);
  });

  it('keeps the application id and the diagnostics of a dead batch, and says when Livy lost track', async () => {
    const world = await startOne();
    const { id } = await world.run('p');
    const batch = await world.batchOf(id, 'a');
    batch.appId = 'application_1_2';
    batch.finish('dead', {
      log: ['java.lang.Exception: No YARN application is found with tag livy-batch-0 in 120 seconds.'],
    });
    const { jobs, reason } = await world.until(id, 'failed');
    expect(jobs[0].attempts).toMatchObject([{ appId: 'application_1_2', failureClass: 'lost-track' }]);
    expect(reason).toMatch(/^job a was lost by Livy, and may have run on the cluster: /);
  });

  it('keeps an outcome that it saw while the scheduler was away, though Livy has forgotten it', async () => {
    const world = await startOne({ timeout: '1h' });
    const { id } = await world.run('p');
    const batch = await world.batchOf(id, 'a');
    await world.scheduler.stop();
    batch.finish();
    await eventually('its end to be stored', () =>
      world.db.batchObservation.count({ where: { state: 'success' } }),
    );
    world.livy.forget(batch.name);
    world.clock.skip(120 * MINUTE_MS);
    await world.restartScheduler();
    await world.until(id, 'succeeded');
  });

  it('polls with a request for each page, not for each job', async () => {
    const world = await startWorld({ livy: { maxPageSize: 20 } });
    await world.apply(
      pipeline('p', Object.fromEntries(Array.from({ length: 30 }, (_, job) => [`j${job}`, {}]))),
    );
    await world.run('p');
    await eventually('all launches', () => world.livy.launches.length === 30);
    await world.settle();
    const before = { ...world.livy.requests };
    await world.settle();
    expect(world.livy.requests).toEqual({ ...before, list: expect.any(Number) });
    expect(await world.db.batchObservation.count({ where: { state: 'alive' } })).toBe(30);
  });
});

describe('stopping', () => {
  it('pursues a timeout through a restart and a failing DELETE, then retries', async () => {
    const world = await startOne({ timeout: '1h', retries: 1, retryDelay: '0s' });
    const { id } = await world.run('p');
    const batch = await world.batchOf(id, 'a');
    const failing = world.livy.failNext('delete', 'error-before', { times: Infinity });
    await world.restartScheduler();
    world.clock.skip(61 * MINUTE_MS);
    await failing.triggered;
    expect((await world.get(id)).jobs[0]).toMatchObject({
      state: 'running',
      reason: 'is being stopped because it timed out',
    });

    await world.reconciler.stop();
    failing.release();
    await world.startReconciler();
    (await world.batchOf(id, 'a', 2)).finish();
    const { jobs } = await world.until(id, 'succeeded');
    expect([batch.killed, jobs[0].attempts[0].reason]).toEqual([true, 'timed out after 1h']);
  });

  it('does not take a 404 for a confirmed cancel', async () => {
    const world = await startOne({ onUnknown: 'retry' });
    const { id } = await world.run('p');
    await world.batchOf(id, 'a');
    await world.settle();
    world.livy.failNext('delete', 'reset-after');
    await world.cancel(id);
    expect(attemptsOf(await world.until(id, 'blocked'))).toEqual(['unknown']);
    expect((await resolve(world, id, 'retry')).state).toBe('cancelled');
    expect(world.livy.launches).toHaveLength(1);
  });

  it('stops a batch whose POST was still on its way at the cancel', async () => {
    const world = await startOne();
    const hanging = world.livy.failNext('submit', 'hang-before');
    const { id } = await world.run('p');
    await hanging.triggered;
    await world.cancel(id);
    await world.settle();
    expect((await world.get(id)).state).toBe('running');
    hanging.release();
    await world.until(id, 'cancelled');
    expect(world.livy.launches[0].killed).toBe(true);
  });

  it('lets one hanging DELETE delay no other job', async () => {
    const world = await startOne();
    await world.apply(pipeline('other', { b: {} }));
    const [{ id }, other] = [await world.run('p'), await world.run('other')];
    await world.batchOf(id, 'a');
    const hanging = world.livy.failNext('delete', 'hang-before', {
      times: Infinity,
      match: (name) => name.startsWith('p.'),
    });
    await world.cancel(id);
    await hanging.triggered;
    (await world.batchOf(other.id, 'b')).finish();
    await world.until(other.id, 'succeeded');
    hanging.release();
    await world.until(id, 'cancelled');
  });

  it('finishes its POSTs when it is stopped gracefully', async () => {
    const world = await startOne();
    const hanging = world.livy.failNext('submit', 'hang-before');
    await world.run('p');
    await hanging.triggered;
    const stopped = world.scheduler.stop();
    await eventually('the API to close', () =>
      fetch(`${world.url}/healthz`).then(
        () => false,
        () => true,
      ),
    );
    hanging.release();
    await stopped;
    expect((await world.db.attempt.findFirstOrThrow()).acceptedAt).not.toBeNull();
  });
});
