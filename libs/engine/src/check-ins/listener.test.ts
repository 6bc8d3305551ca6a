import { Listener } from './listener';

const INTERVAL_MS = 10_000;
const POLL_MS = 1000;

function startListener() {
  const rig = { nowMs: 1e12, isDown: false, batches: [], before: undefined };
  const write = async (effect) => {
    if (rig.isDown) throw new Error('cannot execute UPDATE in a read-only transaction');
    return effect();
  };
  const table = {
    store: (heard) =>
      write(
        () => (
          rig.batches.push(heard),
          heard.map(({ attemptId }) => ({ attemptId, mustStop: attemptId === '7' }))
        ),
      ),
    markSilent: (before) => write(() => ((rig.before = before), [])),
  };
  const clock = { now: () => new Date(rig.nowMs) };
  const listener = new Listener({ clock, table, intervalMs: INTERVAL_MS, pollMs: POLL_MS, review() {} });
  /** How many rounds pass before a job that was last heard long ago would be silent. */
  async function roundsUntilSilence() {
    for (let rounds = 0; ; rounds++, rig.nowMs += POLL_MS) {
      await listener.noteSilence();
      if (rig.before.getTime() === rig.nowMs - 3 * INTERVAL_MS) return rounds;
    }
  }
  return Object.assign(rig, { listener, roundsUntilSilence });
}

it('writes 10,000 check-ins in one statement, and gives each its own answer', async () => {
  const { listener, batches } = startListener();
  const ids = Array.from({ length: 10_000 }, (_, index) => String(index));
  const answers = await Promise.all([
    listener.hear('0', 'left'),
    ...ids.map((id) => listener.hear(id, 'running')),
  ]);
  expect(batches.map(({ length }) => length)).toEqual([10_000]);
  expect(batches[0][0]).toMatchObject({ attemptId: '0', state: 'left' });
  expect(ids.filter((_, index) => answers[index + 1])).toEqual(['7']);
});

const whileDown = (call) => async (rig) => {
  rig.isDown = true;
  await expect(call(rig.listener)).rejects.toThrow('read-only');
  rig.isDown = false;
};

it.each([
  ['a pause, or a clock that steps ahead', (rig) => (rig.nowMs += 2 * INTERVAL_MS)],
  ['a clock that steps back', (rig) => (rig.nowMs -= 3_600_000)],
  ['a round that Postgres refused', whileDown((listener) => listener.noteSilence())],
  ['a check-in that Postgres refused', whileDown((listener) => listener.hear('1', 'running'))],
])('listens for three intervals after its start, and again after %s', async (_, interrupt) => {
  const rig = startListener();
  expect(await rig.roundsUntilSilence()).toBe(30);
  expect(await rig.roundsUntilSilence()).toBe(0);
  await interrupt(rig);
  expect(await rig.roundsUntilSilence()).toBe(30);
});
