// Uses a release until it holds some of everything, and stops it with work under way.
// Add to the scene, and keep its names: one test plays on the recordings of all releases.
import type { RunSummary, RunView } from '@flintwheel/api';
import type { Client } from 'pg';
import { HiveUser } from '../../../libs/hive/src/test-support/hive-user';
import type { Story } from '../fixture';
import { loadScript, others, runRequested, sales } from './pipelines';
import type { Stage } from './stage';

export class Scene {
  readonly story: Omit<Story, 'commit' | 'stoppedAt'> = {
    runs: {},
    backfills: {},
    tokens: {},
    session: '',
    kitCalls: {},
  };
  statement = '';
  private readonly topics: Record<'triggers' | 'landed', string>;

  constructor(
    private readonly stage: Stage,
    private readonly db: Client,
  ) {
    const prefix = stage.product.settings.FLINTWHEEL_TOPIC_PREFIX;
    this.topics = { triggers: `${prefix}.triggers`, landed: `${prefix}.landed` };
  }

  /** All that is done while the scheduler runs. */
  async use(): Promise<void> {
    const { call, livy, playKit } = this.stage;
    // The jobs of these pipelines succeed at once. The others wait for the scene.
    livy.onLaunch((batch) => {
      if (/minutely|requested|landed|history|priced|publish/.test(batch.name)) void playKit(batch).run();
    });
    for (const definition of others(this.topics.landed)) await call('POST', '/v1/pipelines', definition);
    await Promise.all([this.runSql(), this.runSales(), this.backfill(), this.grantAccess(), this.trigger()]);
    await this.runWithoutKit();
    await this.ended('minutely', 1);

    await call('PUT', '/v1/pools/sql', { size: 1 });
    await this.stage.product.service('data-quality').stop();
    await this.stage.reach(
      await this.run('judged', 'totals', 14),
      ({ jobs }) => jobs[0].state === 'checking',
    );
    await call('PUT', '/v1/pools/sql', { size: 0 });
    await this.run('queuedSql', 'totals', 20);

    const retrying = await this.run('retrying', 'retrying');
    await playKit(await this.stage.batchOf(retrying, 'job')).run('failed', { error: 'The first try fails.' });
    await this.stage.reach(retrying, ({ jobs }) => jobs[0].attempts[0].endedAt);
  }

  /** The world goes on while the services stop, one after another. */
  async stop(): Promise<void> {
    const { product, reporter, livy, nowhere } = this.stage;
    const batchOf = async (run: string) => {
      const { rows } = await this.db.query('SELECT work_name FROM attempts WHERE run_id = $1', [
        this.story.runs[run],
      ]);
      return livy.batch(rows[0].work_name)!;
    };
    await product.service('job-scheduler').stop();

    await reporter.report(await batchOf('reported'), 'succeeded');
    await reporter.report(await batchOf('reportedFailure'), 'failed', 'ValueError: no rows für heute');
    await reporter.send(this.topics.triggers, 'a', runRequested('before', 'requested', { shop: 'before' }));
    await reporter.send(this.topics.triggers, 'b', runRequested('during', 'requested', { shop: 'during' }));
    await reporter.send(this.topics.landed, 'b', '{"shop": "during"}');
    (await batchOf('observed')).finish();
    await product.service('data-quality').start();
    await this.stored(`check_verdicts WHERE run_id = '${this.story.runs.judged}'`);
    await this.stored(`batch_observations JOIN attempts ON id = attempt_id
      WHERE run_id = '${this.story.runs.observed}' AND batch_observations.state = 'success'`);
    await this.stored('(SELECT) one WHERE NOT EXISTS (SELECT FROM outbox)');

    const reconciler = product.service('state-reconciler');
    reconciler.settings.KAFKA_BROKERS = nowhere;
    await reconciler.restart();
    (await batchOf('inOutbox')).finish();
    await this.stored('outbox');
    await Promise.all(product.services.map((service) => service.stop()));
  }

  private stored(rows: string) {
    return this.stage.until(rows, async () => (await this.db.query(`SELECT FROM ${rows}`)).rowCount);
  }

  private ended(pipeline: string, count: number) {
    return this.stage.until(`${count} runs of ${pipeline}`, async () => {
      const path = `/v1/runs?pipeline=${pipeline}&state=succeeded`;
      return (await this.stage.call<{ items: RunSummary[] }>('GET', path)).items.length >= count;
    });
  }

  private async run(name: string, pipeline: string, day?: number): Promise<string> {
    const params = day ? { date: `2026-03-${String(day).padStart(2, '0')}` } : {};
    const { id } = await this.stage.call(
      'POST',
      '/v1/runs',
      { pipeline, params },
      { 'Idempotency-Key': name },
    );
    return (this.story.runs[name] = id);
  }

  private async runSql(): Promise<void> {
    const { call, reach, until } = this.stage;
    await call('PUT', '/v1/pools/sql', { size: 4 });
    await reach(await this.run('checked', 'totals', 10), 'succeeded');
    const [waived, held] = [await this.run('waived', 'totals', 2), await this.run('held', 'totals', 3)];
    await Promise.all([reach(waived, 'blocked'), reach(held, 'blocked')]);
    await call('POST', `/v1/runs/${waived}/jobs/count/waive`, { reason: 'A holiday' });
    await reach(waived, 'succeeded');

    const open = () => call<{ handle: string }>('POST', '/v1/sessions', { ttl: '1d', cluster: 'spark' });
    // Only a closed session has a transaction: on the test's metastore, its id would be somebody else's.
    const closed = `/v1/sessions/${(await open()).handle}`;
    const hive = new HiveUser(this.stage.product.settings.HIVE_METASTORE_URI);
    const [txn] = await hive.open(1).finally(() => hive.close());
    await call('PUT', `${closed}/txns/${txn}`);
    await call('DELETE', closed);
    const session = `/v1/sessions/${(this.story.session = (await open()).handle)}`;
    const { id } = await call('POST', `${session}/statements`, { sql: "SELECT 42 AS answer, 'ü' AS text" });
    this.statement = `${session}/statements/${id}`;
    await until('a result', async () => (await call<RunView>('GET', this.statement)).state === 'succeeded');
  }

  private async runSales(): Promise<void> {
    const { product, call, batchOf, reach, playKit, livy, overhear } = this.stage;
    const apply = (version: number) => product.apply(sales(version), { 'load.py': loadScript(version) });
    const launch = async (name: string, day: number) => {
      const id = await this.run(name, 'sales', day);
      const batch = await batchOf(id, 'load');
      await this.stored(`batch_observations JOIN attempts ON id = attempt_id WHERE run_id = '${id}'`);
      return { id, batch, kit: playKit(batch) };
    };
    const claimed = async (name: string, day: number) => {
      const launched = await launch(name, day);
      launched.batch.appId = `application_1_${day}`;
      await launched.kit.claim();
      return launched;
    };

    await apply(1);
    const succeeded = await launch('succeeded', 1);
    livy.forget(succeeded.batch.name);
    await playKit(await batchOf(succeeded.id, 'load', 2)).run();
    await playKit(await batchOf(succeeded.id, 'report')).run();
    const failed = await launch('failed', 2);
    failed.batch.print(['Reading the orders', 'KeyError: shop']);
    await failed.kit.run('failed', { error: 'Traceback (most recent call last):\nKeyError: shop' });
    const cancelled = await claimed('cancelled', 3);
    await call('POST', `/v1/runs/${cancelled.id}/cancel`);
    await Promise.all([
      reach(succeeded.id, 'succeeded'),
      reach(failed.id, 'failed'),
      reach(cancelled.id, 'cancelled'),
    ]);

    const { kitCalls } = this.story;
    kitCalls.unclaimed = await overhear((await launch('unclaimed', 4)).batch, async (kit) => {
      await kit.claim();
      await kit.report('succeeded');
    });
    kitCalls.claimed = await overhear((await claimed('claimed', 5)).batch, (kit) => kit.report('succeeded'));

    await apply(2);
    await claimed('reported', 6);
    await claimed('reportedFailure', 7);
    const forgotten = await claimed('forgotten', 8);
    livy.forget(forgotten.batch.name);
    await reach(forgotten.id, 'blocked');
    kitCalls.forgotten = await overhear(forgotten.batch, (kit) => kit.report('succeeded'));
    const cancelling = await claimed('cancelling', 9);
    livy.failNext('delete', 'error-before', {
      match: (name) => name === cancelling.batch.name,
      times: Infinity,
    });
    await call('POST', `/v1/runs/${cancelling.id}/cancel`);
    await apply(3);
  }

  private async runWithoutKit(): Promise<void> {
    const { batchOf, livy, reach } = this.stage;
    await batchOf(await this.run('plain', 'plain'), 'first');
    await batchOf(await this.run('observed', 'plain-observed'), 'first');
    await batchOf(await this.run('inOutbox', 'plain-in-outbox'), 'first');
    const lost = await this.run('lost', 'plain-lost');
    livy.forget((await batchOf(lost, 'first')).name);
    await reach(lost, 'blocked');
  }

  private async backfill(): Promise<void> {
    const { call, until } = this.stage;
    const start = async (name: string, from: string, to: string) =>
      (this.story.backfills[name] = (
        await call('POST', '/v1/backfills', { pipeline: 'history', from, to })
      ).id);
    const endOf = (id: string) =>
      until('a backfill', async () => (await call<RunView>('GET', `/v1/backfills/${id}`)).endedAt);

    await call('PUT', '/v1/pools/narrow', { size: 2 });
    await endOf(await start('succeeded', '2026-01-01', '2026-01-02'));
    await call('PUT', '/v1/pools/narrow', { size: 0 });
    const cancelled = await start('cancelled', '2026-01-10', '2026-01-12');
    await call('POST', `/v1/backfills/${cancelled}/cancel`);
    await endOf(cancelled);
    await this.run('queued', 'history', 1);
    await this.stored(`runs WHERE backfill_id = '${await start('running', '2026-02-01', '2026-02-06')}'`);

    await call('POST', '/v1/marks', { pipeline: 'rates', params: { date: '2026-03-01' } });
    await this.ended('priced', 1);
    await this.run('lacksInput', 'priced', 2);
  }

  private async grantAccess(): Promise<void> {
    const { call } = this.stage;
    const wanted = [
      { name: 'viewer', role: 'viewer' },
      { name: 'operator', role: 'operator', expiresIn: '7d' },
      { name: 'revoked', role: 'admin' },
      { name: 'expired', role: 'admin', expiresIn: '1s' },
    ];
    for (const body of wanted)
      this.story.tokens[body.name] = (await call<{ token: string }>('POST', '/v1/tokens', body)).token;
    await call('POST', '/v1/tokens/revoked/revoke');
    const asViewer = { Authorization: `Bearer ${this.story.tokens.viewer}` };
    await call('POST', '/v1/pipelines/sales/pause', {}, asViewer).catch(() => 'refused, and on the record');
  }

  private async trigger(): Promise<void> {
    const { call, reporter } = this.stage;
    await call('DELETE', '/v1/pipelines/removed');
    await call('POST', '/v1/pipelines/paused/pause');
    await reporter.send(this.topics.triggers, 'a', runRequested('before', 'requested', { shop: 'before' }));
    await reporter.send(this.topics.triggers, 'c', runRequested('held', 'paused'));
    await reporter.send(this.topics.triggers, 'd', runRequested('early', 'not-yet-applied'));
    await reporter.send(this.topics.triggers, 'e', 'no JSON');
    await reporter.send(this.topics.landed, 'a', '{"shop": "before"}');
    await Promise.all([this.ended('requested', 1), this.ended('landed', 1), this.stored('held_requests')]);
    await this.stored('dead_letters OFFSET 1');
  }
}
