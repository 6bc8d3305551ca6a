// The harness's own arithmetic, and that its audits can fail.
import { dealFaults } from './deck';
import { FAULTS } from './faults';
import { Journal } from './journal';
import { ALWAYS, countSureJobs, dueStates, type Pipeline, planRun } from './plan';
import { seeded } from './random';
import { outagesOf, recoveriesOf } from './recovery';
import { findLostEvents, findNeedlessDoubts, judgeRuns } from './verdict';
import { scriptedWorkload } from './workloads';

const CHAIN: Pipeline = {
  name: 'chain',
  jobs: {
    first: { needs: [], pool: 'p', retries: 1 },
    second: { needs: ['first'], pool: 'p' },
    alarm: { needs: ['second'], pool: 'p', when: 'failed' },
    tidy: { needs: ['second'], pool: 'p', when: 'always' },
  },
};
const chainWhoseFirstFails = (failures: number) =>
  planRun(CHAIN, 1, 'api', ({ retries }) => ({ durationMs: 0, failures: retries ? failures : 0 }));

test('a seed fixes the faults and the runs, and a full trial has every kind of both', () => {
  const deal = (seed) =>
    dealFaults(seeded(seed, 'faults'), {
      count: 100,
      real: false,
      kit: true,
      meanGapMs: 9,
      victims: ['data-quality'],
    });
  expect(deal('a')).toEqual(deal('a'));
  expect(deal('a')).not.toEqual(deal('b'));
  for (const [kind, { weight }] of Object.entries(FAULTS))
    expect(deal('a').filter((fault) => fault.kind === kind)).toHaveLength(weight);

  const plan = (seed) => Array.from({ length: 800 }, (_, n) => scriptedWorkload(seed).runsOf(n)).flat();
  const runs = plan('a');
  expect(plan('a')).toEqual(runs);
  expect(new Set(runs.map(({ pipeline }) => pipeline.name)).size).toBe(4);
  expect(new Set(runs.map(({ via }) => via)).size).toBe(3);
  expect(new Set(runs.map(({ cancel }) => cancel?.onceStarted)).size).toBe(3);
  expect(new Set(runs.flatMap((run) => Object.values(dueStates(run)))).size).toBe(3);
});

test('fates decide how each job must end', () => {
  const [retried, doomed] = [chainWhoseFirstFails(1), chainWhoseFirstFails(ALWAYS)];
  expect(Object.values(dueStates(retried))).toEqual(['succeeded', 'succeeded', 'skipped', 'succeeded']);
  expect(Object.values(dueStates(doomed))).toEqual(['failed', 'skipped', 'succeeded', 'succeeded']);
  expect(countSureJobs(doomed)).toBe(3);
  expect(countSureJobs({ ...doomed, cancel: { afterMs: 0, onceStarted: false } })).toBe(0);
});

test('a lost retry, a second run and a lost event are found', () => {
  const run = chainWhoseFirstFails(1);
  const planned = new Map([[run.key, run]]);
  const stored = { id: 'x', key: run.key, state: 'succeeded', sequence: 3, jobs: dueStates(run) };
  expect(judgeRuns(planned, [stored])).toEqual([]);
  expect(judgeRuns(planned, [{ ...stored, jobs: { ...stored.jobs, first: 'failed' } }])).toMatchObject([
    { detail: expect.stringContaining('chain-1/first is failed, not succeeded') },
  ]);
  expect(judgeRuns(planned, [stored, stored])).toMatchObject([{ promise: 'once' }]);
  expect(judgeRuns(new Map(), [stored])).toMatchObject([{ promise: 'once' }]);

  const events = (...numbers) => numbers.map((sequence) => ({ data: { runId: 'x', sequence } }));
  expect(findLostEvents([stored], events(1, 2, 1, 3))).toEqual([]);
  expect(findLostEvents([stored], events(1, 3))).toMatchObject([
    { detail: expect.stringMatching(/: 2 of chain-1$/) },
  ]);
});

test('unknown is a violation unless Livy forgot the batch or had it late', () => {
  const journal = new Journal();
  journal.record({ type: 'started', run: 'r', job: 'j', attempt: 'b' }, 20);
  const attempts = [{ work_name: 'b', posted_at: new Date(10), unknown_since: new Date(50) }];
  const restartAt = (atMs) => [{ kind: 'livy-restart', struckAtMs: atMs, healedAtMs: atMs + 1 }];
  expect(findNeedlessDoubts(attempts, journal, restartAt(30), 100)).toEqual([]);
  expect(findNeedlessDoubts(attempts, journal, [], 5)).toEqual([]);
  for (const atMs of [0, 60])
    expect(findNeedlessDoubts(attempts, journal, restartAt(atMs), 100)).toHaveLength(1);

  const execution = Object.assign(journal.executions.get(attempts[0].work_name), { endedAtMs: 25 });
  const doubtsWithCrashAt = (atMs) =>
    findNeedlessDoubts(
      attempts,
      journal,
      [{ kind: 'kafka-crash', struckAtMs: atMs, healedAtMs: atMs + 1 }],
      100,
    ).length;
  expect(doubtsWithCrashAt(30)).toBe(1);
  execution.wasMisreported = true;
  expect([20, 30, 60].map(doubtsWithCrashAt)).toEqual([1, 0, 1]);
});

test('a recovery leaves out only the time in which none was possible', () => {
  const strike = (part, struckAtMs, healedAtMs) => ({ out: [part], struckAtMs, healedAtMs });
  const outages = outagesOf([
    strike('kafka', 0, 100),
    strike('job-scheduler-0', 10, 40),
    strike('job-scheduler-1', 30, 60),
    strike('postgres', 35, 45),
    strike('state-reconciler-0', 0, 100),
  ]);
  const journal = new Journal();
  // As the real cluster does, it learns of an entry after later ones.
  journal.record({ type: 'cancel-asked', run: 'r' }, 99);
  for (const [attempt, endedAtMs] of [
    ['ended', 20],
    ['orphan', 90],
  ] as const) {
    journal.record({ type: 'started', run: 'r', job: attempt, attempt }, 5);
    journal.record({ type: 'ended', attempt, outcome: 'succeeded' }, endedAtMs);
  }
  expect(journal.entries.map(({ atMs }) => atMs)).toEqual([5, 5, 20, 90, 99]);

  const shown = new Map(['ended', 'orphan', 'lost'].map((name) => [name, { fromMs: 1, toMs: 80 }]));
  expect(recoveriesOf(shown, journal, outages)).toMatchObject([
    { batchName: 'lost', netMs: 79 - 15 },
    { batchName: 'ended', netMs: 60 - 15 },
  ]);
});
