import { ago, HOUR_MS, openRegistry, type Registry } from '../test-support/registry';
import { retractLockLosses } from './restores';

let registry: Registry;
beforeAll(async () => void (registry = await openRegistry()));
afterAll(() => registry.close());

const install = (data) => registry.db.installation.updateMany({ data });
const hold = () => install({ heldBecause: 'Kafka knows more' });
const recover = (recoveredAt = new Date(Date.now() + 1000)) => install({ heldBecause: null, recoveredAt });
beforeEach(() => recover(null));

async function lockedAttempt() {
  const lock = { ...registry.txn(await registry.attempt()), kind: 'lock' as const };
  await registry.holdings.register(lock);
  return { ...lock, state: 'gone' as const };
}

const outcomeOf = async ({ handle }) =>
  (await registry.db.settlement.findUniqueOrThrow({ where: { attemptId: handle } })).outcome;

test('a session that looks overdue outlives the hold, and then has its whole time again', async () => {
  const { db, sessions } = registry;
  const [leased, { handle: unknown }] = [await registry.lease(), await lockedAttempt()];
  const age = () => db.session.update({ where: { handle: leased }, data: { renewedAt: ago(3 * HOUR_MS) } });
  const ends = async () => {
    await sessions.endOverdue();
    const rows = [leased, unknown].map((handle) => db.session.findUniqueOrThrow({ where: { handle } }));
    return (await Promise.all(rows)).map(({ endCause }) => endCause);
  };
  await age();
  await registry.moveAttempt(unknown, { state: 'unknown', unknownSince: ago(3 * HOUR_MS) });
  await hold();
  expect(await ends()).toEqual([null, null]);
  await recover();
  expect(await ends()).toEqual([null, null]);

  await age();
  await recover(ago(2 * HOUR_MS));
  expect(await ends()).toEqual(['lapsed', 'abandoned']);
});

test.each([
  ['during the hold', hold],
  ['after the recovery', () => recover()],
])('a lock that is found gone %s is lost only if it was beaten since the restore', async (_, restore) => {
  const [unlocked, lost] = [await lockedAttempt(), await lockedAttempt()];
  await restore();
  await registry.holdings.record([unlocked, lost], ({ id }) => id === lost.id);
  expect([await outcomeOf(unlocked), await outcomeOf(lost)]).toEqual([null, 'lost']);
});

test('a lock that is taken after the recovery is guarded as ever', async () => {
  await recover(ago(HOUR_MS));
  const lock = await lockedAttempt();
  await registry.holdings.record([lock]);
  expect(await outcomeOf(lock)).toBe('lost');
});

test('the loss of a lock is taken back if it was found before the restore was, but not an abort', async () => {
  const { db, holdings } = registry;
  const [unlocked, other] = [await lockedAttempt(), await lockedAttempt()];
  const txn = registry.txn(other.handle);
  await holdings.register(txn);
  await holdings.record([unlocked, other, { ...txn, state: 'aborted' }]);
  expect(await outcomeOf(unlocked)).toBe('lost');
  await db.$executeRaw(retractLockLosses(ago(HOUR_MS)));
  expect([await outcomeOf(unlocked), await outcomeOf(other)]).toEqual([null, 'lost']);
});
