import { Prisma, type Queryable, toJsonRows } from '@flintwheel/database';
import type { Topic } from '@flintwheel/events';

export interface OutgoingEvent {
  topic: Topic;
  /** The run's id: events of one key keep their order. */
  key: string;
  event: object;
}

const toOutboxRow = ({ topic, key, event }: OutgoingEvent) => ({
  topic,
  key,
  payload: JSON.stringify(event),
});

/** For a caller that writes all its changes in one statement. */
export const outboxInsert = (events: OutgoingEvent[]): Prisma.Sql => Prisma.sql`
  INSERT INTO outbox (topic, key, payload)
  SELECT topic, key, payload FROM json_populate_recordset(NULL::outbox, ${toJsonRows(events.map(toOutboxRow))}::json)`;

/** Call it in the transaction that makes the change which the events tell of. */
export async function enqueue(transaction: Queryable, events: OutgoingEvent[]): Promise<void> {
  if (events.length > 0) await transaction.outboxMessage.createMany({ data: events.map(toOutboxRow) });
}
