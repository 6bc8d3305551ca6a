// Long names, large graphs and a phone. These add to the scene, and so come last.
import { applyBundle, getQualityHistory, getSystem, listQuality, rerun, setPool } from '@flintwheel/api';
import { eventually } from '@flintwheel/testing/product';
import { button, goTo, openConsole, shows } from './browser';
import { DAYS, type Scene } from './scene';

export const LONG = 'a_very_long_name_'.repeat(6).slice(0, 100);
const PHONE = { viewport: { width: 390, height: 800 }, hasTouch: true };
const file = 'hdfs:///job.py';

/** Runs a pipeline with a long name, in which the job at `failing` fails and those before it succeed. */
export async function runLarge(scene: Scene, name: string, count: number, failing: number): Promise<string> {
  const nameOf = (index) => (index === failing ? 'ingest' : index === 0 ? LONG : `job_${index}`);
  const jobOf = (index) => ({
    file,
    args: [DAYS[2], 'NO'],
    needs: index === failing || index === 0 ? [] : [nameOf(index < 40 ? index - 1 : failing)],
  });
  const jobs = Object.fromEntries(Array.from({ length: count }, (_, index) => [nameOf(index), jobOf(index)]));
  await scene.apply({ name, owner: LONG, params: { shop: { type: 'string' } }, jobs });
  const { id } = await scene.product.run(name, { shop: LONG });
  await scene.product.waitForRun(id, (run) => run.jobs[failing].state === 'failed');
  return id;
}

export function testExtremes(sceneOf: () => Scene): void {
  it('keeps every column in view beside a name of 100 characters, and opens a large run readably at its failed job', async () => {
    const scene = sceneOf();
    const runs = [await runLarge(scene, LONG, 40, 30), await runLarge(scene, 'wide', 1000, 700)];
    const page = await openConsole(scene.product, '/nowhere');
    for (const path of ['/', '/pipelines', '/runs']) {
      await goTo(page, path);
      await shows(page, LONG);
      const overflowing = `[document.documentElement, ...document.querySelectorAll('.table')].filter((box) => box.scrollWidth > box.clientWidth).length`;
      expect([path, await page.evaluate(overflowing)]).toEqual([path, 0]);
    }
    for (const id of runs) {
      await goTo(page, `/runs/${id}`);
      await shows(page, id);
      for (const [frame, leastHeight] of [
        ['.graph', 30],
        ['.timeline', 10],
      ] as const) {
        await eventually(`the failed job in ${frame}`, async () => {
          const outer = await page.locator(frame).boundingBox();
          const inner = await page
            .locator(`${frame} [aria-current]`)
            .filter({ hasText: 'ingest' })
            .boundingBox();
          const isWithin = (at, size) =>
            inner[at] >= outer[at] && inner[at] + inner[size] <= outer[at] + outer[size] + 1;
          return isWithin('x', 'width') && isWithin('y', 'height') && inner.height >= leastHeight;
        });
      }
    }
    const phone = await openConsole(scene.product, '/nowhere', PHONE);
    for (const path of ['/', '/pipelines', `/pipelines/${LONG}`, `/runs/${runs[0]}`]) {
      await goTo(phone, path);
      await shows(phone, LONG);
      expect([path, await phone.evaluate('document.documentElement.scrollWidth')]).toEqual([path, 390]);
    }
  });

  it('gives a live run an address that opens on the same job and attempt later, follows its log, and says what a run lacks', async () => {
    const scene = sceneOf();
    await scene.apply({ name: 'live', jobs: { upload: { file }, confirm: { file, needs: ['upload'] } } });
    const { id } = await scene.product.run('live');
    const page = await openConsole(scene.product, `/runs/${id}`);
    await page.waitForURL(`/runs/${id}?job=upload&attempt=1`);
    const copied = page.url();
    await shows(page, 'Finished task 119.0');
    const batch = scene.livy.launches.findLast(({ name }) => name.startsWith('live.'));
    batch.print(['a line that came later']);
    await page.getByRole('group', { name: 'Log' }).getByText('a line that came later').waitFor();
    await button(page, 'Show what it was launched with').click();
    await page.getByLabel('Launched with').getByText(`file: ${file}`).waitFor();

    const following = await openConsole(scene.product, `/runs/${id}`);
    await following.waitForURL(copied);
    batch.finish();
    await following.waitForURL(/job=confirm&attempt=1/);
    await goTo(following, copied);
    await following.getByRole('heading', { name: 'upload succeeded' }).waitFor();
    for (const [search, text] of [
      ['job=nope', 'This run has no job nope.'],
      ['job=upload&attempt=9', 'The job upload has no attempt 9.'],
    ]) {
      await goTo(page, `/runs/${id}?${search}`);
      await shows(page, text);
      expect(await page.getByRole('group', { name: 'Log' }).count()).toBe(0);
    }
  });

  it('takes a value with a comma as one, and opens the dialog at the first click after typing', async () => {
    const scene = sceneOf();
    await scene.apply({
      name: 'cities',
      timezone: 'Asia/Tokyo',
      params: { hour: { type: 'hour' }, city: { type: 'string' } },
      jobs: { a: { file } },
    });
    const page = await openConsole(
      scene.product,
      '/pipelines/cities/backfill?from=2026-12-30T09&to=2026-12-30T09',
    );
    await page.getByText('A range to run, in Asia/Tokyo').waitFor();
    await page.getByLabel('Values of city').fill('Berlin, Mitte,\n\nOslo\n');
    await page.getByLabel('To', { exact: true }).fill(' 2026-12-30T10 ');
    await button(page, 'Backfill').click();
    await page
      .getByRole('dialog')
      .filter({ hasText: '4 partitions' })
      .getByText('city "Berlin, Mitte", Oslo')
      .waitFor();
    await page.keyboard.press('Escape');

    await button(page, 'Run').click();
    await page.getByRole('dialog').getByLabel('hour').fill('2026-12-30T09');
    await page.getByRole('dialog').getByLabel('city').fill('Oslo');
    await page.getByText('2026-12-30 09:00 Asia/Tokyo, which is stored as 2026-12-30T00:00Z').waitFor();
  });

  it('shows what was applied with a definition, and no change between a version and itself', async () => {
    const scene = sceneOf();
    const source = JSON.stringify({
      name: 'queries',
      vars: { db: 'dev' },
      jobs: { a: { sqlFile: './q.sql' } },
    });
    for (const [db, sql] of [
      ['test', 'SELECT 1'],
      ['prod', 'SELECT 2'],
    ])
      await scene.api.call(applyBundle, {
        body: { file: 'q.json', source, vars: { db }, sqlFiles: { './q.sql': sql } },
      });
    const page = await openConsole(scene.product, '/pipelines/queries/definition?against=1');
    for (const line of ['-db: test', '+db: prod', '-SELECT 1', '+SELECT 2']) await shows(page, line);
    await goTo(page, '/pipelines/queries/definition?version=2&against=2');
    await page.getByRole('group', { name: 'Definition' }).getByText('db: prod').waitFor();
  });

  it('reads a chart exactly, opens it past a failure that was repaired, and works by touch', async () => {
    const scene = sceneOf();
    scene.world.isBroken = false;
    const repaired = await scene.api.call(rerun, {
      params: { id: scene.runs[`${DAYS[2]} FR`] },
      body: { from: 'clean' },
    });
    await scene.until(repaired.id, 'succeeded');
    const where = JSON.stringify({ date: DAYS[2], country: 'FR' });
    const { rules } = await scene.api.call(getQualityHistory, {
      params: { name: 'sales' },
      query: { where },
    });
    expect(rules[1].points).toMatchObject([
      { outcome: 'fail', superseded: true },
      { outcome: 'pass', superseded: false },
    ]);
    expect((await scene.api.call(listQuality, {})).items[0].notable.runId).toBe(scene.runs[`${DAYS[1]} FR`]);

    await scene.db.$executeRaw`
      UPDATE check_verdicts SET rules = jsonb_set(jsonb_set(rules, '{0,value}', '"1000030"'), '{0,bounds}', '{"min":"1000010","max":"1000060"}')`;
    const page = await openConsole(scene.product, '/pipelines/sales/quality?p.country=FR', PHONE);
    const [count, range] = ['rowCount', 'range(amount)'].map((name) =>
      page.getByRole('figure').filter({ hasText: name }),
    );
    await count.getByText('It was judged by: at least 1,000,010 and at most 1,000,060 rows').waitFor();
    await count.getByText('now at least 100 rows').waitFor();
    await count.getByText('1,000,040', { exact: true }).waitFor();
    await range.getByText('Failed on 6 of 500 rows').waitFor();
    const frame = await range.getByRole('img', { name: 'did not pass' }).boundingBox();
    for (const label of await range.locator('.visx-axis-bottom text').all()) {
      const { x, width } = await label.boundingBox();
      expect(x + width).toBeLessThanOrEqual(frame.x + frame.width);
    }
    await range.getByRole('img', { name: 'did not pass' }).tap({ position: { x: 45, y: 110 } });
    await range.getByRole('link', { name: DAYS[0] }).waitFor();

    await button(page, 'Go to… /').tap();
    await button(page.getByRole('dialog'), 'Close').tap();
    await page.getByRole('dialog').waitFor({ state: 'detached' });
  });

  it('names the owner of a session and finds what is on screen, and explains a replaced replica and a closed pool', async () => {
    const { db, api, product } = sceneOf();
    const holdings = { create: { kind: 'txn', id: 17n, state: 'held' } };
    await db.session.create({
      data: { handle: crypto.randomUUID(), cluster: 'Lake', openedBy: 'analyst', ttlMs: 60_000, holdings },
    });
    const page = await openConsole(product, '/sessions');
    for (const search of [' lake ', 'ANALYST', '#17, held']) {
      await page.getByRole('searchbox').fill(search);
      await eventually(
        'one session',
        async () => (await page.getByRole('group', { name: 'Sessions' }).getByRole('row').count()) === 2,
      );
      await shows(page, 'analyst with a lease');
    }

    const seenAt = new Date(Date.now() - 1_800_000);
    const readiness = { status: 'ok', dependencies: {}, details: {} };
    await db.presence.create({
      data: {
        id: crypto.randomUUID(),
        service: 'job-scheduler',
        host: 'gone',
        pid: 1,
        readiness,
        startedAt: seenAt,
        seenAt,
      },
    });
    expect((await api.call(getSystem, {})).services[0].replicas.at(-1).state).toBe('replaced');
    await api.call(setPool, { params: { name: 'shut' }, body: { size: 0 } });
    await goTo(page, '/system');
    await shows(page, 'another has started since');
    await page.getByRole('row', { name: 'shut closed' }).waitFor();
  });
}
