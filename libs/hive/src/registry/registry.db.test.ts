import { eventually } from '@flintwheel/testing/product';
import { ago, HOUR_MS, openRegistry, type Registry } from '../test-support/registry';

let registry: Registry;
let db: Registry['db'],
  sessions: Registry['sessions'],
  holdings: Registry['holdings'],
  settlements: Registry['settlements'];

beforeAll(async () => {
  registry = await openRegistry();
  ({ db, sessions, holdings, settlements } = registry);
});
afterAll(() => registry.close());

const endOf = async (handle) => (await db.session.findUniqueOrThrow({ where: { handle } })).endCause;
const settlementOf = (attemptId) =>
  db.settlement.findUnique({ where: { attemptId }, omit: { attemptId: true } });
const eventsOf = async (attemptId) =>
  (await db.outboxMessage.findMany())
    .map(({ payload }) => JSON.parse(payload))
    .filter(({ subject }) => subject === attemptId);

async function attemptHolding(count) {
  const handle = await registry.attempt();
  const txns = Array.from({ length: count }, () => registry.txn(handle));
  for (const txn of txns) await holdings.register(txn);
  return { handle, txns };
}

describe('a session', () => {
  test('holds any number of transactions and locks until it ends, and then takes no more', async () => {
    const handle = await registry.lease();
    const first = registry.txn(handle);
    const held = [first, { ...first, kind: 'lock' as const }, registry.txn(handle)];
    for (const holding of [...held, first]) await holdings.register(holding);
    const kept = async () => (await holdings.ofLiveSessions()).filter((holding) => holding.handle === handle);
    expect(new Set(await kept())).toEqual(new Set(held));

    await sessions.close(handle);
    expect(await kept()).toEqual([]);
    await expect(holdings.register(registry.txn(handle))).rejects.toThrow('was closed');
    const awaited = async () => (await holdings.awaitingRelease()).map((session) => session.handle);
    expect(await awaited()).toContain(handle);
    await holdings.markReleased(handle);
    expect(await awaited()).not.toContain(handle);
  });

  test('is the only holder of a transaction, until it forgets it', async () => {
    const txn = registry.txn(undefined);
    const claims = [await registry.lease(), await registry.lease()].map((handle) => ({ ...txn, handle }));
    const outcomes = await Promise.allSettled(claims.map((claim) => holdings.register(claim)));
    expect(outcomes.map(({ status }) => status).sort()).toEqual(['fulfilled', 'rejected']);
    const [winner, loser] = outcomes[0].status === 'fulfilled' ? claims : claims.toReversed();
    await expect(holdings.forget(loser)).rejects.toThrow(`is held by session ${winner.handle}`);

    await holdings.forget(winner);
    expect(await holdings.unregistered([winner])).toEqual([]);
    await holdings.register(loser);
    expect(await holdings.heldBy(loser.handle)).toEqual([loser]);
  });

  test('that forgets what it never registered will not adopt it', async () => {
    const txn = registry.txn(await registry.lease());
    expect(await holdings.unregistered([txn])).toHaveLength(1);
    await holdings.forget(txn);
    expect(await holdings.adopt(txn)).toBe(false);
    expect([await holdings.unregistered([txn]), await holdings.leftBy(txn.handle)]).toEqual([[], []]);
  });

  test('gets back the time of an outage and a short grace, and no more', async () => {
    await sessions.endOverdue();
    const outageBegan = ago(2 * HOUR_MS);
    const leaseWith = async (leftMs) => {
      const handle = await registry.lease();
      const renewedAt = new Date(outageBegan.getTime() - HOUR_MS + leftMs);
      await db.session.update({ where: { handle }, data: { renewedAt } });
      return handle;
    };
    const handles = [await leaseWith(HOUR_MS / 2), await leaseWith(0), await leaseWith(-60_000)];
    await db.keeperPulse.updateMany({ data: { seenAt: outageBegan, steadySince: ago(9 * HOUR_MS) } });
    await sessions.endOverdue();
    expect(await Promise.all(handles.map(endOf))).toEqual([null, null, 'lapsed']);
    const { seenAt } = await db.keeperPulse.findFirstOrThrow();
    const { renewedAt } = await db.session.findUniqueOrThrow({ where: { handle: handles[0] } });
    expect((seenAt.getTime() - renewedAt.getTime()) / HOUR_MS).toBeCloseTo(0.5);

    await db.keeperPulse.updateMany({ data: { seenAt: ago(-60_000) } });
    await sessions.endOverdue();
    expect(await Promise.all(handles.map(endOf))).toEqual([null, 'lapsed', 'lapsed']);
  });

  test('lives while its attempt does, and while that is unknown up to the limit', async () => {
    const moves = [
      { state: 'checking', endedAt: new Date() },
      { state: 'unknown', unknownSince: ago(HOUR_MS / 2) },
      { state: 'unknown', unknownSince: ago(2 * HOUR_MS) },
      { state: 'failed', endedAt: new Date() },
    ];
    const ends = [];
    for (const move of moves) {
      const { handle } = await attemptHolding(1);
      await registry.moveAttempt(handle, move);
      await sessions.endOverdue();
      ends.push(await endOf(handle));
    }
    expect(ends).toEqual([null, null, 'abandoned', 'attempt_ended']);
  });

  test('is deleted with its settlement a week after its end, unless its attempt still waits', async () => {
    const [over, waiting] = [await attemptHolding(1), await attemptHolding(1)];
    await registry.moveAttempt(over.handle, { state: 'failed', endedAt: new Date() });
    const at = ago(8 * 24 * HOUR_MS);
    const where = { handle: { in: [over.handle, waiting.handle] } };
    const data = { endedAt: at, hiveReleasedAt: at, sparkReleasedAt: at, endCause: 'abandoned' as const };
    await db.session.updateMany({ where, data });
    await sessions.prune();
    expect(await db.session.findMany({ where })).toMatchObject([{ handle: waiting.handle }]);
    expect([await settlementOf(over.handle), await settlementOf(waiting.handle)]).toEqual([
      null,
      expect.anything(),
    ]);
  });
});

describe('a settlement', () => {
  test('is begun by a transaction, and not by a tagged lock', async () => {
    const handle = await registry.attempt();
    await holdings.adopt({ ...registry.txn(handle), kind: 'lock' });
    expect(await settlementOf(handle)).toBeNull();
    await holdings.register(registry.txn(handle));
    expect(await settlementOf(handle)).toEqual({ outcome: null, reason: null });
  });

  test('is lost with a registered lock, unless its session gave that up or it has a transaction', async () => {
    const handle = await registry.attempt();
    const [tagged, discarded, forgotten, inTxn, kept] = Array.from({ length: 5 }, () => ({
      ...registry.txn(handle),
      kind: 'lock' as const,
    }));
    const findGone = (...locks) =>
      holdings.record(locks.map(({ kind, id }) => ({ kind, id, state: 'gone' })));
    await holdings.adopt(tagged);
    for (const lock of [discarded, forgotten, inTxn, kept]) await holdings.register(lock);
    await Promise.all([
      holdings.discard(discarded),
      holdings.forget(forgotten),
      holdings.unguard([inTxn.id]),
    ]);
    await findGone(tagged, discarded, forgotten, inTxn);
    expect(await settlementOf(handle)).toEqual({ outcome: null, reason: null });
    await findGone(kept);
    expect(await settlementOf(handle)).toEqual({ outcome: 'lost', reason: `Hive lock ${kept.id} was lost` });
  });

  test('cannot begin behind the back of an engine that is ending the attempt', async () => {
    const handle = await registry.attempt();
    let registration;
    await db.$transaction(async (engine) => {
      await engine.$executeRaw`SELECT FROM attempts WHERE id = ${handle}::uuid FOR UPDATE`;
      registration = holdings.register(registry.txn(handle)).catch((error) => error);
      await eventually(
        'the registration to wait',
        () =>
          db.$executeRaw`SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`,
      );
      await engine.attempt.update({ where: { id: handle }, data: { state: 'checking' } });
    });
    expect(await registration).toMatchObject({ kind: 'conflict' });
    expect([await settlementOf(handle), await holdings.heldBy(handle)]).toEqual([null, []]);
  });

  test('is due once the code has succeeded, and is told to the engine once', async () => {
    const { handle, txns } = await attemptHolding(1);
    expect(await settlements.due()).not.toContainEqual({ handle });
    const { runId } = await registry.moveAttempt(handle, { state: 'checking', endedAt: new Date() });
    expect(await settlements.due()).toContainEqual({ handle });

    await Promise.all([settlements.conclude(handle, []), settlements.conclude(handle, [])]);
    await settlements.conclude(handle, [txns[0].id]);
    expect(await settlements.due()).not.toContainEqual({ handle });
    expect(await settlementOf(handle)).toEqual({ outcome: 'complete', reason: null });
    await sessions.endOverdue();
    expect(await endOf(handle)).toBe('attempt_ended');
    expect(await eventsOf(handle)).toMatchObject([
      { type: 'flintwheel.transactions.audited', data: { runId, attemptId: handle, outcome: 'complete' } },
    ]);
  });

  test.each([
    [[17n], 'Hive transaction 17 was left open'],
    [[17n, 9n], 'Hive transactions 9 and 17 were left open'],
    [[1n, 2n, 3n, 4n, 5n, 6n, 7n], 'Hive transactions 1, 2, 3, 4, 5 and 2 more were left open'],
  ])('names what was left open: %#', async (ids, reason) => {
    const { handle } = await attemptHolding(1);
    await settlements.conclude(handle, ids);
    expect(await settlementOf(handle)).toEqual({ outcome: 'lost', reason });
  });

  test('is lost by an abort, but not by a commit or by the abort of what was forgotten', async () => {
    const { handle, txns } = await attemptHolding(3);
    const [committed, rolledBack, aborted] = txns;
    await holdings.forget(rolledBack);
    await holdings.record([
      { ...committed, state: 'gone' },
      { ...rolledBack, state: 'aborted' },
    ]);
    expect(await settlementOf(handle)).toEqual({ outcome: null, reason: null });

    await holdings.record([{ ...aborted, state: 'aborted' }]);
    await holdings.forget(aborted);
    await settlements.conclude(handle, []);
    expect(await settlementOf(handle)).toEqual({
      outcome: 'lost',
      reason: `Hive transaction ${aborted.id} was aborted`,
    });
    expect(await eventsOf(handle)).toHaveLength(1);
  });

  test("passes over what was discarded, which the session's end still releases", async () => {
    const { handle, txns } = await attemptHolding(1);
    await holdings.discard(txns[0]);
    await holdings.record([{ ...txns[0], state: 'aborted' }]);
    expect([await settlementOf(handle), await holdings.heldBy(handle)]).toEqual([
      { outcome: null, reason: null },
      [],
    ]);
    await expect(holdings.register({ ...txns[0], handle: await registry.lease() })).rejects.toThrow(
      'is held by',
    );

    await registry.moveAttempt(handle, { state: 'failed', endedAt: new Date() });
    await sessions.endOverdue();
    expect(await holdings.awaitingRelease()).toContainEqual(expect.objectContaining({ handle }));
    expect(await holdings.leftBy(handle)).toEqual(txns);
    await holdings.markReleased(handle);
    expect(await holdings.leftBy(handle)).toEqual([]);
  });

  test('says nothing of an attempt that has ended', async () => {
    const { handle, txns } = await attemptHolding(1);
    await registry.moveAttempt(handle, { state: 'cancelled', endedAt: new Date() });
    await holdings.record([{ ...txns[0], state: 'aborted' }]);
    expect(await eventsOf(handle)).toEqual([]);
  });
});
