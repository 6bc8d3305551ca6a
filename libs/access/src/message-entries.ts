/**
 * Puts Kafka messages that ask for a run on the record. Kafka does not say who wrote a message, so an entry
 * has no caller: it has the message's place, and what the message says of itself.
 */
import type { Database } from '@flintwheel/database';
import type { Runtime } from '@flintwheel/service';
import { toFacts } from './facts';

export interface MessageEntry {
  /** A message that is handled again has the same one, and gets no second entry. */
  messageKey: string;
  at: Date;
  place: { topic: string; partition: number; offset: string };
  pipeline: string;
  params: Record<string, string>;
  /** Whoever wrote the message chose these. */
  claims?: Record<string, string | undefined>;
  /** As over HTTP: 202 until it has its run, then 200, or 400 if it can have none. */
  status: number;
  runId?: string;
}

const prefixed = (prefix: string, members: object = {}) =>
  Object.fromEntries(Object.entries(members).map(([name, value]) => [`${prefix}.${name}`, value as unknown]));

/** An entry that exists only takes the new status and run, and one that has its run stays as it is. */
export async function recordMessages(
  { secrets }: Runtime,
  db: Database,
  entries: MessageEntry[],
): Promise<void> {
  const rows = entries.map(({ messageKey, at, place, pipeline, params, claims, status, runId }) => ({
    message_key: messageKey,
    at,
    path: `${place.topic}/${place.partition}@${place.offset}`,
    target: toFacts(
      { ...place, pipeline, ...prefixed('params', params), ...prefixed('unverified', claims) },
      secrets.scrub,
    ),
    status,
    result: { id: runId },
  }));
  await db.$executeRaw`
    INSERT INTO audit_entries (message_key, at, method, path, target, status, result)
    SELECT message_key, at, 'KAFKA', path, target, status, result
    FROM jsonb_populate_recordset(NULL::audit_entries, ${JSON.stringify(rows)}::jsonb) ORDER BY message_key
    ON CONFLICT (message_key) DO UPDATE SET status = excluded.status, result = excluded.result
    WHERE audit_entries.result ->> 'id' IS NULL`;
}

/** Only if the message has an entry that still lacks its run. */
export async function recordRunOfMessage(db: Database, messageKey: string, runId: string): Promise<void> {
  await db.$executeRaw`
    UPDATE audit_entries SET status = 200, result = jsonb_build_object('id', ${runId}::text)
    WHERE message_key = ${messageKey} AND result ->> 'id' IS NULL`;
}
