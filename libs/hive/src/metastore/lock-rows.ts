// The table of locks is everyone's, and so the one reply whose size Flintwheel does not choose.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Thrift, type TProtocol } from 'thrift';
import { LockRow, LockRows } from './generated/metastore_types';

const ROWS_PER_TURN = 500;
const RESULT_FIELD = 0;
const ROWS_FIELD = 1;

/** `map`, which lets heartbeats and requests through in between. */
export async function mapInTurns<From, To>(
  items: Iterable<From>,
  convert: (item: From) => To,
): Promise<To[]> {
  const converted: To[] = [];
  for (const item of items) if (converted.push(convert(item)) % ROWS_PER_TURN === 0) await nextTurn();
  return converted;
}

/** Reads a whole reply to `show_locks`, as the generated client would in one go. */
export async function readLockRows(input: TProtocol): Promise<LockRows> {
  if (!findField(input, RESULT_FIELD, Thrift.Type.STRUCT)) throw new Error('it did not list its locks');
  const count = findField(input, ROWS_FIELD, Thrift.Type.LIST) ? input.readListBegin().size : 0;
  const rows = await mapInTurns(Array<undefined>(count), () => {
    // The typings lack the method.
    const row = new LockRow() as LockRow & { read(from: TProtocol): void };
    row.read(input);
    return row;
  });
  return Object.assign(new LockRows(), { rows });
}

function findField(input: TProtocol, id: number, type: Thrift.Type): boolean {
  for (let field = input.readFieldBegin(); field.ftype !== Thrift.Type.STOP; field = input.readFieldBegin()) {
    if (field.fid === id && field.ftype === type) return true;
    input.skip(field.ftype);
  }
  return false;
}
