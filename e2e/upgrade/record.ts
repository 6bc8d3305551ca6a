// Records what a release stores, for the upgrade test:
//   FLINTWHEEL_TEST_STACK=.flintwheel/env npx tsx e2e/upgrade/record.ts COMMIT [A BUILT CHECKOUT OF IT]
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import type { RunSummary, RunView } from '@flintwheel/api';
import { Client } from 'pg';
import { busOf } from '../harness/topics';
import { endContexts } from './contexts';
import { RELEASES, replaceAll, STAND_INS } from './fixture';
import { readKafka } from './recording/kafka-state';
import { Scene } from './recording/scene';
import { type Stage, startStage } from './recording/stage';

const output = (command: string, args: string[], options = {}) =>
  execFileSync(command, args, { encoding: 'utf8', maxBuffer: 2 ** 28, ...options });

function checkOut(commit: string, folder: string): void {
  output('git', ['archive', '--output', join(folder, 'source.tar'), commit]);
  output('tar', ['-xf', 'source.tar'], { cwd: folder });
  output('npm', ['ci'], { cwd: folder });
}

async function askEverything({ call }: Stage, scene: Scene): Promise<Record<string, unknown>> {
  const answers: Record<string, unknown> = {};
  const ask = async <Reply>(path: string) => (answers[path] = await call<Reply>('GET', path));
  for (const list of ['pools', 'tokens', 'audit?limit=1000', 'dead-letters', 'backfills', 'sessions'])
    await ask(`/v1/${list}`);
  await ask(scene.statement);
  await ask('/v1/pipelines/totals/quality');
  for (const { name } of (await ask<{ items: { name: string }[] }>('/v1/pipelines')).items)
    await ask(`/v1/pipelines/${name}`);
  for (const version of [1, 2]) await ask(`/v1/pipelines/sales?version=${version}`);
  for (const { id } of (await call<{ items: RunSummary[] }>('GET', '/v1/runs?limit=1000')).items)
    await ask<RunView>(`/v1/runs/${id}`);
  await ask(`/v1/runs/${scene.story.runs.failed}/jobs/load/log`);
  return answers;
}

/** Plain SQL that any client can run. */
const dump = (url: string) =>
  output('pg_dump', ['--inserts', '--no-owner', '--no-privileges', url], {
    env: { ...process.env, PGTZ: 'UTC' },
  }).replace(/^(--.*|\\(un)?restrict .*)\n+/gm, '');

async function record(commit: string, checkout: string): Promise<void> {
  const stage = await startStage(checkout);
  const { product, livy } = stage;
  const { settings } = product;
  const prefix = settings.FLINTWHEEL_TOPIC_PREFIX;
  const bus = busOf(product);
  const db = new Client(settings.DATABASE_URL);
  try {
    await db.connect();
    await bus.withAdmin((admin) =>
      admin.createTopics({
        topics: [{ topic: `${prefix}.landed`, numPartitions: 2 }],
        waitForLeaders: false,
      }),
    );
    for (const service of product.services) await service.start();
    for (const service of product.services) await service.ready();
    const scene = new Scene(stage, db);
    await scene.use();
    const answers = await askEverything(stage, scene);
    await scene.stop();

    const asJson = (value: unknown) => `${JSON.stringify(value, null, 1)}\n`;
    const files = {
      'story.json': asJson({ commit, stoppedAt: new Date(), ...scene.story }),
      'answers.json': asJson(answers),
      'database.sql': dump(settings.DATABASE_URL),
      'kafka.json': asJson(await bus.withAdmin((admin) => readKafka(bus.kafka, admin, prefix))),
      'livy.json': asJson(livy.batches().map(({ request, state, appId }) => ({ request, state, appId }))),
    };
    const actual = {
      prefix,
      scheduler: settings.FLINTWHEEL_URL,
      keeper: settings.FLINTWHEEL_KEEPER_URL,
      brokers: settings.KAFKA_BROKERS,
    };
    const folder = join(RELEASES, commit);
    mkdirSync(folder, { recursive: true });
    for (const [name, text] of Object.entries(files)) {
      writeFileSync(join(folder, name), replaceAll(text, actual, STAND_INS));
      const local = [checkout, `${homedir()}/`, `${tmpdir()}/`, hostname()].find((own) => text.includes(own));
      if (local) console.error(`${name} names ${local}, which belongs to this machine. Do not commit it.`);
      if (local) process.exitCode = 1;
    }
    console.log(`Recorded ${folder}`);
  } finally {
    await Promise.all(product.services.map((service) => service.stop()));
    await endContexts(settings.DATABASE_URL);
    await Promise.all([db.end(), stage.reporter.close()]);
    await product.close();
  }
}

async function main([revision, built]: string[]): Promise<void> {
  if (!revision) throw new Error('Name the commit to record.');
  const commit = output('git', ['rev-parse', '--short=7', revision]).trim();
  if (built) return record(commit, built);
  const folder = mkdtempSync(join(tmpdir(), 'flintwheel-release-'));
  try {
    checkOut(commit, folder);
    await record(commit, folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

void main(process.argv.slice(2));
