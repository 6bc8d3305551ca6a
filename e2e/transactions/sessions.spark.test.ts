// Leased sessions, on a real keeper and a real metastore.
import { randomUUID } from 'node:crypto';
import { adoptLocks, type ApiClient, listSessions } from '@flintwheel/api';
import { readSettings } from '@flintwheel/service';
import { startFaultProxy } from '@flintwheel/testing';
import { createPool, metastoreSettings } from '../../libs/hive/src/metastore/settings';
import { eventually, type Product, startProduct } from '../harness';
import { type Hive, SLOWDOWN, startHive } from './hive';
import { startHangingRelay, startTlsRelay } from './relays';
import { keeperOf, newSession, refusal, sessionAt } from './session';

/** A transaction is beaten only once its registration is committed, which a busy machine delays by seconds. */
const TXN_TIMEOUT_MS = 16_000 * SLOWDOWN;

let hive: Hive, user: Hive['user'], product: Product, keeper: ApiClient;
let relay, metastoreProxy;

const startKeeper = (settings) => startProduct({ services: { 'heartbeat-keeper': 1 }, kit: false, settings });

beforeAll(async () => {
  hive = await startHive(TXN_TIMEOUT_MS);
  user = hive.user;
  relay = await startHangingRelay(hive.port);
  metastoreProxy = await startFaultProxy(relay.uri);
  // The interval stays at its 60 s, so only the metastore's own timeout can make the keeper quick enough.
  product = await startKeeper({ HIVE_METASTORE_URI: metastoreProxy.route(relay.uri) });
  keeper = keeperOf(product);
});

afterAll(async () => {
  await metastoreProxy?.close();
  relay?.close();
  await hive?.stop();
});

describe('a keeper', () => {
  test.concurrent("keeps a session's transactions and locks, and nothing between them", async () => {
    const session = await newSession(keeper);
    const [first, second, stranger, third, forgotten] = await user.open(5);
    const [lock, strangersLock] = [await user.lock('kept'), await user.lock('unkept')];
    await Promise.all([session.keep(first, second, third, forgotten), session.keepLock(lock)]);
    await session.forget(forgotten);

    await hive.outlastTimeout();
    await hive.untilAborted(stranger, forgotten);
    await eventually('the unkept lock to go', async () => !(await user.hasLock(strangersLock)));
    expect(await user.hasLock(lock)).toBe(true);
    const held = (id) => ({ id: String(id), state: 'held', lastBeatAt: expect.any(String) });
    expect(await session.view()).toMatchObject({
      txns: [first, second, third].map(held),
      locks: [held(lock)],
    });
    for (const id of [first, second, third]) await user.commit(id);
    expect((await product.service('heartbeat-keeper').readiness()).details).toMatchObject({
      heartbeats: { txnTimeoutMs: TXN_TIMEOUT_MS, intervalMs: TXN_TIMEOUT_MS / 4 },
    });
  });

  test.concurrent('goes on with the rest of a range when some of it is committed or aborted', async () => {
    const session = await newSession(keeper);
    const [first, committed, aborted, last] = await user.open(4);
    await session.keep(first, committed, aborted, last);
    await user.commit(committed);
    await user.abort(aborted);
    await hive.outlastTimeout();
    expect(await user.statesOf(first, last)).toEqual(['open', 'open']);
    await eventually('the findings', async () => {
      expect((await session.view()).txns.map(({ state }) => state)).toEqual([
        'held',
        'gone',
        'aborted',
        'held',
      ]);
      return true;
    });
  });

  test.concurrent("keeps a transaction's lock through that transaction", async () => {
    const session = await newSession(keeper);
    const [txn] = await user.open(1);
    const lock = await user.lock('in_txn', { txn });
    expect(await session.keepLock(lock)).toMatchObject({ kind: 'txn', id: String(txn) });
    await hive.outlastTimeout();
    expect([await user.statesOf(txn), await user.hasLock(lock)]).toEqual([['open'], true]);
  });

  test.concurrent('starves no other session while one call hangs', async () => {
    const [stuck, neighbour] = [await newSession(keeper), await newSession(keeper)];
    const [before, hung, after] = await user.open(3);
    await Promise.all([stuck.keep(hung), neighbour.keep(before, after)]);
    relay.hang(hung);
    await hive.untilAborted(hung);
    await hive.outlastTimeout();
    expect(relay.hungCalls()).toBeGreaterThan(1);
    expect(await user.statesOf(before, after)).toEqual(['open', 'open']);
  });

  test.concurrent('lets go of a session whose lease has lapsed', async () => {
    const session = await newSession(keeper, `${TXN_TIMEOUT_MS}ms`);
    const [txn] = await user.open(1);
    await session.keep(txn);
    expect(await hive.untilReleased('txn', txn)).toBe('aborted');
    await expect(session.view()).rejects.toMatchObject(refusal(404, 'lapsed'));
  });

  test.concurrent('adopts tagged locks with their transactions, and shows who blocks whom', async () => {
    const [holder, waiter] = [await newSession(keeper), await newSession(keeper)];
    const [txn, foreign] = await user.open(2);
    await user.lock('contested', { txn, agentInfo: `merge ${holder.handle.toUpperCase()} step 2` });
    const lock = await user.lock('contested', { agentInfo: waiter.handle });
    await user.lock('foreign', { txn: foreign, agentInfo: `hive_20260101_${randomUUID()}` });
    await keeper.call(adoptLocks, { params: { handle: waiter.handle } });
    expect((await waiter.view()).locks).toMatchObject([{ id: String(lock) }]);
    await hive.outlastTimeout();
    expect(await user.statesOf(txn, foreign)).toEqual(['open', 'aborted']);

    const [text, json] = await Promise.all([product.cli('sessions'), product.cli('sessions', '--json')]);
    expect(text.stdout).toMatch(
      RegExp(`${holder.handle} +leased until \\S+ +transaction ${txn} +held +\\d{4}-`),
    );
    expect(text.stdout).toMatch(
      RegExp(
        `sales.contested +lock ${lock} of session ${waiter.handle} +transaction ${txn} of session ${holder.handle}`,
      ),
    );
    expect(json.json()).toMatchObject({
      lockWaits: [{ waiter: { handle: waiter.handle }, blocker: { handle: holder.handle, user: 'tester' } }],
    });
  });

  test.concurrent('refuses bad input and changes nothing', async () => {
    const [owner, other] = [await newSession(keeper), await newSession(keeper)];
    const [txn, aborted] = await user.open(2);
    await Promise.all([owner.keep(txn), user.abort(aborted)]);
    const taken = refusal(409, `Hive transaction ${txn} is held by session ${owner.handle}`);
    await expect(other.keep(txn)).rejects.toMatchObject(taken);
    await expect(other.forget(txn)).rejects.toMatchObject(taken);
    await expect(other.keep(aborted)).rejects.toMatchObject(refusal(409, `${aborted} was aborted`));
    for (const id of ['9007199254740993', '9223372036854775807']) {
      await expect(other.keep(id)).rejects.toMatchObject(refusal(409, `transaction ${id} is not open`));
      await expect(other.keepLock(id)).rejects.toMatchObject(refusal(409, `lock ${id} is not open`));
    }
    for (const id of ['abc', '1.5', '-1', '0', '0x10', '1e3', ' 1', '9223372036854775808']) {
      await expect(other.keep(id)).rejects.toMatchObject(refusal(400, 'id: must be a 64-bit integer'));
    }
    for (const handle of [randomUUID(), 'nonsense']) {
      const unknown = sessionAt(keeper, handle);
      for (const call of [() => unknown.keep(txn), unknown.view, unknown.close]) {
        await expect(call()).rejects.toMatchObject(refusal(404, `There is no session "${handle}"`));
      }
    }
    await expect(newSession(keeper, 'soon')).rejects.toMatchObject(refusal(400, 'ttl: is no duration'));
    expect(await other.view()).toMatchObject({ txns: [], locks: [] });
    await other.close();
    expect(await user.statesOf(txn)).toEqual(['open']);
  });
});

// These two run alone, as their unkept transactions would time out while they queue for the metastore.
test('a keeper forgets a transaction by its lock, and a tagged one that it has not adopted', async () => {
  const [session, other] = [await newSession(keeper), await newSession(keeper)];
  const [locked, tagged, others] = await user.open(3);
  const lock = await user.lock('forgotten', { txn: locked });
  await session.keepLock(lock);
  expect(await session.forgetLock(lock)).toMatchObject({ kind: 'txn', id: String(locked) });
  await session.forget(tagged);
  await user.lock('forgotten_tagged', { txn: tagged, agentInfo: session.handle });
  await user.lock('not_forgotten', { txn: others, agentInfo: other.handle });
  await expect(session.forget(others)).rejects.toMatchObject(refusal(409, other.handle));
  await keeper.call(adoptLocks, { params: { handle: session.handle } });
  expect(await session.view()).toMatchObject({ txns: [], locks: [] });
});

test('a keeper aborts and unlocks the leftovers before it answers a close', async () => {
  const session = await newSession(keeper);
  const [open, committed, tagged, discarded] = await user.open(4);
  const lock = await user.lock('closed');
  await Promise.all([session.keep(open, committed, discarded), session.keepLock(lock)]);
  await user.commit(committed);
  await user.lock('closed_tagged', { txn: tagged, agentInfo: session.handle });
  await session.discard(discarded);
  await session.close();
  expect(await user.statesOf(open, committed, tagged, discarded)).toEqual([
    'aborted',
    'gone',
    'aborted',
    'aborted',
  ]);
  expect(await user.hasLock(lock)).toBe(false);
  await session.close();
  await expect(session.view()).rejects.toMatchObject(refusal(404, 'was closed'));
});

test('sessions are listed page by page', async () => {
  await Promise.all([newSession(keeper), newSession(keeper)]);
  const list = (query) => keeper.call(listSessions, { query });
  const [all, first] = [await list({}), await list({ limit: 1 })];
  const rest = await list({ after: first.next });
  const handles = ({ items }) => items.map(({ handle }) => handle);
  expect([...handles(first), ...handles(rest), rest.next]).toEqual([...handles(all), null]);
});

test('in an outage of the metastore, registering works and a close says what is left to do', async () => {
  const session = await newSession(keeper);
  const service = product.service('heartbeat-keeper');
  await metastoreProxy.refuse();
  await eventually('the outage to show', async () => (await service.readiness()).status === 'degraded');
  await session.keep('9007199254740993');
  expect((await session.view()).txns).toEqual([{ id: '9007199254740993', state: 'held', lastBeatAt: null }]);
  expect(await product.cli('sessions')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('transaction 9007199254740993'),
    stderr: expect.stringContaining('Who blocks whom is not known'),
  });

  const [other, empty] = [await newSession(keeper), await newSession(keeper)];
  await expect(empty.close()).rejects.toMatchObject(refusal(503, 'is closed, but'));
  await expect(other.forgetLock(1)).rejects.toMatchObject({ problem: { status: 503 } });
  const [txn, locked] = await user.open(2);
  await Promise.all([session.keep(txn), other.keepLock(await user.lock('in_outage', { txn: locked }))]);
  await expect(session.close()).rejects.toMatchObject(refusal(503, 'is closed, but'));
  await metastoreProxy.restore();
  expect(await hive.untilReleased('txn', txn)).toBe('aborted');
  await eventually("the lock's transaction", async () => (await other.view()).txns[0]?.id === String(locked));
  await service.ready();
  expect(service.logs()).toContainEqual(
    expect.objectContaining({ message: 'Hive Metastore is available again' }),
  );
});

describe('the client', () => {
  const askTimeout = async (environment, deadlineMs = 30_000) => {
    const pool = createPool(readSettings(metastoreSettings, environment));
    return pool
      .call((client) => client.get_config_value('hive.txn.timeout', ''), deadlineMs)
      .finally(() => pool.close());
  };

  test('passes over a server that is down and one that hangs, and names them if none is left', async () => {
    const [down, frozen] = [await startFaultProxy(hive.uri), await startFaultProxy(hive.uri)];
    await down.refuse();
    frozen.freeze();
    const broken = [down, frozen].map((proxy) => proxy.route(hive.uri)).join();
    try {
      await expect(askTimeout({ HIVE_METASTORE_URI: broken }, 500)).rejects.toThrow(
        RegExp(`:${down.port}: connect ECONNREFUSED.*:${frozen.port}: no answer in 500 ms`),
      );
      expect(await askTimeout({ HIVE_METASTORE_URI: `${broken},${hive.uri}` }, 2000 * SLOWDOWN)).toBe(
        `${TXN_TIMEOUT_MS}ms`,
      );
    } finally {
      await frozen.close();
    }
  });

  test('speaks TLS, to a server that it trusts', async () => {
    const { uri: HIVE_METASTORE_URI, caFile, close } = await startTlsRelay(hive.port, product.dir);
    try {
      expect(await askTimeout({ HIVE_METASTORE_URI, FLINTWHEEL_METASTORE_CA_FILE: caFile })).toBe(
        `${TXN_TIMEOUT_MS}ms`,
      );
      await expect(askTimeout({ HIVE_METASTORE_URI, FLINTWHEEL_METASTORE_TLS: 'on' })).rejects.toThrow(
        'self-signed',
      );
      await expect(askTimeout({ HIVE_METASTORE_URI })).rejects.toThrow('is unavailable');
    } finally {
      close();
    }
  });
});

test('a keeper with no metastore runs, and says so when it is asked to keep a transaction', async () => {
  const bare = await startKeeper({ HIVE_METASTORE_URI: 'off' });
  const session = await newSession(keeperOf(bare));
  await expect(session.keep(1)).rejects.toMatchObject(refusal(409, 'Set its HIVE_METASTORE_URI'));
  expect((await bare.cli('sessions')).stdout).toMatch(RegExp(`${session.handle} .* nothing`));
  await session.close();
});
