import { findUnfairness } from './fairness';
import { checkHistory } from './check';

/** The runs a1 to a6 and b1 to b6, of the pipelines a and b, each with the one job x. */
function historyOf(entries, { a = {}, b = {}, laneOfB = 'live', schedulers = 1 } = {}) {
  const runs = {};
  for (const [pipeline, plan, lane] of [
    ['a', a, 'live'],
    ['b', b, laneOfB],
  ])
    for (let age = 1; age <= 6; age++)
      runs[pipeline + age] = { pipeline, lane, age, jobs: { x: { needs: [], pool: 'etl', ...plan } } };
  return { poolSizes: { etl: 9 }, runs, schedulers, entries: entries.flat() };
}

const shown = (state, by?) => (runs) =>
  runs.split(' ').map((run) => ({ type: 'shown', run, job: 'x', state, by }));
const [queued, running, succeeded] = ['queued', 'running', 'succeeded'].map((state) => shown(state));
const SILENT = { type: 'cluster-silent', cluster: 'default' };
const BACK = { type: 'cluster-back', cluster: 'default' };
const BACKLOG = queued('a1 a2 a3 a4 a5 b1');

it.each([
  ['pipelines that take turns', [BACKLOG, running('a1 b1 a2 a3')]],
  [
    'a pipeline that catches up in slots',
    [queued('b1 b2 b3 a1 a2 a3'), running('b1 a1 b2 a2'), succeeded('a1 a2'), queued('a4'), running('a3 a4')],
  ],
  ['a job that waits for its mutex', [BACKLOG, running('a1 a2 a3')], { b: { mutex: 'm' } }],
  ['a job that waits for another cluster', [BACKLOG, running('a1 a2 a3')], { b: { cluster: 'far' } }],
  ['live work before a backfill', [BACKLOG, running('a1 a2 a3')], { laneOfB: 'backfill' }],
  ['launches from before a silence', [queued('a1 a2 a3 a4'), running('a1 a2'), SILENT, running('a3 a4')]],
  ['launches after a silence', [queued('a1 a2 a3'), SILENT, running('a1 a2'), BACK, running('a3')]],
  [
    'two launches of each scheduler',
    [queued('a1 a2 a3 a4'), SILENT, running('a1 a2 a3 a4')],
    { schedulers: 2 },
  ],
])('accepts %s', (_name, entries, options = {}) =>
  expect(findUnfairness(historyOf(entries, options))).toEqual([]),
);

it.each([
  ['a2/x took the turn of b1/x', [BACKLOG, running('a1 a2 b1')]],
  ['a2/x took the turn of b1/x', [BACKLOG, running('a1'), succeeded('a1'), running('a2')]],
  ['a2/x went before a1/x, which is older', [queued('a1 a2'), running('a2 a1')]],
  [
    'a3/x made 3 slots for the cluster default, which does not answer',
    [queued('a1 a2 a3'), SILENT, running('a1 a2'), shown('unknown')('a1 a2'), running('a3')],
  ],
  [
    'a3/x made 3 slots for the cluster default, which does not answer',
    [queued('a1 a2 a3'), SILENT, shown('running', 'first')('a1 a2 a3')],
    { schedulers: 2 },
  ],
])('finds only "%s"', (detail, entries, options = {}) => {
  const violations = checkHistory(historyOf(entries, options));
  expect(violations.filter(({ promise }) => promise === 'fair')).toEqual([{ promise: 'fair', detail }]);
});
