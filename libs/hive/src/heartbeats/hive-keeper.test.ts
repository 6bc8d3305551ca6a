import { MetastoreUnavailable } from '../metastore/pool';
import { HiveKeeper } from './hive-keeper';

const [LIVE, ENDED] = ['a', 'b'].map((digit) => '00000000-0000-0000-0000-00000000000' + digit);
const lockOf = (id, agentInfo) => ({ id, txnId: 7n, agentInfo }) as never;

function keeperWith(locks = async () => []) {
  const calls = { release: jest.fn(), adopt: jest.fn(), conclude: jest.fn() };
  const runtime = { log: { warn() {} }, health: { dependency: () => ({ state: 'up', down() {} }) } };
  const holdings = {
    ...calls,
    heldBy: async () => [],
    record: async () => {},
    unregistered: async (named) => named.map((one) => ({ ...one, ended: one.handle === ENDED })),
  };
  const hive = new HiveKeeper(
    runtime as never,
    { ...calls, locks } as never,
    holdings as never,
    calls as never,
  );
  return { hive, ...calls };
}

describe.each([
  ['one lock', [lockOf(1n, `${ENDED} ${LIVE}`)]],
  ['two locks', [lockOf(1n, ENDED), lockOf(2n, LIVE)]],
])('a transaction that names an ended and a live session by %s', (_name, locks) => {
  test.each([undefined, ENDED, LIVE])('is not aborted by a look at %s', async (only) => {
    const { hive, release, adopt } = keeperWith();
    await hive.adopt(locks, only);
    expect(release.mock.calls.flat(2)).toEqual([]);
    expect(adopt.mock.calls.flat()).toEqual(only === ENDED ? [] : [{ kind: 'txn', id: 7n, handle: LIVE }]);
  });
});

test('a transaction that names only an ended session is aborted', async () => {
  const { hive, release } = keeperWith();
  await hive.adopt([lockOf(1n, ENDED)]);
  expect(release.mock.calls.flat(2)).toMatchObject([{ kind: 'txn', id: 7n }]);
});

test('a settlement waits for the metastore, although no registered transaction is open', async () => {
  const { hive, conclude } = keeperWith(() => Promise.reject(new MetastoreUnavailable('down')));
  await expect(hive.settle(LIVE)).rejects.toThrow('down');
  expect(conclude).not.toHaveBeenCalled();
});
