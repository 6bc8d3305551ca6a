/**
 * Turns a partition's record batches into kafkajs's messages. Its own reader stops for ever at a batch that
 * it cannot read or that has very many messages, unpacks a whole fetch at once, and takes quadratic time
 * over headers. Flintwheel reads no header, so none is decoded.
 */
import { MAX_BATCH_BYTES, MAX_BATCH_MIB, unpack } from './unpack';

export const MAX_BATCH_MESSAGES = 100_000;

/** Marks the one message that stands in for a batch that could not be read. */
export const UNREADABLE_HEADER = 'flintwheel.unreadable';
export const UNREADABLE_REASON =
  `The message ends a batch that cannot be unpacked, or holds more than ${MAX_BATCH_MIB} MiB or ` +
  `${MAX_BATCH_MESSAGES.toLocaleString('en-US')} messages. None of it was read. Send it again in smaller batches.`;

/** Where the fields of a batch lie. */
const AT = {
  length: 8,
  counted: 12,
  magic: 16,
  attributes: 21,
  lastDelta: 23,
  firstTime: 27,
  maxTime: 35,
  producer: 43,
  count: 57,
  records: 61,
};
const ATTRIBUTES = { codec: 0x07, brokerTime: 0x08, transactional: 0x10, control: 0x20 };
const MAX_VARINT_BYTES = 10;

export interface FetchedMessage {
  offset: string;
  /** The oldest message format has none. */
  timestamp?: string;
  key: Buffer | null;
  value: Buffer | null;
  headers: Record<string, string>;
  isControlRecord: boolean;
  batchContext: { producerId: string; inTransaction: boolean };
}

/** What one fetch may still unpack. The batches that it leaves come again with the next. */
export class Room {
  bytes = MAX_BATCH_BYTES / 4;
  messages = MAX_BATCH_MESSAGES / 10;
}

class Cursor {
  private at = 0;

  constructor(private readonly buffer: Buffer) {}

  /** Zigzag, in groups of seven bits. */
  varint(): number {
    for (let value = 0, group = 0; group < MAX_VARINT_BYTES; group++) {
      const byte = this.buffer.readUInt8(this.at++);
      value += (byte & 0x7f) * 2 ** (7 * group);
      if (byte < 0x80) return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
    }
    throw new RangeError('a number is too long');
  }

  bytes(length = this.varint()): Buffer | null {
    if (length < 0) return null;
    if (this.at + length > this.buffer.length) throw new RangeError('a record is cut short');
    return this.buffer.subarray(this.at, (this.at += length));
  }
}

async function readBatch(batch: Buffer, room: Room): Promise<FetchedMessage[]> {
  const attributes = batch.readInt16BE(AT.attributes);
  const [firstOffset, lastDelta] = [batch.readBigInt64BE(0), batch.readInt32BE(AT.lastDelta)];
  const hasBrokerTime = (attributes & ATTRIBUTES.brokerTime) > 0;
  const timeMs = Number(batch.readBigInt64BE(hasBrokerTime ? AT.maxTime : AT.firstTime));
  const isControlRecord = (attributes & ATTRIBUTES.control) > 0;
  const inTransaction = (attributes & ATTRIBUTES.transactional) > 0;
  const batchContext = { producerId: String(batch.readBigInt64BE(AT.producer)), inTransaction };
  const message = (delta: number, laterMs: number, key: Buffer | null, value: Buffer | null) => ({
    offset: String(firstOffset + BigInt(delta)),
    timestamp: String(hasBrokerTime ? timeMs : timeMs + laterMs),
    key,
    value,
    headers: {},
    isControlRecord,
    batchContext,
  });

  const count = batch.readInt32BE(AT.count);
  // Compaction leaves such batches. A hidden message moves the consumer past one.
  if (count <= 0) return [{ ...message(lastDelta, 0, null, null), isControlRecord: true }];
  try {
    if (count > MAX_BATCH_MESSAGES) throw new RangeError('too many messages');
    const records = await unpack(attributes & ATTRIBUTES.codec, batch.subarray(AT.records));
    room.bytes -= records.length;
    room.messages -= count;
    const all = new Cursor(records);
    return Array.from({ length: count }, () => {
      const record = new Cursor(all.bytes() ?? Buffer.alloc(0));
      const [, laterMs, delta] = [record.bytes(1), record.varint(), record.varint()];
      if (delta < 0 || delta > lastDelta) throw new RangeError('an offset lies outside its batch');
      return message(delta, laterMs, record.bytes(), record.bytes());
    });
  } catch {
    // The attempt may have cost as much as a full batch.
    room.bytes = 0;
    const range = Buffer.from(`Offsets ${firstOffset} to ${firstOffset + BigInt(lastDelta)} were not read.`);
    return [{ ...message(lastDelta, 0, null, range), headers: { [UNREADABLE_HEADER]: '' } }];
  }
}

/** False for what a broker before Kafka 0.11 wrote. */
export const holdsBatches = (fetched: Buffer): boolean => (fetched[AT.magic] ?? 2) === 2;

export async function readBatches(fetched: Buffer, room: Room): Promise<FetchedMessage[]> {
  const batches: FetchedMessage[][] = [];
  for (let at = 0; at + AT.records <= fetched.length && room.bytes > 0 && room.messages > 0;) {
    const end = at + AT.counted + fetched.readInt32BE(at + AT.length);
    // A broker cuts the last batch where the fetch is full.
    if (end > fetched.length) break;
    batches.push(await readBatch(fetched.subarray(at, end), room));
    at = end;
  }
  return batches.flat();
}
