// The four services in this process, on real Postgres, Kafka and a metastore, with a scripted Livy.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createToken } from '@flintwheel/api';
import { startService } from '@flintwheel/service';
import { startFaultProxy, testSettings } from '@flintwheel/testing';
import { parse } from 'yaml';
import { dataQuality } from '../../apps/data-quality/src/service';
import { heartbeatKeeper } from '../../apps/heartbeat-keeper/src/service';
import { HiveUser } from '../../libs/hive/src/test-support/hive-user';
import { publish } from '../harness/topics';
import { eventually, pipeline, startWorld } from '../harness/world';
import { startReceiver } from '../lineage/receiver';
import { dashboardQueries, read, rules } from './files';

const manual = readFileSync(join(__dirname, '../../docs/production/monitoring.md'), 'utf8');
const METRIC = /\b(?:flintwheel|process|nodejs)_[a-z_]+/g;
/** Prometheus adds these itself. */
const TARGET_LABELS = ['namespace', 'job', 'instance'];

async function scrape(urls: string[], token: string): Promise<Map<string, number>> {
  const texts = await Promise.all(
    urls.map(async (url) => {
      const response = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
      expect([response.status, response.headers.get('content-type')]).toEqual([
        200,
        expect.stringContaining('version=0.0.4'),
      ]);
      return response.text();
    }),
  );
  const samples = texts.join('\n').matchAll(/^(\w.*) (\S+)$/gm);
  return new Map([...samples].map(([, series, value]) => [series, Number(value)]));
}

/** The metrics, and the labels of those metrics, that a query names and no series has. */
function unserved(query: string, served: Map<string, number>): string[] {
  const names = query.match(METRIC) ?? [];
  const seriesOf = (name) => [...served.keys()].filter((series) => series.split('{')[0] === name);
  const labels = [...query.matchAll(/\b(?:by|on|group_left) \(([^)]*)\)|(\w+)(?:=~?|!=)"/g)].flatMap(
    ([, list, matched]) => (list ?? matched).split(/, */),
  );
  const all = names.flatMap(seriesOf);
  const isServed = (label) =>
    TARGET_LABELS.includes(label) || all.some((series) => new RegExp(`[{,]${label}=`).test(series));
  return [
    ...names.filter((name) => seriesOf(name).length === 0),
    ...labels.filter((label) => !isServed(label)),
  ];
}

it('gives each alert a unit test in which it fires, and a row in the manual', () => {
  const fired = parse(read('alerts.test.yml'))
    .tests.flatMap((test) => test.alert_rule_test)
    .filter((test) => test.exp_alerts)
    .map((test) => test.alertname);
  for (const { alert } of rules) {
    expect(fired).toContain(alert);
    expect(manual).toContain(`| \`${alert}\` |`);
  }
});

it('serves a viewer all that the rules, the dashboard and the manual name, also while Postgres is down', async () => {
  const { DATABASE_URL, HIVE_METASTORE_URI } = testSettings();
  const [receiver, postgres] = await Promise.all([startReceiver(), startFaultProxy(DATABASE_URL)]);
  const hive = new HiveUser(HIVE_METASTORE_URI);
  const world = await startWorld({
    settings: {
      OPENLINEAGE_URL: receiver.url,
      HIVE_METASTORE_URI,
      FLINTWHEEL_LAUNCH_GRACE: '1s',
      FLINTWHEEL_HEARTBEAT_INTERVAL: '200ms',
    },
  });
  const settings = {
    ...world.settings,
    DATABASE_URL: postgres.route(world.settings.DATABASE_URL),
    PORT: '0',
  };
  const [quality, keeper] = await Promise.all(
    [dataQuality, heartbeatKeeper].map((one) => startService(one, settings)),
  );
  try {
    const urls = [world.url, world.reconciler.url, quality.url, keeper.url];
    const { token } = await world.api.call(createToken, { body: { name: 'prometheus', role: 'viewer' } });
    for (const url of urls) expect((await fetch(`${url}/metrics`)).status).toBe(401);

    // The check's template cannot be filled in, which gives a verdict with no need of Spark.
    const checks = [{ table: 't', rules: [{ rowCount: { min: '{{ size }}' } }] }];
    const jobs = {
      good: {},
      bad: {},
      lost: { pool: 'one' },
      held: { checks },
      next: { pool: 'one', deadline: '1ms' },
    };
    await world.setPool('one', 1);
    await world.apply(
      pipeline('p', jobs, { params: { size: {} }, alerts: { webhook: `${world.livy.url}/no-webhook` } }),
    );
    await world.apply(pipeline('q', { only: {} }));
    const [{ id }, other] = await Promise.all([world.run('p', { size: 'many' }), world.run('q')]);
    (await world.batchOf(other.id, 'only')).finish();
    (await world.batchOf(id, 'good')).finish();
    (await world.batchOf(id, 'held')).finish();
    (await world.batchOf(id, 'bad')).finish('dead', { log: ['java.lang.OutOfMemoryError: Java heap space'] });
    world.livy.forget((await world.batchOf(id, 'lost')).name);
    await publish(world, 'triggers', ['no event']);
    await world.get(id);

    const call = (method, path, body?) =>
      fetch(keeper.url + path, {
        method,
        body: JSON.stringify(body),
        headers: { authorization: `Bearer ${world.token}` },
      });
    const { handle } = await (await call('POST', '/v1/sessions', { ttl: '10m' })).json();
    const txns = await hive.open(2);
    for (const txn of txns) expect((await call('PUT', `/v1/sessions/${handle}/txns/${txn}`)).ok).toBe(true);
    await hive.abort(txns[0]);

    const expected = {
      'flintwheel_runs{pipeline="p",state="blocked"}': 1,
      'flintwheel_runs{pipeline="q",state="running"}': 0,
      'flintwheel_jobs{state="queued"}': 1,
      'flintwheel_jobs_unknown{pipeline="p"}': 1,
      'flintwheel_jobs_gated{pipeline="p"}': 1,
      'flintwheel_jobs_late{pipeline="p"}': 1,
      'flintwheel_pool_slots{pool="one"}': 1,
      'flintwheel_pool_slots_used{pool="one"}': 1,
      'flintwheel_pool_queued_jobs{pool="one"}': 1,
      'flintwheel_runs_ended_total{pipeline="q",state="succeeded"}': 1,
      'flintwheel_runs_ended_total{pipeline="p",state="failed"}': 0,
      'flintwheel_jobs_ended_total{state="succeeded"}': 2,
      'flintwheel_attempts_ended_total{kind="batch",state="succeeded"}': 3,
      'flintwheel_attempt_failures_total{class="out-of-memory"}': 1,
      'flintwheel_check_verdicts_total{outcome="error"}': 1,
      flintwheel_checks_pending: 0,
      flintwheel_dead_letters: 1,
      flintwheel_alerts_undelivered: 4,
      flintwheel_outbox_messages: 0,
      'flintwheel_consumer_connected{consumer="data-quality"}': 1,
      'flintwheel_consumer_lag_messages{consumer="lineage"}': 0,
      'flintwheel_dependency_up{service_name="state-reconciler",dependency="OpenLineage"}': 1,
      'flintwheel_http_requests_total{service_name="job-scheduler",method="GET",route="/v1/runs/:id",status="200"}': 1,
      flintwheel_sessions: 1,
      'flintwheel_hive_holdings{kind="txn"}': 1,
      'flintwheel_hive_transactions_lost_total{fate="aborted"}': 1,
    };
    let served: Map<string, number>;
    const untilServed = (from: string[], figures: object) =>
      eventually(
        'the figures',
        async () => {
          served = await scrape(from, token);
          expect(
            Object.fromEntries(Object.keys(figures).map((series) => [series, served.get(series)])),
          ).toEqual(figures);
          return true;
        },
        60_000,
      );
    await untilServed(urls, expected);

    // The slot is temporary, and the pool keeps its connection.
    await world.db
      .$executeRaw`SELECT pg_create_physical_replication_slot('metrics_' || pg_backend_pid(), true, true)`;
    served = await scrape(urls, token);
    const queries = [...rules.map(({ expr }) => expr), ...dashboardQueries];
    expect(queries.flatMap((query) => unserved(query, served))).toEqual([]);
    const families = [...served.keys()].map((series) =>
      series.split('{')[0].replace(/_(bucket|sum|count)$/, ''),
    );
    expect(new Set(manual.match(METRIC))).toEqual(new Set(families));
    expect([...served.keys()].filter((series) => series.includes(id) || series.includes(handle))).toEqual([]);

    await postgres.refuse();
    await untilServed([keeper.url], {
      'flintwheel_dependency_up{service_name="heartbeat-keeper",dependency="Postgres"}': 0,
      'flintwheel_metrics_source_up{source="sessions"}': 0,
      flintwheel_sessions: undefined,
      flintwheel_hive_heartbeat_age_seconds: expect.any(Number),
    });
    await hive.abort(txns[1]);
  } finally {
    await postgres.restore();
    await Promise.all([quality.stop(), keeper.stop()]);
    await postgres.close();
    hive.close();
    receiver.close();
  }
});
