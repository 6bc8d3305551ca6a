import { getPipeline, listRuns, requestRun, rerun } from '@flintwheel/api';
import { pipeline, startWorld, statesOf } from '../harness/world';

const MINUTE_MS = 60_000;

/** Jobs end at once: those in `failing` as dead. */
async function startQuickWorld(failing = new Set()) {
  const jobOf = ({ request }) => /(\w+)\.py$/.exec(request.file)[1];
  const onLaunch = (batch) => batch.finish(failing.has(jobOf(batch)) ? 'dead' : 'success');
  const world = await startWorld({ livy: { onLaunch } });
  return { world, launched: () => world.livy.launches.map(jobOf) };
}

const again = (world, id, body = {}) => world.api.call(rerun, { params: { id }, body });

describe('a run', () => {
  it('follows needs and when', async () => {
    const { world, launched } = await startQuickWorld(new Set(['bad']));
    await world.apply(
      pipeline('p', {
        good: {},
        bad: { needs: ['good'] },
        after: { needs: ['good', 'bad'] },
        later: { needs: ['after'] },
        rescue: { needs: ['later'], when: 'failed' },
        idle: { needs: ['good'], when: 'failed' },
        afterIdle: { needs: ['idle'] },
        tidy: { needs: ['afterIdle', 'rescue'], when: 'always' },
      }),
    );
    const run = await world.until((await world.run('p')).id, 'failed');
    expect(launched()).toEqual(['good', 'bad', 'rescue', 'tidy']);
    expect(
      run.jobs.filter(({ state }) => state === 'skipped').map(({ name, reason }) => `${name} ${reason}`),
    ).toEqual([
      'after was skipped because a job before it failed',
      'later was skipped because a job before it failed',
      'idle was skipped because nothing that it needs failed',
      'afterIdle was skipped because a job that it needs was skipped',
    ]);
    expect((await world.why(run.id)).remedy).toBe(`flintwheel rerun ${run.id} --from bad`);
  });

  it('is re-run with ifLatest only until its partition has run again', async () => {
    const { world, launched } = await startQuickWorld();
    await world.apply(pipeline('p', { a: {} }));
    const { id } = await world.run('p');
    await world.until(id, 'succeeded');
    const second = await again(world, id, { ifLatest: true });
    await world.until(second.id, 'succeeded');
    await expect(again(world, id, { ifLatest: true })).rejects.toThrow(`flintwheel status ${second.id}`);
    expect(launched()).toEqual(['a', 'a']);
  });

  it('waits longer before each retry, and fails when none is left', async () => {
    const world = await startWorld({
      frozenAt: '2026-12-30T00:00Z',
      livy: { onLaunch: (batch) => batch.finish('dead') },
    });
    await world.apply(pipeline('p', { a: { retries: 2, retryDelay: '1m' } }));
    const { id } = await world.run('p');
    for (const [retry, minutes] of [
      [1, 1],
      [2, 2],
    ]) {
      await world.until(id, ({ jobs }) =>
        jobs[0].reason?.startsWith(`waits ${minutes}m for retry ${retry} of 2`),
      );
      world.clock.skip(minutes * MINUTE_MS - 1);
      await world.settle();
      expect(world.livy.launches).toHaveLength(retry);
      world.clock.skip(1);
    }
    expect((await world.until(id, 'failed')).jobs[0].attempts).toHaveLength(3);
  });

  it('keeps the version that it began with, retries included; new runs and re-runs take the latest', async () => {
    const world = await startWorld();
    const version = (last, arg) =>
      pipeline(
        'p',
        { a: {}, b: { needs: ['a'] }, [last]: { needs: ['b'] } },
        { defaults: { args: [arg], retries: 1, retryDelay: '0s' } },
      );
    await world.apply(version('c', 'v1'));
    const { id } = await world.run('p');
    const first = await world.batchOf(id, 'a');
    expect(await world.apply(version('d', 'v2'))).toMatchObject({ version: 2, changed: true });
    expect(await world.apply(version('d', 'v2'))).toMatchObject({ version: 2, changed: false });
    world.livy.onLaunch((batch) => batch.finish());
    first.finish('dead');
    await world.until(id, 'succeeded');

    const next = await again(world, id);
    await world.until(next.id, 'succeeded');
    expect(next.version).toBe(2);
    expect(world.livy.launches.map(({ request }) => `${request.file.slice(-4, -3)} ${request.args}`)).toEqual(
      ['a v1', 'a v1', 'b v1', 'c v1', 'a v2', 'b v2', 'd v2'],
    );
  });

  it('is re-run from a job, keeping the successes before and beside it', async () => {
    const failing = new Set(['c']);
    const { world, launched } = await startQuickWorld(failing);
    await world.apply(
      pipeline('p', {
        a: {},
        b: { needs: ['a'] },
        c: { needs: ['b'] },
        d: { needs: ['c'] },
        side: { needs: ['a'] },
      }),
    );
    const { id } = await world.until((await world.run('p')).id, 'failed');
    failing.clear();
    await expect(again(world, id, { from: 'z' })).rejects.toThrow('has no job z');

    const next = await world.until((await again(world, id, { from: 'b' })).id, 'succeeded');
    expect(launched().slice(4)).toEqual(['b', 'c', 'd']);
    expect(next.jobs[0]).toMatchObject({
      state: 'succeeded',
      reason: `succeeded in the run ${id}`,
      attempts: [],
    });
    expect(statesOf(await world.get(id)).c).toBe('failed');
    await expect(again(world, id, { onlyFailed: true })).rejects.toThrow('no job is left to re-run');
  });

  it('is cancelled with all that has not started, and cannot be re-run while a job runs', async () => {
    const world = await startWorld();
    await world.apply(pipeline('p', { a: { retries: 3 }, tidy: { needs: ['a'], when: 'always' } }));
    const { id } = await world.run('p');
    await world.batchOf(id, 'a');
    await expect(again(world, id)).rejects.toThrow(
      `whose job a is running. Wait for it, or stop it with \`flintwheel cancel ${id}\``,
    );
    await world.cancel(id);
    expect(statesOf(await world.until(id, 'cancelled'))).toEqual({ a: 'cancelled', tidy: 'cancelled' });
    expect((await world.cancel(id)).state).toBe('cancelled');
    expect(world.livy.launches).toHaveLength(1);
  });
});

describe('requests', () => {
  const sales = pipeline(
    'sales',
    { a: {} },
    { params: { date: { type: 'date' }, country: { values: ['DE', 'NO'] } } },
  );
  const partition = { date: '2026-12-30', country: 'NO' };

  it('make one run for a partition, across replicas', async () => {
    const world = await startWorld();
    await world.apply(sales);
    const { url } = await world.startScheduler();
    const replica = new world.api.constructor(url, world.token);
    const body = { pipeline: 'sales', params: partition };
    const runs = await Promise.all(
      [world.api, replica, world.api, replica].map((api) => api.call(requestRun, { body })),
    );
    expect(new Set(runs.map(({ id }) => id)).size).toBe(1);
    await world.batchOf(runs[0].id, 'a');
    await world.settle();
    expect(world.livy.requests.submit).toBe(1);
  });

  it('honour an Idempotency-Key, also after the run has ended', async () => {
    const { world } = await startQuickWorld();
    await world.apply(sales);
    const ask = (params) =>
      world.api.call(
        requestRun,
        { body: { pipeline: 'sales', params } },
        { headers: { 'Idempotency-Key': 'k' } },
      );
    const { id } = await world.until((await ask(partition)).id, 'succeeded');
    expect((await ask(partition)).id).toBe(id);
    await expect(ask({ ...partition, country: 'DE' })).rejects.toMatchObject({ problem: { status: 422 } });
    expect((await world.run('sales', partition)).id).not.toBe(id);
  });

  it('are listed newest first, in pages', async () => {
    const world = await startWorld();
    await world.apply(sales);
    const ids = [];
    for (const day of ['01', '02', '03'])
      ids.unshift((await world.run('sales', { ...partition, date: `2026-12-${day}` })).id);
    const first = await world.api.call(listRuns, { query: { pipeline: 'sales', state: '', limit: 2 } });
    const second = await world.api.call(listRuns, { query: { limit: 2, after: first.next } });
    expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(ids);
    expect(second.next).toBeNull();
  });

  it('are refused before anything is stored', async () => {
    const world = await startWorld();
    await world.apply(sales);
    await expect(world.run('sales', { ...partition, date: '2026-02-30' })).rejects.toThrow(
      'Parameter "date"',
    );
    await expect(world.run('sales', { date: '2026-12-30' })).rejects.toThrow('-p country=DE');
    await expect(world.run('nope')).rejects.toMatchObject({ problem: { status: 404 } });
    await expect(world.apply('name: sales\njobs:\n  a:\n    fiel: x.py\n')).rejects.toThrow(
      /^body:4:5: .*"file"/m,
    );
    await expect(world.apply(pipeline('sales', { a: { cluster: 'far' } }))).rejects.toThrow(
      'cluster far, which is not configured',
    );
    await expect(world.apply(pipeline('sales', { a: { file: './a.py' } }))).rejects.toThrow('./a.py');
    expect(await world.db.run.count()).toBe(0);
    expect((await world.api.call(getPipeline, { params: { name: 'sales' }, query: {} })).version).toBe(1);
  });

  it('need the token, and get problem documents', async () => {
    const { url, token } = await startWorld();
    const bare = await fetch(`${url}/v1/runs`);
    expect([bare.status, bare.headers.get('content-type')]).toEqual([
      401,
      'application/problem+json; charset=utf-8',
    ]);
    const broken = await fetch(`${url}/v1/runs`, {
      method: 'POST',
      headers: { Authorization: `Bearer ${token}` },
      body: '{',
    });
    expect(await broken.json()).toMatchObject({ status: 400, title: 'Bad Request' });
    expect((await fetch(`${url}/healthz`)).status).toBe(200);
  });
});
