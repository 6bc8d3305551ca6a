// All four services in this process, with Postgres behind a proxy, an OIDC issuer, and their logs kept.
import { randomBytes } from 'node:crypto';
import { Writable } from 'node:stream';
import { createDatabase } from '@flintwheel/database';
import { freePort } from '@flintwheel/local-stack';
import { startService } from '@flintwheel/service';
import {
  createTestDatabase,
  startFaultProxy,
  startScriptedLivy,
  testSettings,
  uniqueTopicPrefix,
} from '@flintwheel/testing';
import { eventually } from '@flintwheel/testing/product';
import winston from 'winston';
import { dataQuality } from '../../apps/data-quality/src/service';
import { heartbeatKeeper } from '../../apps/heartbeat-keeper/src/service';
import { jobScheduler } from '../../apps/job-scheduler/src/service';
import { stateReconciler } from '../../apps/state-reconciler/src/service';
import { startIssuer } from '../../libs/access/src/test-support/issuer';

export type Rig = Awaited<ReturnType<typeof startRig>>;

export async function startRig() {
  let skippedMs = 0;
  const clock = { now: () => new Date(Date.now() + skippedMs), skip: (ms) => void (skippedMs += ms) };
  const [database, livy, issuer, port] = await Promise.all([
    createTestDatabase(),
    startScriptedLivy(),
    startIssuer(clock.now),
    freePort(),
  ]);
  const postgres = await startFaultProxy(database.url);
  const settings = {
    ...issuer.settings,
    DATABASE_URL: postgres.route(database.url),
    KAFKA_BROKERS: testSettings().KAFKA_BROKERS,
    LIVY_URL: livy.url,
    FLINTWHEEL_HOST: '127.0.0.1',
    FLINTWHEEL_PUBLIC_URL: `http://127.0.0.1:${port}`,
    FLINTWHEEL_TOKEN: randomBytes(24).toString('hex'),
    FLINTWHEEL_SECRET_KEY: `s3cr3t "${randomBytes(8).toString('hex')}"`,
    FLINTWHEEL_TOPIC_PREFIX: uniqueTopicPrefix(),
    FLINTWHEEL_POLL_INTERVAL: '100ms',
    FLINTWHEEL_LOG_LEVEL: 'debug',
  };

  const logs: string[] = [];
  const stream = new Writable({ write: (line, _encoding, done) => done(void logs.push(String(line))) });
  async function start(definition, PORT = 0) {
    let parts;
    const observed = (service) => {
      service.log.clear().add(new winston.transports.Stream({ stream }));
      definition.start((parts = service));
    };
    const running = await startService(
      { ...definition, start: observed },
      { ...settings, PORT: `${PORT}` },
      clock,
    );
    await eventually('readiness', async () => (await fetch(`${running.url}/readyz`)).ok);
    return { ...running, name: definition.name, parts };
  }
  const services = await Promise.all([
    start(jobScheduler, port),
    ...[dataQuality, stateReconciler, heartbeatKeeper].map((definition) => start(definition)),
  ]);
  const [scheduler, quality, , keeper] = services;
  const db = createDatabase(database.url);

  /** `request` is such as `POST /v1/runs`. A body that is text is sent as it is. */
  async function call(token, request, body?, service = scheduler) {
    const [method, path] = request.split(' ');
    const reply = await fetch(service.url + path, {
      method,
      redirect: 'manual',
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      body: typeof body === 'object' ? JSON.stringify(body) : body,
    });
    const text = await reply.text();
    const isJson = text !== '' && /json/.test(reply.headers.get('content-type'));
    return {
      status: reply.status,
      headers: reply.headers,
      text,
      body: isJson ? JSON.parse(text) : undefined,
    };
  }
  const admin = (request, body?, service?) => call(settings.FLINTWHEEL_TOKEN, request, body, service);

  return {
    ...{
      clock,
      livy,
      issuer,
      postgres,
      settings,
      logs,
      services,
      scheduler,
      quality,
      keeper,
      db,
      call,
      admin,
    },
    newToken: async (name, role, expiresIn?) =>
      (await admin('POST /v1/tokens', { name, role, expiresIn })).body.token,
    /** Applies a pipeline of one job, runs it, and gives the run and its batch. */
    async launch(name, job = {}, token = settings.FLINTWHEEL_TOKEN) {
      await admin('POST /v1/pipelines', { name, jobs: { a: { file: `hdfs:///${name}.py`, ...job } } });
      const { body: run } = await call(token, 'POST /v1/runs', { pipeline: name });
      const attempt = await eventually('an attempt', () =>
        db.attempt.findFirst({ where: { runId: run.id } }),
      );
      return { run, batch: await livy.waitForLaunch((batch) => batch.name === attempt.workName) };
    },
    /** The record, oldest first, once it has that many finished entries that pass the filter. */
    audit: (filter, count) =>
      eventually(`${count} entries of ${filter}`, async () => {
        const { items } = (await admin(`GET /v1/audit?${filter}`)).body;
        return items.length >= count && items.every(({ status }) => status) && items.reverse();
      }),
    async close() {
      await Promise.all([livy.close(), issuer.close(), ...services.map((service) => service.stop())]);
      await Promise.all([db.$disconnect(), postgres.close()]);
      await database.drop();
    },
  };
}
