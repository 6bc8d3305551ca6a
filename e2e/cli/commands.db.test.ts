import { dropDeadLetter, getFile, listDeadLetters, listPipelines } from '@flintwheel/api';
import { playKit, type ScriptedLivy, startScriptedLivy } from '@flintwheel/testing';
import { createHash, randomBytes } from 'node:crypto';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { eventually, type Product, startProduct } from '../harness';

const TRACEBACK = 'Traceback (most recent call last):\n\u001b]0;owned\u0007\u009b2JValueError: no rows';

let livy: ScriptedLivy;
let product: Product;
/** A job fails while its first argument is in here. One whose argument is `hold` waits for its test. */
const broken = new Set<string>();

beforeAll(async () => {
  livy = await startScriptedLivy({
    onLaunch(batch) {
      const [word] = batch.request.args ?? [];
      batch.appId = `application_1_${batch.id}`;
      batch.print([`\u001b[31mplaying\u001b[0m ${word}\u001b[2J`]);
      if (broken.has(word)) void playKit(batch).run('failed', { error: TRACEBACK });
      else if (word !== 'hold') void playKit(batch).run();
    },
  });
  product = await startProduct({
    livy,
    settings: { FLINTWHEEL_LAUNCH_GRACE: '2s', FLINTWHEEL_REPORT_GRACE: '1s' },
  });
});

const twoSteps = (name, more = '') => `
name: ${name}
params: { word: { type: string } }
${more}
jobs:
  load: { file: "hdfs:///load.py", args: [load] }
  sum: { file: "hdfs:///sum.py", args: ["{{ word }}"], needs: [load] }
`;

async function json(...args) {
  const result = await product.cli(...args, '--json');
  if (result.code !== 0) throw new Error(`${args.join(' ')} ended with ${result.code}: ${result.stderr}`);
  return result.json();
}

const storedNames = async () => (await product.api.call(listPipelines, {})).items.map(({ name }) => name);
const heldBatchOf = (run) =>
  livy.waitForLaunch(
    ({ request }) => request.args?.[0] === 'hold' && request.conf?.['spark.flintwheel.run'] === run.id,
  );

describe('apply', () => {
  it('stores a folder with its local files and vars, and makes a version only of a change', async () => {
    const jar = randomBytes(3_000_000);
    await product.write({
      'team/a report.yaml': `
name: report
vars: { root: /dev }
waitsFor: [{ pipeline: source }]
jobs: { only: { file: ./code/job.py, jars: [../common.jar], args: ["{{ root }}"] } }`,
      'team/source.yaml': 'name: source\njobs: { only: { file: ./code/job.py } }',
      'team/code/job.py': 'print(1)\n',
      'common.jar': jar,
      'prod.yaml': 'root: /prod\n',
    });
    const apply = async () => (await json('apply', 'team', '--vars', 'prod.yaml')).items;
    expect(await apply()).toMatchObject([
      { name: 'source', version: 1, changed: true, warnings: [] },
      { name: 'report', version: 1, changed: true, warnings: [] },
    ]);
    const sha256 = createHash('sha256').update(jar).digest('hex');
    expect(await product.api.call(getFile, { params: { sha256 } })).toMatchObject({ sizeBytes: jar.length });

    await product.write({ 'common.jar': 'another' });
    expect(await apply()).toMatchObject([
      { version: 1, changed: false },
      { version: 2, changed: true },
    ]);

    expect(await json('mark', 'source')).toMatchObject({ state: 'succeeded' });
    await product.waitForRun((await product.run('report')).id, 'succeeded');
    expect(livy.launches.at(-1).request.args).toEqual(['/prod']);
  });

  it.each([
    ['the file', 'retries: many'],
    ['only the server', 'cluster: nowhere'],
  ])('stores nothing of a folder if %s shows one definition to be wrong', async (_who, field) => {
    await product.write({
      'half/a.yaml': twoSteps('good-half'),
      'half/b.yaml': twoSteps('bad-half', `defaults: { ${field} }`),
    });
    const result = await product.cli('apply', 'half');
    expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('half/b.yaml') });
    expect(await storedNames()).not.toContain('good-half');
  });

  it('is undone by delete, after pause and resume', async () => {
    await product.apply(twoSteps('brief'));
    expect(await json('pause', 'brief')).toMatchObject({ paused: true });
    expect((await product.cli('pipelines')).stdout).toMatch(/^brief +1 +paused +2 +word$/m);
    expect(await json('resume', 'brief')).toMatchObject({ paused: false });
    await json('delete', 'brief');
    expect(await product.cli('pipelines', 'brief')).toMatchObject({ code: 2 });
  });
});

describe('run', () => {
  it('refuses a wrong parameter before anything is stored', async () => {
    await product.write({ 'typo.yaml': twoSteps('typo') });
    const result = await product.cli('run', 'typo.yaml', '-p', 'wrod=x');
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('Did you mean "word"?') });
    expect(await storedNames()).not.toContain('typo');
  });

  it('shows a failure with its traceback, in which no escape survives, and runs it again from a job', async () => {
    await product.write({ 'fails.yaml': twoSteps('fails') });
    broken.add('bad');
    const failed = await product.cli('run', 'fails.yaml', '-p', 'word=bad', '--wait');
    expect(failed.code).toBe(1);
    expect(failed.stdout).toMatch(/^load +succeeded +1 .* application_1_\d+/m);
    expect(failed.stdout).toContain(
      '  Traceback (most recent call last):\n  \\u001b]0;owned\\u0007\\u009b2JValueError',
    );
    expect(failed.stderr).toMatch(/sum +failed/);

    const logs = await eventually('the log', async () => {
      const result = await product.cli('logs', 'fails', 'sum');
      return result.stdout.includes('playing bad') && result;
    });
    expect(logs.stdout).toContain('ValueError: no rows');
    const [why, list, status] = await Promise.all([
      product.cli('why', 'fails'),
      product.cli('runs', 'fails'),
      product.cli('status', 'fails', '--json'),
    ]);
    expect(why.stdout).toMatch(/^failed: .*sum/);
    for (const { stdout, stderr } of [failed, logs, why, list, status])
      expect(stdout + stderr).not.toMatch(/(?!\n)\p{Cc}/u);

    broken.delete('bad');
    const launchesBefore = livy.launches.length;
    expect(await json('rerun', status.json().id, '--from', 'sum', '--wait')).toMatchObject({
      state: 'succeeded',
    });
    expect(livy.launches.slice(launchesBefore).map(({ request }) => request.args)).toEqual([['bad']]);
  });

  it('leaves the run alone at Ctrl-C, and follows it through a restart of the scheduler', async () => {
    await product.apply(twoSteps('restart'));
    const run = await product.run('restart', { word: 'hold' });
    const interrupted = product.cli('status', run.id, '--wait');
    const waiting = product.cli('run', 'restart', '-p', 'word=hold', '--wait', '--json');
    await eventually('progress', () =>
      [interrupted, waiting].every(({ output }) => /sum +running/.test(output.stderr)),
    );
    interrupted.process.kill('SIGINT');
    expect((await interrupted).stderr).toContain(`flintwheel status ${run.id} --wait`);

    const batch = await heldBatchOf(run);
    await product.service('job-scheduler').stop();
    await eventually('the outage to be noticed', () => waiting.output.stderr.includes('unavailable'));
    await product.service('job-scheduler').start();
    await playKit(batch).run();
    const result = await waiting;
    expect(result.code).toBe(0);
    expect(result.json()).toMatchObject({ id: run.id, state: 'succeeded' });
    expect(result.stderr.match(/unavailable/g)).toHaveLength(1);
  });

  it('ends with the reason and the remedy when the run is blocked, and goes on after resolve', async () => {
    await product.apply(twoSteps('lost'));
    const run = await product.run('lost', { word: 'hold' });
    const batch = await heldBatchOf(run);
    await playKit(batch).claim();
    livy.forget(batch.name);

    const blocked = await product.cli('status', run.id, '--wait');
    expect(blocked.code).toBe(1);
    expect(blocked.stderr).toMatch(
      new RegExp(`lost word=hold: blocked\\. .+ Next: .*flintwheel resolve ${run.id} sum`),
    );
    expect(await product.cli('waive', run.id, 'sum', '--reason', 'no check')).toMatchObject({ code: 2 });
    expect(await json('resolve', run.id, 'sum', 'succeeded', '--wait')).toMatchObject({ state: 'succeeded' });
  });
});

it('re-runs what read a partition, and waits for all of it', async () => {
  await product.apply(twoSteps('up'));
  await product.apply(twoSteps('down', 'waitsFor: [{ pipeline: up }]'));
  const { id } = await product.waitForRun((await product.run('up', { word: 'x' })).id, 'succeeded');
  await product.waitForRun((await product.run('down', { word: 'x' })).id, 'succeeded');
  expect(await json('rerun', id, '--downstream', '--wait')).toMatchObject({
    state: 'succeeded',
    downstream: [{ pipeline: 'down', state: 'succeeded' }],
  });
});

it('re-runs and cancels in bulk, sparing a partition that has run again since', async () => {
  await product.apply(twoSteps('bulk', 'defaults: { pool: bulk }'));
  for (const word of ['a', 'b', 'c']) {
    broken.add(word);
    await product.waitForRun((await product.run('bulk', { word })).id, 'failed');
  }
  broken.clear();
  await product.waitForRun((await product.run('bulk', { word: 'b' })).id, 'succeeded');
  expect(await json('pools', 'set', 'bulk', '0')).toMatchObject({ size: 0 });

  const failedOnes = ['--state', 'failed', '--since', '12h', '--pipeline', 'bulk'];
  const summary = ({ items }) => items.map(({ params, state }) => `${params.word} ${state}`);
  expect(summary(await json('rerun', ...failedOnes, '--dry-run'))).toEqual(['a failed', 'c failed']);
  expect((await json('rerun', ...failedOnes)).items).toMatchObject([{ endedAt: null }, { endedAt: null }]);
  expect(summary(await json('cancel', '--pipeline', 'bulk'))).toEqual(['c cancelled', 'a cancelled']);
  expect(await json('runs', 'bulk', '--limit', '5')).toMatchObject({
    items: { length: 5 },
    next: expect.any(String),
  });
  expect((await json('runs', '--since', '2999-01-01')).items).toEqual([]);
});

it('lists, shows, replays and drops a dead letter', async () => {
  const { KAFKA_BROKERS, FLINTWHEEL_TOPIC_PREFIX } = product.settings;
  const kafka = new Kafka({ brokers: [KAFKA_BROKERS], logLevel: logLevel.NOTHING });
  const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  const data = { pipeline: 'latecomer', params: { word: '\u009b2J' } };
  const event = { specversion: '1.0', id: '1', source: '/test', type: 'flintwheel.run.requested', data };
  await producer.connect();
  await producer.send({
    topic: `${FLINTWHEEL_TOPIC_PREFIX}.triggers`,
    messages: [JSON.stringify(event), 'no JSON'].map((value) => ({ value, partition: 0 })),
  });
  await producer.disconnect();

  const [letter, hopeless] = await eventually('two dead letters', async () => {
    const { items } = await json('dead-letters');
    return items.length === 2 && items.sort((a, b) => a.offset - b.offset);
  });
  expect((await product.cli('dead-letters', 'show', letter.id)).stdout).toContain('{"word":"\\u009b2J"}');
  expect(await product.cli('dead-letters', 'replay', letter.id)).toMatchObject({ code: 1 });
  await product.apply(twoSteps('latecomer'));
  expect(await json('dead-letters', 'replay', letter.id)).toMatchObject({ state: 'replayed' });
  expect((await json('runs', 'latecomer')).items).toHaveLength(1);
  expect((await product.cli('audit', '--about', 'latecomer')).stdout).toMatch(
    /200 +KAFKA \S+\.triggers\/0@0 .*unverified\.source=\/test/,
  );

  expect(await json('dead-letters', 'drop', hopeless.id)).toMatchObject({ preview: 'no JSON' });
  expect((await product.api.call(listDeadLetters, { query: {} })).items).toEqual([]);
  await expect(product.api.call(dropDeadLetter, { params: { id: hopeless.id } })).rejects.toThrow(
    `There is no dead letter ${hopeless.id}.`,
  );
});

it('finds nothing to migrate in a database that is up to date', async () => {
  expect(await json('migrate')).toEqual({ applied: [] });
});

it('follows a log through a retry, and tells what was launched, who did what, and what was dismissed', async () => {
  await product.apply(
    '{name: followed, jobs: {a: {file: "hdfs:///a.py", args: [hold], retries: 1, retryDelay: 0s}}}',
  );
  const { id } = await json('run', 'followed', '--reason', 'A trial');
  const following = product.cli('logs', id, 'a', '--follow');
  let printed = '';
  following.process.stdout.on('data', (text) => (printed += text));
  for (const number of [1, 2]) {
    const batch = await eventually(
      'the batch',
      () => livy.launches.filter(({ name }) => name.startsWith('followed.'))[number - 1],
    );
    batch.print([`early ${number}`]);
    await eventually('the line', () => printed.includes(`early ${number}`));
    batch.print([`late ${number}`]);
    await playKit(batch).run('failed', { error: `ValueError: try ${number}` });
  }
  const { code, stdout, stderr } = await following;
  expect([code, stdout.match(/(early|late|try) \d/g)]).toEqual([
    0,
    ['early 1', 'late 1', 'try 1', 'early 2', 'late 2', 'try 2'],
  ]);
  expect(stderr).toContain('Attempt 2 failed: ValueError: try 2.');

  expect((await product.cli('launch', id, 'a')).stdout).toMatch(
    /file +hdfs:\/\/\/a.py\n[^]*argument 1 +hold/,
  );
  await json('dismiss', '--pipeline', 'followed', '--reason', 'Only a trial');
  expect((await product.cli('status', id)).stdout).toMatch(
    /History\n.*Z +FLINTWHEEL_TOKEN started the run: A trial\n.*dismissed the failure: Only a trial/,
  );
  expect((await product.cli('history', 'followed')).stdout).toMatch(
    /dismissed the failure[^]*applied version 1/,
  );
});
