import { planStarts } from './shares';

const DEPTH = 9;

/** Each letter of `runs` is a run with one job. Earlier letters are older. */
const queue = (pipeline, runs, { mutex = null, mutexTurn = 0, ...rest } = {}) => ({
  ...{ pipeline, lane: 'live', destination: 'batch:default', held: 0, turn: 0, ...rest },
  jobs: [...runs].map((runId) => ({ runId, name: 'x', position: 0, mutex, mutexTurn, lacksInput: false })),
});
const pool = (size, ...queues) => ({ pool: { name: 'p', size, open: 0, backfillCredit: 0 }, queues });
const order = (pools, rooms = {}) =>
  planStarts(pools, DEPTH, (destination) => rooms[destination] ?? Infinity)
    .starts.map(({ job }) => job.runId)
    .join('');

it('serves the pipeline with the fewest slots, then the one whose turn is longest ago', () => {
  expect(order([pool(5, queue('old', 'abcd', { held: 2 }), queue('new', 'wxyz'))])).toBe('wxayb');
  expect(order([pool(1, queue('old', 'ab', { turn: 7 }), queue('new', 'z', { turn: 6 }))])).toBe('z');
});

it('goes by age within a pipeline, across its clusters, and past one without room', () => {
  const pools = () => [pool(3, queue('p', 'bd'), queue('p', 'ac', { destination: 'batch:far' }))];
  expect(order(pools())).toBe('abc');
  expect(order(pools(), { 'batch:far': 0 })).toBe('bd');
});

it('gives backfills every fourth slot, which they share too', () => {
  const backfills = [queue('p', 'uvw', { lane: 'backfill' }), queue('q', 'xyz', { lane: 'backfill' })];
  expect(order([pool(8, queue('p', 'abcdefg'), ...backfills)])).toBe('abcudefx');
});

it("shares a cluster's room between pools", () => {
  expect(order([pool(9, queue('p', 'abc')), pool(9, queue('q', 'xyz'))], { 'batch:default': 2 })).toBe('ax');
});

it('gives a mutex to the pipeline that has been without it longest, whatever else that has at work', () => {
  const busy = queue('busy', 'z', { mutex: 'm', mutexTurn: 1, held: 5, turn: 9 });
  expect(order([pool(9, queue('backlog', 'abc', { mutex: 'm', mutexTurn: 2, turn: 2 }), busy)])).toBe('z');
});

it('asks for a deeper look rather than pass over a pipeline whose next job it has not seen', () => {
  const pools = [pool(9, queue('p', 'ab', { mutex: 'm' }), queue('q', 'z', { held: 5 }))];
  expect(planStarts(pools, 2, () => 9)).toMatchObject({
    starts: [{ job: { runId: 'a' } }],
    isCutShort: true,
  });
});
