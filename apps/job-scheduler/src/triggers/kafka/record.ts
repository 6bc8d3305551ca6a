/** A message is on the record before it has any effect, and its entry later gets the run that answered it. */
import { hash } from 'node:crypto';
import { type MessageEntry, recordMessages, recordRunOfMessage } from '@flintwheel/access';
import type { Place } from '@flintwheel/engine';
import type { Scheduler } from '../../scheduler';
import type { Request } from '../request';

export type Claims = MessageEntry['claims'];

type Placed = Pick<Request, 'scope' | 'key'> & { place: Place };

/** An event's id may start a run again once the inbox has forgotten it, so its place counts too. */
const messageKeyOf = ({ scope, key, place }: Placed) =>
  hash('sha256', JSON.stringify([scope, key, place.topic, place.partition, place.offset]));

/** Ticks are passed over: the definition that they follow from is on the record. */
export async function recordRequests(
  { service, db }: Scheduler,
  requests: Request[],
  { claims, runId, refused }: { claims?: Claims; runId?: string; refused?: true },
): Promise<void> {
  const accepted = runId ? 200 : 202;
  const status = refused ? 400 : accepted;
  const entries = requests.flatMap(({ scope, key, place, pipeline, params, dueAt }) =>
    place
      ? {
          messageKey: messageKeyOf({ scope, key, place }),
          at: dueAt,
          place,
          pipeline,
          params,
          claims,
          status,
          runId,
        }
      : [],
  );
  if (entries.length > 0) await recordMessages(service, db, entries);
}

export const recordRunOf = ({ db }: Scheduler, request: Placed, runId: string): Promise<void> =>
  recordRunOfMessage(db, messageKeyOf(request), runId);
