// Opens what each release stored, as its own build recorded it. The tests of one release follow on from
// one another, as the steps of an upgrade do.
import { createHash } from 'node:crypto';
import type { RunSummary, RunView } from '@flintwheel/api';
import { readMigrations } from '@flintwheel/database';
import { playKit, type ScriptedBatch } from '@flintwheel/testing';
import { eventually } from '../harness';
import { readTopic } from '../harness/topics';
import { releases } from './fixture';
import { type Installation, restore } from './installation';
import { lossesIn, readRows, renamed, without } from './losses';
import { loadScript } from './recording/pipelines';

/** A busy machine can take minutes to start Spark. */
const PATIENCE_MS = 600_000;
jest.setTimeout(PATIENCE_MS + 60_000);

/** Those that end by what waits for the scheduler, with no help from a test. */
const ENDING_BY_THEMSELVES = {
  reported: 'succeeded',
  reportedFailure: 'failed',
  observed: 'succeeded',
  inOutbox: 'succeeded',
  judged: 'succeeded',
  retrying: 'succeeded',
  cancelling: 'cancelled',
};

/** Tables whose content a migration turns into something else on purpose, and the test below that shows it whole. */
const CONVERTED = [
  'signing_keys', // "serves the attempts that have the release's kit"
];

/** Columns that a migration has renamed. Their values must still be the same. */
const RENAMED = { attempts: { batch_name: 'work_name' }, jobs: { executor: 'destination' } };

describe.each(releases())('an installation of release %s', (release) => {
  let old: Installation;
  /** Launched by this build. */
  const launched: ScriptedBatch[] = [];

  beforeAll(async () => {
    old = await restore(release);
    old.livy.onLaunch((batch) => {
      launched.push(batch);
      if (batch.request.conf?.['spark.flintwheel.attempt']) void playKit(batch).run();
      else batch.finish();
    });
  });

  // After a failure, the later steps would only wait in vain.
  let failedStep: string | undefined;
  const step = (name: string, act: () => Promise<void>) =>
    it(name, async () => {
      if (failedStep) throw new Error(`Not tried, as "${failedStep}" failed.`);
      failedStep = name;
      await act();
      failedStep = undefined;
    });

  const reach = (name: string, state: RunView['state'], timeoutMs?: number) =>
    old.product.waitForRun(old.story.runs[name], state, timeoutMs);
  const batchOf = ({ jobs }: RunView, job: number) =>
    old.livy.launches.find(({ name }) => name === jobs[job].attempts.at(-1)?.batchName)!;
  const get = (name: string) => old.call<RunView>('GET', `/v1/runs/${old.story.runs[name]}`);
  const succeededRuns = (pipeline: string, count: number) =>
    eventually(`${count} runs of ${pipeline}`, async () => {
      const { items } = await old.call<{ items: RunSummary[] }>('GET', `/v1/runs?pipeline=${pipeline}`);
      // Not by id, whose time is that of the recording.
      items.sort((a, b) => a.dueAt.localeCompare(b.dueAt));
      return items.filter(({ state }) => state === 'succeeded').length >= count && items;
    });

  /** `only` picks among the release's replies. What moves with time, or is worded for the moment, is left out. */
  async function lossesInAnswers(only: (path: string, answer: Partial<RunView>) => boolean) {
    const losses: string[] = [];
    for (const [path, answer] of Object.entries(old.answers) as [string, Partial<RunView>][]) {
      if (!only(path, answer)) continue;
      const fleeting = ['next', 'lastUsedAt', 'heldUp', ...(answer.endedAt === null ? ['reason'] : [])];
      if (path === '/v1/sessions') fleeting.push('expiresAt');
      if (path === '/v1/pools') fleeting.push('open', 'queued');
      losses.push(...lossesIn(path, without(answer, fleeting), await old.call('GET', path)));
    }
    return losses;
  }

  step('has applied migrations that this build holds unchanged', async () => {
    const { rows } = await old.db.query(
      'SELECT migration_name AS name, checksum FROM _prisma_migrations ORDER BY 1',
    );
    const checksums = readMigrations().map(({ name, sql }) => ({
      name,
      checksum: createHash('sha256').update(sql).digest('hex'),
    }));
    expect(rows).not.toEqual([]);
    expect(checksums.slice(0, rows.length)).toEqual(rows);
  });

  step('keeps every value of every row through `migrate`', async () => {
    const before = await readRows(old.db);
    expect(await old.product.cli('migrate')).toMatchObject({ code: 0 });
    expect(lossesIn('', without(renamed(before, RENAMED), CONVERTED), await readRows(old.db))).toEqual([]);
  });

  step('is shown by the API as the release showed it', async () => {
    const services = old.product.services.filter(({ name }) => name !== 'data-quality');
    await Promise.all(services.map((service) => service.start().then(() => service.ready())));
    const moving = Object.keys(ENDING_BY_THEMSELVES).map((name) => old.story.runs[name]);
    const isStill = (_: string, { id = '', pipeline, endedAt }: Partial<RunView>) =>
      !moving.includes(id) && (pipeline !== 'minutely' || endedAt !== null);
    expect(await lossesInAnswers(isStill)).toEqual([]);
  });

  step('lets in the tokens that it let in, and no others', async () => {
    const roles: Record<string, unknown> = {};
    for (const [name, token] of Object.entries(old.story.tokens)) {
      const headers = { Authorization: `Bearer ${token}` };
      const reply = await fetch(`${old.product.settings.FLINTWHEEL_URL}/v1/me`, { headers });
      roles[name] = reply.ok ? ((await reply.json()) as { role: string }).role : reply.status;
    }
    expect(roles).toEqual({ viewer: 'viewer', operator: 'operator', revoked: 401, expired: 401 });
  });

  step(
    'acts on the reports, verdicts and observations in Kafka and the outbox, and on its timers',
    async () => {
      for (const [name, state] of Object.entries(ENDING_BY_THEMSELVES)) await reach(name, state as never);
      expect((await get('reportedFailure')).jobs[0].attempts).toMatchObject([
        { error: 'ValueError: no rows für heute', appId: 'application_1_7' },
      ]);
      expect(batchOf(await get('cancelling'), 0).killed).toBe(true);
      expect(batchOf(await get('judged'), 1).request.args).toEqual(['14']);
      expect((await get('retrying')).jobs[0].attempts.map(({ state }) => state)).toEqual([
        'failed',
        'succeeded',
      ]);

      type Observed = { type: string; data: { runId: string; state?: string } };
      await readTopic<Observed>(old.product, 'job-reports', (events) =>
        events.some(({ data }) => data.runId === old.story.runs.inOutbox && data.state === 'success'),
      );
      await eventually('the alert that was still due', () => old.alerts.join().includes('KeyError'));
    },
  );

  step('starts one run for each trigger and each tick, whichever build saw it', async () => {
    for (const pipeline of ['requested', 'landed'])
      expect((await succeededRuns(pipeline, 2)).map(({ params }) => params.shop)).toEqual([
        'before',
        'during',
      ]);

    const ticksBefore = Object.values(old.answers).filter((run) => (run as RunView).pipeline === 'minutely');
    const ticksMs = (await succeededRuns('minutely', ticksBefore.length + 1)).map(({ dueAt }) =>
      Date.parse(dueAt),
    );
    expect(ticksMs).toEqual(ticksMs.map((_, index) => ticksMs[0] + index * 60_000));

    await old.call('POST', '/v1/pipelines/paused/resume');
    expect(await succeededRuns('paused', 1)).toHaveLength(1);

    const again = { pipeline: 'sales', params: { date: '2026-03-01' } };
    const { id } = await old.call('POST', '/v1/runs', again, { 'Idempotency-Key': 'succeeded' });
    expect(id).toBe(old.story.runs.succeeded);
  });

  step('replays its dead letters, and makes no new ones', async () => {
    const { items } = await old.call<{ items: { id: string; preview: string }[] }>('GET', '/v1/dead-letters');
    expect(items).toHaveLength(2);
    await old.call('POST', '/v1/pipelines', {
      name: 'not-yet-applied',
      jobs: { a: { file: 'hdfs:///a.py' } },
    });
    await old.call(
      'POST',
      `/v1/dead-letters/${items.find(({ preview }) => preview !== 'no JSON')?.id}/replay`,
    );
    await succeededRuns('not-yet-applied', 1);
  });

  step(
    "serves the attempts that have the release's kit, and goes on with each run's own version",
    async () => {
      const { file, conf = {} } = batchOf(await get('unclaimed'), 0).request;
      for (const url of [file, conf['spark.flintwheel.kitJar']]) expect((await fetch(url)).status).toBe(200);
      expect(await (await fetch(conf['spark.flintwheel.file'])).text()).toBe(loadScript(1));

      for (const [name, calls] of Object.entries(old.story.kitCalls)) {
        for (const { path, authorization, body } of calls)
          await old.call('POST', path, body as object, { Authorization: authorization });
        const run = await reach(name, 'succeeded');
        expect(run.jobs[0].attempts).toHaveLength(1);
        expect(batchOf(run, 1).request.args).toEqual([
          `version-${run.version}`,
          run.params.date.replaceAll('-', ''),
        ]);
      }
    },
  );

  step('ends the runs that waited for Livy, a person, a slot or an input', async () => {
    const { runs, backfills } = old.story;
    batchOf(await get('plain'), 0).finish();
    await old.call('POST', `/v1/runs/${runs.lost}/jobs/first/resolve`, { outcome: 'succeeded' });
    await old.call('POST', `/v1/runs/${runs.held}/jobs/count/waive`, { reason: 'Another holiday' });
    await old.call('PUT', '/v1/pools/narrow', { size: 2 });
    await old.call('POST', '/v1/marks', { pipeline: 'rates', params: { date: '2026-03-02' } });
    for (const name of ['plain', 'lost', 'held', 'queued', 'lacksInput']) await reach(name, 'succeeded');
    const backfill = await eventually('the end of the backfill', async () => {
      const view = await old.call<{ endedAt: string }>('GET', `/v1/backfills/${backfills.running}`);
      return view.endedAt && view;
    });
    expect(backfill).toMatchObject({ state: 'succeeded', total: 6, runs: { succeeded: 6 } });
  });

  step('runs its SQL and checks on Spark, against the measurements that it had', async () => {
    await old.product.service('data-quality').start();
    await eventually(
      'the last measurements to count',
      async () => (await old.db.query('SELECT FROM check_history')).rowCount === 4,
    );
    await old.call('PUT', '/v1/pools/sql', { size: 1 });
    const run = await reach('queuedSql', 'succeeded', PATIENCE_MS);
    expect(run.jobs[0].output).toEqual({ n: '20', day: '2026-03-20' });
    // The median of 2, 3, 10 and 14, of which the release measured all.
    expect(run.jobs[0].checks).toMatchObject({ outcome: 'pass', rules: [{}, { baseline: '6.5' }] });
    expect(batchOf(run, 1).request.args).toEqual(['20']);
  });

  step('has launched nothing twice, and still shows its past', async () => {
    const { rows } = await old.db.query(`
      SELECT pipeline, job, count(*)::int AS attempts FROM attempts JOIN runs ON runs.id = run_id
      WHERE attempts.state <> 'revoked' GROUP BY run_id, pipeline, job HAVING count(*) > 1`);
    expect(rows).toEqual([{ pipeline: 'retrying', job: 'job', attempts: 2 }]);
    const names = [...old.batches.map(({ request }) => request.name), ...launched.map(({ name }) => name)];
    expect(new Set(names).size).toBe(names.length);
    expect(await lossesInAnswers((path, { endedAt }) => Boolean(endedAt) || path.includes('audit'))).toEqual(
      [],
    );
  });
});
