// Twelve days go through two tables while services and drivers are killed.
import { setTimeout as sleep } from 'node:timers/promises';
import { getRun } from '@flintwheel/api';
import { oneOf, seeded } from '../chaos/random';
import { eventually } from '../harness';
import { define, PATIENCE_MS } from '../harness/warm-sql';
import { createTable, kindOf, rows } from './kinds';
import { act, held } from './publishing';
import { contextPids, lib, product, useLake } from './rig';

useLake(['iceberg', 's3']);

const DAYS = Array.from({ length: 12 }, (_, day) => 10 + day);
const BAD = [11, 15, 20];
const KILLS = 30;
const SEED = process.env.FLINTWHEEL_TEST_SEED ?? '1';

test('no reader sees a bad row or a part of a day, and each good day is there once', async () => {
  const tables = await Promise.all(
    ['iceberg on s3', 'parquet on s3'].map((title) => createTable(kindOf(title))),
  );
  const amount = `if(:day IN (${BAD}) AND id = 77, -1, 1)`;
  // Appends, in two statements, so that a repeat or a part would show.
  const sql = [...tables, ...tables].map(
    ({ name }) => `INSERT INTO ${name} ${rows('{{ day }}', 100, amount)}`,
  );
  const checks = tables.flatMap(({ name }) => held(name).checks);
  const write = {
    sql: sql.join(';\n'),
    checks,
    publish: 'afterChecks',
    retries: 20,
    retryDelay: '1s',
    maxRetryDelay: '1s',
    onUnknown: 'retry',
  };
  await define(product, {
    name: 'storm',
    params: { day: { type: 'int' } },
    maxActiveRuns: 3,
    jobs: { write },
  });
  const watches = await Promise.all(tables.map(({ watch }) => watch()));
  const ids = [];
  for (const day of DAYS) ids.push((await product.run('storm', { day: String(day) })).id);

  const random = seeded(SEED, 'kills');
  const isOpen = async () =>
    (await lib.db.job.count({ where: { blocked: false, state: { not: 'succeeded' } } })) > 0;
  const isPublishing = () => lib.db.job.count({ where: { hold: 'publication' } });
  const kills = [];
  while (kills.length < KILLS && (await isOpen())) {
    // Every other kill waits for a publication, which is a small part of a run.
    if (kills.length % 2)
      await eventually('a publication', async () => (await isPublishing()) || !(await isOpen()), PATIENCE_MS);
    await sleep(random(kills.length % 2 ? 1500 : 5000));
    const service = kills.length % 3 === 0 ? undefined : oneOf(random, product.services);
    kills.push(service?.name ?? 'driver');
    if (service) await service.kill().then(() => service.start());
    else for (const pid of await contextPids().catch(() => [])) process.kill(pid, 'SIGKILL');
  }
  process.stderr.write(`Killed: ${kills.join(', ')}\n`);
  expect(kills.filter((name) => name === 'driver').length).toBeGreaterThan(2);

  for (const [index, id] of ids.entries()) {
    const isBad = BAD.includes(DAYS[index]);
    // A round of checks that loses three contexts, and an attempt that is unknown too often, wait for a person.
    await eventually(
      `the end of day ${DAYS[index]}`,
      async () => {
        const [job] = (await product.api.call(getRun, { params: { id } })).jobs;
        if (isBad ? job.blocked && job.checks?.outcome === 'fail' : job.state === 'succeeded') return true;
        if (job.state === 'unknown') await product.cli('resolve', id, 'write', 'retry');
        else if (job.blocked) await product.cli('recheck', id, 'write');
        return false;
      },
      PATIENCE_MS,
    );
    if (isBad) await act('cancel', id);
  }
  await eventually('the discards', async () => (await lib.db.heldTable.count()) === 0, PATIENCE_MS);

  const good = DAYS.filter((day) => !BAD.includes(day)).map((day) => `${day} 200 200`);
  for (const stop of watches) {
    const { seen, errors } = await stop();
    const states = seen.map((state) => state.split(', ').filter(Boolean));
    expect(errors).toEqual([]);
    // Each state has all the days of the one before.
    for (const [index, state] of states.entries())
      expect(state).toEqual(expect.arrayContaining(states[index - 1] ?? []));
    expect(states.at(-1)).toEqual(good);
  }
}, 1_500_000);
