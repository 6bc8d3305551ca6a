import { hash } from 'node:crypto';
import { applyBundle, putFile, requestRun, startBackfill } from '@flintwheel/api';
import { playKit } from '@flintwheel/testing';
import { eventually, pipeline, startWorld } from '../harness/world';
import { untilRuns } from '../triggers/rig';

const DAY_MS = 86_400_000;
const params = { date: { type: 'date' } };
const day = { date: '2026-12-30' };

describe('retention', () => {
  it('prunes old logs, runs and keys, and still knows what is done and what it read', async () => {
    const world = await startWorld({ livy: { onLaunch: (batch) => batch.finish() } });
    const { db } = world;
    await world.setPool('closed', 0);
    await world.apply(pipeline('orders', { a: {} }, { params }));
    await world.apply(pipeline('report', { a: {} }, { params, waitsFor: [{ pipeline: 'orders' }] }));
    await world.apply(pipeline('held', { a: { pool: 'closed' } }));
    const held = await world.run('held');
    const first = await world.run('report', day);
    const orders = await world.api.call(
      requestRun,
      { body: { pipeline: 'orders', params: day } },
      { headers: { 'Idempotency-Key': 'k' } },
    );
    await world.until(first.id, 'succeeded');
    const report = await world.until((await world.run('report', day)).id, 'succeeded');
    await eventually('all logs', async () => (await db.attemptLog.count()) === 3);

    await world.apply(pipeline('slow', { a: { pool: 'closed' } }, { params }));
    await world.api.call(startBackfill, { body: { pipeline: 'slow', from: day.date, to: day.date } });
    const [slow] = await untilRuns(world, 'slow', 1);

    world.clock.skip(31 * DAY_MS);
    await eventually('the logs to go', async () => (await db.attemptLog.count()) === 0);
    expect(await db.run.count()).toBe(5);
    world.clock.skip(60 * DAY_MS);
    await eventually(
      'the key to go',
      async () => (await db.inboxEntry.count({ where: { scope: 'manual' } })) === 0,
    );
    // The clock may have jumped in the middle of a round, and then the next one takes the runs.
    await eventually('the runs to go', async () => (await db.run.count()) <= 2);
    expect((await db.run.findMany()).map(({ id }) => id).sort()).toEqual([held.id, slow.id]);
    expect(await db.inboxEntry.findMany()).toMatchObject([{ scope: 'backfill', runId: slow.id }]);
    expect(await db.runInput.findMany()).toMatchObject([{ runId: report.id, readRunId: orders.id }]);

    await world.until((await world.run('orders', day)).id, 'succeeded');
    expect(await db.partition.findMany({ where: { stale: true } })).toMatchObject([{ pipeline: 'report' }]);
  });

  it('prunes a file once no version that can still launch has it', async () => {
    const world = await startWorld({ kit: true });
    async function applyScript(script) {
      const sha256 = hash('sha256', script);
      await world.api.call(putFile, { params: { sha256 } }, { rawBody: Buffer.from(script) });
      const source = 'name: p\njobs: { a: { file: ./a.py } }';
      await world.api.call(applyBundle, { body: { file: 'p.yaml', source, files: { './a.py': sha256 } } });
      return sha256;
    }
    const stored = async () => (await world.db.storedFile.findMany()).map(({ sha256 }) => sha256).sort();
    const large = 'print(1)\n'.repeat(300_000);
    const running = await applyScript(large);
    const { id } = await world.run('p');
    const batch = await world.batchOf(id, 'a');
    await applyScript('print(2)');
    const latest = await applyScript('print(3)');

    world.clock.skip(2 * DAY_MS);
    await eventually('one to go', async () => (await stored()).length < 3);
    await world.settle();
    expect(await stored()).toEqual([running, latest].sort());
    const url = batch.request.conf['spark.flintwheel.file'];
    expect(await (await fetch(url)).text()).toBe(large);
    expect((await fetch(url.replace(running, latest))).status).toBe(404);

    await playKit(batch).run();
    expect((await fetch(url)).status).toBe(404);
    world.clock.skip(DAY_MS);
    await eventually('the other to go', async () => (await stored()).length === 1);
    expect(await stored()).toEqual([latest]);
  });
});
