/**
 * Hides the messages of aborted transactions. kafkajs would deliver some: it expects the broker to list the
 * transactions by first offset, where they come in the order of their aborts, and takes one for each message.
 */
import type { FetchedMessage } from './batches';

/** The key of a control record is a version and a type, of which 0 is an abort. */
const ABORT_TYPE = Buffer.alloc(2);

export interface FetchedPartition {
  abortedTransactions?: { producerId: string; firstOffset: string }[];
  /** One that was written before Kafka 0.11 has no batch. */
  messages: (Pick<FetchedMessage, 'offset' | 'key'> & Partial<FetchedMessage>)[];
}

/** They become control records, which move the consumer on and reach no handler. */
export function hideAborted(partition: FetchedPartition): void {
  const latestFirst = (partition.abortedTransactions ?? [])
    .map(({ producerId, firstOffset }) => ({ producerId, firstOffset: BigInt(firstOffset) }))
    .sort((a, b) => Number(b.firstOffset - a.firstOffset));
  if (latestFirst.length === 0) return;
  partition.abortedTransactions = [];
  const aborting = new Set<string>();
  for (const message of partition.messages) {
    const { offset, key, isControlRecord, batchContext } = message;
    for (let next; (next = latestFirst.at(-1)) && next.firstOffset <= BigInt(offset); latestFirst.pop())
      aborting.add(next.producerId);
    if (!batchContext?.inTransaction) continue;
    if (!isControlRecord) message.isControlRecord = aborting.has(batchContext.producerId);
    else if (key?.subarray(2, 4).equals(ABORT_TYPE)) aborting.delete(batchContext.producerId);
  }
}
