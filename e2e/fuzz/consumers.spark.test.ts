// Damaged and forged messages, in every codec, for every consumer of the real services.
import { getRun } from '@flintwheel/api';
import { signReport } from '@flintwheel/events';
import { fuzzing, playKit } from '@flintwheel/testing';
import fc from 'fast-check';
import { CODECS } from '../../libs/messaging/src/test-support/batches';
import { damage, jsonOf, spoil } from './damage';
import { asking, event, startRig } from './rig';

const MESSAGES_IN_A_BATCH = 10;
const BATCHES_FOR_A_TOPIC = 12;
const { seed, numRuns } = fuzzing(BATCHES_FOR_A_TOPIC);
jest.setTimeout(240_000 + 1000 * numRuns);

let rig, running, gated;
let attempts = 0;

/** A new run whose first job has claimed its attempt. */
async function claimed(pipeline: string) {
  const { id } = await rig.product.run(pipeline, { n: String(attempts++) });
  const batch = await rig.livy.waitForLaunch(({ request }) => request.conf['spark.flintwheel.run'] === id);
  const kit = playKit(batch);
  await kit.claim();
  return { runId: id, attemptId: kit.attemptId, kit };
}

const report = ({ attemptId }, token: string, rest = {}) => {
  const data = { attemptId, outcome: 'succeeded', appId: 'app', error: null, ...rest };
  return event('attempt.reported', attemptId, data, { signature: signReport(token, data) });
};

beforeAll(async () => {
  rig = await startRig();
  const file = 'hdfs:///a.py';
  const twoJobs = (name, first = {}) => ({
    name,
    params: { n: {} },
    jobs: { a: { file, ...first }, b: { file, needs: 'a' } },
  });
  await rig.apply(twoJobs('plain'));
  await rig.apply(twoJobs('gated', { checks: [{ table: 't', rules: [{ notNull: 'id' }] }] }));
  [running, gated] = [await claimed('plain'), await claimed('gated')];
  await gated.kit.report('succeeded');
});

/** Sends a good message after another, most of them spoiled. */
async function flood(topic: string, good: (index: number) => object) {
  const batch = fc.record({
    codec: fc.constantFrom(...Object.values(CODECS)),
    damages: fc.array(damage, { minLength: MESSAGES_IN_A_BATCH, maxLength: MESSAGES_IN_A_BATCH }),
    key: fc.option(fc.uint8Array().map((bytes) => Buffer.from(bytes))),
  });
  const sent = [];
  for (const { codec, damages, key } of fc.sample(batch, { seed: seed + topic.length, numRuns })) {
    const values = damages.map((how, index) => spoil(good(sent.length + index), how));
    const first = await rig.send(
      topic,
      values.map((value) => ({ key, value })),
      codec,
    );
    for (const [index, value] of values.entries()) {
      const isIntact = ['none', 'bom'].includes(damages[index].kind);
      sent.push({ index: sent.length, offset: first + index, isIntact, value, json: jsonOf(value) });
    }
  }
  await rig.drained();
  return sent;
}

async function expectNoRunChanged(): Promise<void> {
  const statesOf = async ({ runId }) =>
    (await rig.product.api.call(getRun, { params: { id: runId } })).jobs.map(
      ({ name, state, attempts }) => `${name} ${state} ${attempts.length}`,
    );
  expect(await statesOf(running)).toEqual(['a running 1', 'b waiting 0']);
  expect(await statesOf(gated)).toEqual(['a checking 1', 'b waiting 0']);
  expect(rig.livy.launches).toHaveLength(2);
}

const about = (index: number) => {
  const { runId, attemptId } = index % 2 ? running : gated;
  return { runId, attemptId };
};

const FORGERIES = {
  'job-reports': (index: number) =>
    [
      report(running, gated.kit.token),
      event('batch.observed', `${index}`, { ...about(index), state: 'success' }),
      event('transactions.audited', `${index}`, { ...about(index), outcome: 'lost' }),
    ][index % 3],
  'quality-verdicts': (index: number) =>
    event('quality.judged', `${index}`, {
      ...about(index),
      job: 'a',
      round: 1,
      outcome: 'passed',
      summary: '',
    }),
  'job-states': (index: number) =>
    event('job.state-changed', `${index}`, {
      ...about(index),
      ...{
        sequence: index,
        pipeline: 'plain',
        version: 1,
        params: { n: '1' },
        reason: null,
        job: 'a',
        appId: null,
      },
      state: ['checking', 'succeeded', 'cancelled'][index % 3],
    }),
};

test.each(Object.keys(FORGERIES))(
  'nothing on %s blocks it, or moves a run on its own word',
  async (topic) => {
    const sent = await flood(topic, FORGERIES[topic]);
    for (const reader of rig.readers[topic]) {
      const letters = await rig.lettersOf(reader, topic);
      const isMisjudged = ({ offset, json, isIntact }) =>
        json?.specversion !== '1.0' || json.type === 'flintwheel.attempt.reported'
          ? !letters.has(offset)
          : isIntact && letters.has(offset);
      expect(sent.filter(isMisjudged)).toEqual([]);
    }
    await expectNoRunChanged();
  },
);

test.each(['triggers', 'landed'])(
  'each message on %s makes the run that it names, or a dead letter',
  async (topic) => {
    const sent = await flood(topic, (index) => asking(topic, `m${index}`));
    const letters = await rig.lettersOf(rig.readers[topic][0], topic);
    expect(sent.filter(({ offset, isIntact }) => isIntact && letters.has(offset))).toEqual([]);

    const isTombstone = ({ value }) => topic === 'landed' && value === null;
    const taken = sent.filter((message) => !letters.has(message.offset) && !isTombstone(message));
    expect(taken.filter(({ json }) => json === undefined)).toEqual([]);
    const runs = await rig.db.run.findMany({ where: { pipeline: topic }, select: { params: true } });
    const made = new Set(runs.map(({ params }) => params.name));
    const nameIn = ({ json }) => String((topic === 'landed' ? json.file : json.data.params).name);
    const named = new Set(taken.map(nameIn));
    expect([...made].filter((name) => !named.has(name))).toEqual([]);
    // Of the events that were given one id, any one makes its run.
    const eventOf = ({ json, offset }) =>
      topic === 'landed' ? offset : JSON.stringify([json.source, json.id]);
    const answered = new Set(taken.filter((message) => made.has(nameIn(message))).map(eventOf));
    expect(taken.filter((message) => !answered.has(eventOf(message)))).toEqual([]);
    await expectNoRunChanged();
  },
);

test('a bomb, or a flood of headers, costs no more than its own batch', async () => {
  const bomb = [{ value: '{}' }, { value: Buffer.alloc(33 * 2 ** 20, ' ') }];
  const headers = Object.fromEntries(Array.from({ length: 30_000 }, (_, index) => [`h${index}`, '']));
  const offsets = {};
  for (const topic of Object.keys(rig.readers)) {
    offsets[topic] = (await rig.send(topic, bomb, topic === 'landed' ? CODECS.gzip : CODECS.zstd)) + 1;
  }
  await rig.send('triggers', [{ value: JSON.stringify(asking('triggers', 'after')), headers }]);
  await rig.drained();
  for (const [topic, readers] of Object.entries<string[]>(rig.readers))
    for (const reader of readers)
      expect((await rig.lettersOf(reader, topic)).get(offsets[topic])).toContain('more than 32 MiB');
  expect(await rig.db.run.count({ where: { params: { path: ['name'], equals: 'after' } } })).toBe(1);
  await expectNoRunChanged();
});

test('a signed report is applied, whatever its texts hold', async () => {
  const texts = ['\0', '\uD800', '', '😀'.repeat(250), "$& '\\u0000"];
  for (const text of texts) {
    const attempt = await claimed('plain');
    const signed = report(attempt, attempt.kit.token, {
      outcome: 'failed',
      appId: text,
      error: `${text}x`.repeat(500),
    });
    await rig.send('job-reports', [{ value: JSON.stringify(signed) }]);
    await rig.product.waitForRun(attempt.runId, 'failed');
  }
  await rig.send('job-reports', [{ value: JSON.stringify(report(running, running.kit.token)) }]);
  await rig.product.waitForRun(running.runId, ({ jobs }) => jobs[1].state === 'running');
  expect(rig.errors()).toEqual([]);
});
