import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { TBinaryProtocol, TBufferedTransport, Thrift } from 'thrift';
import { LockRow, LockRows, LockState } from './generated/metastore_types';
import { MessageReader } from './message-reader';
import { Metastore } from './metastore';
import { ConnectionPool } from './pool';
import { toWire } from './wire';

function lockTable(count: number): Buffer {
  let bytes: Buffer;
  const transport = new TBufferedTransport(undefined, (written) => (bytes = written));
  const output = new TBinaryProtocol(transport);
  const who = { database: 'sales', table: 'zoë', state: LockState.ACQUIRED, user: 'etl', host: 'node' };
  const rows = Array.from(
    { length: count },
    (_, index) => new LockRow({ ...who, id: toWire(BigInt(index + 1)), partition: `day=${index}` }),
  );
  output.writeMessageBegin('show_locks', Thrift.MessageType.REPLY, 1);
  output.writeFieldBegin('success', Thrift.Type.STRUCT, 0);
  new LockRows({ rows }).write(output);
  output.writeFieldStop();
  transport.flush();
  return bytes;
}

async function locksFrom(reply: Buffer) {
  const server = createServer((socket) =>
    socket.on('error', () => {}).once('data', () => socket.write(reply)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const pool = new ConnectionPool([{ host: '127.0.0.1', port: (server.address() as AddressInfo).port }]);
  try {
    return await new Metastore(pool, 200_000).locks();
  } finally {
    pool.close();
    server.close();
  }
}

test('each row of a large lock table is read once, and other work goes on meanwhile', async () => {
  const count = 10_000;
  const { read } = LockRow.prototype;
  const reads = { all: 0, thisTurn: 0, mostInOneTurn: 0 };
  LockRow.prototype.read = function (input) {
    if (reads.thisTurn++ === 0) setImmediate(() => (reads.thisTurn = 0));
    reads.mostInOneTurn = Math.max(reads.mostInOneTurn, reads.thisTurn);
    reads.all++;
    read.call(this, input);
  };
  const locks = await locksFrom(lockTable(count)).finally(() => (LockRow.prototype.read = read));
  expect(locks).toHaveLength(count);
  expect(locks.at(-1)).toMatchObject({ id: 10_000n, resource: 'sales.zoë/day=9999', user: 'etl' });
  expect(reads.all).toBe(count);
  expect(reads.mostInOneTurn).toBeLessThanOrEqual(1000);
});

test('a message is whole at its last byte, wherever the chunks end', () => {
  const message = lockTable(30);
  const reader = new MessageReader();
  const results = [...message].map((byte) => reader.add(Buffer.of(byte)));
  expect(results.findIndex(Boolean)).toBe(message.length - 1);
  expect(results.at(-1)).toEqual(message);
});

test('a server that speaks no Thrift is unavailable at once', async () => {
  await expect(locksFrom(Buffer.from('HTTP/1.1 400 Bad Request\r\n\r\n'))).rejects.toThrow(
    'not in the binary protocol',
  );
});
