import { checkHistory } from './check';

const JOBS = {
  load: { needs: [], pool: 'etl', gated: true },
  sum: { needs: ['load'], pool: 'etl' },
};
const SUCCESS = { state: 'succeeded', jobs: { load: 'succeeded', sum: 'succeeded' } };

const start = (job, attempt = job, run = 'a') => ({ type: 'started', run, job, attempt });
const end = (attempt, outcome = 'succeeded') => ({ type: 'ended', attempt, outcome });
const note = (type, job = 'load', run = 'a') => ({ type, run, job });
const LOAD = [start('load'), end('load'), note('gate-opened')];
const SUM = [start('sum'), end('sum')];

const broken = (entries, run = {}, more = {}) =>
  checkHistory({
    poolSizes: { etl: 1, wide: 9 },
    runs: { a: { jobs: JOBS, final: SUCCESS, ...run }, ...more },
    entries,
  }).map(({ promise, detail }) => `${promise}: ${detail}`);

const withLoad = (plan) => ({ jobs: { ...JOBS, load: { ...JOBS.load, ...plan } } });
const ending = (state, load, sum) => ({ final: { state, jobs: { load, sum } } });
const runB = (plan = {}, inputs = []) => ({
  b: {
    jobs: { x: { needs: [], pool: 'etl', ...plan } },
    inputs,
    final: { state: 'succeeded', jobs: { x: 'succeeded' } },
  },
});
const B = [start('x', 'x', 'b'), end('x')];
const CANCEL = [note('cancel-asked'), note('cancel-confirmed')];
const CANCELLED = ending('cancelled', 'cancelled', 'cancelled');

it.each([
  ['a plain run', [...LOAD, ...SUM]],
  ['a retry', [start('load', '1'), end('1', 'failed'), ...LOAD, ...SUM], withLoad({ retries: 1 })],
  [
    'retries after a timeout overtook a success',
    [start('load', '1'), end('1'), note('setback'), start('load', '2'), end('2', 'failed'), ...LOAD, ...SUM],
    withLoad({ retries: 2 }),
  ],
  ['a failure', [start('load'), end('load', 'failed')], ending('failed', 'failed', 'skipped')],
  ['a cancel', [start('load'), end('load', 'killed'), ...CANCEL], CANCELLED],
  [
    'a doubt that a person settles',
    [note('doubt'), note('unknown'), { ...note('resolved'), outcome: 'retry' }, ...LOAD, ...SUM],
  ],
  ['a reader after its input', [...LOAD, ...SUM, ...B], {}, runB({}, ['a'])],
])('accepts %s', (_name, entries, run = {}, more = {}) => expect(broken(entries, run, more)).toEqual([]));

it.each([
  ['once: the attempt load started twice', [...LOAD, start('load'), ...SUM]],
  [
    'once: a/load started more often than its retries allow',
    [start('load', '1'), end('1', 'failed'), ...LOAD, ...SUM],
  ],
  [
    'once: a/load started after its success',
    [start('load', '1'), end('1'), ...LOAD, ...SUM],
    withLoad({ retries: 1 }),
  ],
  [
    'once: a/load started while it was running',
    [start('load', '1'), ...LOAD, ...SUM],
    withLoad({ retries: 1, pool: 'wide' }),
  ],
  ['once: b/x started, but nobody asked for it', [...LOAD, ...SUM, ...B]],
  ['not-lost: a was accepted, and is gone', [], { final: undefined }],
  ['not-lost: a never settled: it is running', LOAD, ending('running', 'succeeded', 'queued')],
  ['not-lost: a/sum is failed, with no ground for it', LOAD, ending('failed', 'succeeded', 'failed')],
  ['not-lost: a/sum is skipped, with no ground for it', LOAD, ending('succeeded', 'succeeded', 'skipped')],
  [
    'not-lost: a/sum is cancelled, with no ground for it',
    LOAD,
    ending('cancelled', 'succeeded', 'cancelled'),
  ],
  ['not-lost: a/load is unknown, although Livy told its end', [note('unknown'), ...LOAD, ...SUM]],
  ['truthful: a/sum is succeeded, with no ground for it', [...LOAD, start('sum'), end('sum', 'failed')]],
  [
    'truthful: a succeeded, although sum is failed',
    [...LOAD, start('sum'), end('sum', 'failed')],
    ending('succeeded', 'succeeded', 'failed'),
  ],
  [
    'order: a/sum started before a/load succeeded',
    [start('load'), ...SUM, ...LOAD.slice(1)],
    withLoad({ pool: 'wide' }),
  ],
  [
    'order: a/load started after a job that needs it',
    [...SUM, ...LOAD],
    { jobs: { ...JOBS, sum: { ...JOBS.sum, when: 'always' } } },
  ],
  [
    'not-lost: a/tell is skipped, with no ground for it',
    [start('load'), end('load', 'failed')],
    {
      jobs: { ...JOBS, tell: { needs: ['sum'], when: 'failed', pool: 'etl' } },
      final: { state: 'failed', jobs: { load: 'failed', sum: 'skipped', tell: 'skipped' } },
    },
  ],
  ['order: b/x started before a/sum succeeded', [...LOAD, ...B, ...SUM], {}, runB({}, ['a'])],
  [
    'gate: a/sum started before the checks of a/load passed',
    [start('load'), end('load'), ...SUM, note('gate-opened')],
  ],
  [
    'pool: b/x made 2 in the pool etl, which has room for 1',
    [...LOAD, start('sum'), ...B, end('sum')],
    {},
    runB(),
  ],
  [
    'pool: b/x made 2 in the mutex m, which has room for 1',
    [start('load'), ...B, ...LOAD.slice(1), ...SUM],
    withLoad({ mutex: 'm' }),
    runB({ mutex: 'm', pool: 'wide' }),
  ],
  ['cancel: a/load started after its cancel was confirmed', [...CANCEL, start('load')], CANCELLED],
  ['cancel: a/load ran on after its cancel was confirmed', [start('load'), ...CANCEL], CANCELLED],
])('finds only "%s"', (violation, entries, run = {}, more = {}) =>
  expect(broken(entries, run, more)).toEqual([violation]),
);

describe('a job that holds its rows', () => {
  const holding = withLoad({ holdsRows: true, retries: 1 });
  const PUBLISHED = [...LOAD, note('published')];

  it('may run again after a conflict', () => {
    const first = [start('load', '1'), end('1'), note('gate-opened'), note('conflict')];
    expect(broken([...first, ...PUBLISHED, ...SUM], holding)).toEqual([]);
  });

  it.each([
    ['gate: a/sum started before a/load was published', [...LOAD, ...SUM, note('published')]],
    ['once: a/load was published twice', [...PUBLISHED, note('published'), ...SUM]],
    [
      'gate: a/load was published before its checks passed',
      [start('load'), end('load'), note('published'), note('gate-opened'), ...SUM],
    ],
  ])('breaks %s', (violation, entries) => expect(broken(entries, holding)).toEqual([violation]));
});
