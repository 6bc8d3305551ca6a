import { setImmediate as settled } from 'node:timers/promises';
import { Beater } from './beater';
import { Pace } from './pace';

const NOW = new Date('2026-01-01T00:00:00Z');
const txn = (handle, id) => ({ handle, kind: 'txn' as const, id: BigInt(id) });

async function beaterOf(holdings, answer = async (_span) => []) {
  const sent: string[] = [];
  const beat = (span) => {
    sent.push(`${span.first}-${span.last}`);
    return answer(span);
  };
  const beater = new Beater({ beat }, { now: () => NOW });
  await beater.load(async () => holdings);
  const round = async () => {
    beater.startRound();
    void beater.beatOwed();
    await settled();
    return sent.splice(0);
  };
  return { beater, sent, round };
}

test("a range holds one session's ids only", async () => {
  const { round } = await beaterOf([txn('a', 1), txn('a', 2), txn('b', 3), txn('b', 4)]);
  expect(await round()).toEqual(['1-2', '3-4']);
});

test('a session whose calls all hang delays no other, and is not asked twice', async () => {
  const stuck = Array.from({ length: 50 }, (_, index) => txn('stuck', 100 + 2 * index));
  const { round } = await beaterOf([...stuck, txn('other', 1)], ({ first }) =>
    first === 1n ? Promise.resolve([]) : new Promise(() => {}),
  );
  expect(await round()).toContain('1-1');
  expect(await round()).toEqual(['1-1']);
});

test('a failed beat is sent again before the next round, and a good one is not', async () => {
  const failure = new Error('down');
  const { beater, sent } = await beaterOf([txn('a', 1), txn('a', 3)], async ({ first }) => {
    if (first === 1n) throw failure;
    return [];
  });
  expect(await beater.beatOwed()).toEqual([failure]);
  await beater.beatOwed();
  expect(sent).toEqual(['1-1', '3-3', '1-1']);
  expect([1, 3].map((id) => beater.lastBeatAt(txn('a', id)))).toEqual([undefined, NOW]);
});

test('what is no longer open leaves the ranges, and is remembered until the registry drops it', async () => {
  const finding = { kind: 'txn', id: 2n, state: 'aborted' };
  const holdings = [txn('a', 1), txn('a', 2), txn('a', 3)];
  const { beater, round } = await beaterOf(holdings, async ({ first, last }) =>
    first < last ? [finding] : [],
  );
  expect(await round()).toEqual(['1-3']);
  await beater.load(async () => holdings);
  expect(await round()).toEqual(['1-1', '3-3']);
  expect(beater.findings()).toEqual([finding]);
  await beater.load(async () => []);
  expect(beater.findings()).toEqual([]);
});

test('a read that began before a change does not undo it, and a failed read changes nothing', async () => {
  const { beater, round } = await beaterOf([txn('a', 1)]);
  await beater.load(async () => {
    beater.add(txn('a', 5), NOW);
    beater.remove(txn('a', 1));
    return [txn('a', 1)];
  });
  await expect(beater.load(() => Promise.reject(new Error('down')))).rejects.toThrow('down');
  expect(await round()).toEqual(['5-5']);
});

test.each([
  [60_000, 300_000, 60_000],
  [60_000, 5000, 1250],
  [500, 5000, 500],
])(
  'an interval of %d ms under a timeout of %d ms beats every %d ms',
  (intervalMs, txnTimeoutMs, expected) => {
    expect(Object.assign(new Pace(intervalMs), { txnTimeoutMs }).intervalMs).toBe(expected);
  },
);

test('the oldest beat is that of what cannot be beaten, until it proves to be over', async () => {
  let [now, findings] = [NOW, undefined];
  const beat = async ({ first }) => (first === 1n ? (findings ?? Promise.reject(new Error('stuck'))) : []);
  const beater = new Beater({ beat }, { now: () => now });
  await beater.load(async () => [txn('a', 1), txn('b', 3)]);
  now = new Date(NOW.getTime() + 5000);
  await beater.beatOwed();
  expect(beater.census()).toEqual({ txns: 2, locks: 0, oldestBeatAt: NOW });
  findings = [{ kind: 'txn', id: 1n, state: 'aborted' }];
  await beater.beatOwed();
  expect(beater.census()).toEqual({ txns: 1, locks: 0, oldestBeatAt: now });
});
