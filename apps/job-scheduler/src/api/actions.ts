/** Serves what a caller does: each action has an author, and happens once for each Idempotency-Key. */
import { hash } from 'node:crypto';
import type { Endpoint, ResponseOf } from '@flintwheel/api';
import type { KeyedCall } from '@flintwheel/database';
import type { Author } from '@flintwheel/engine';
import { callerOf, Refusal, route, type Validated } from '@flintwheel/service';
import type { Request } from 'express';
import { v7 as newId } from 'uuid';
import type { Scheduler } from '../scheduler';

const digest = (...parts: unknown[]) => hash('sha256', JSON.stringify(parts));

export function authorOf({ secrets }: Scheduler['service'], request: Request, reason?: string): Author {
  return { callId: newId(), caller: callerOf(request).name, reason: reason ? secrets.scrub(reason) : null };
}

/**
 * A repeat gets the first reply. If there is none, as after a crash, the handler runs again with the same
 * `callId`, by which it must know what it has done already.
 */
export function serveAction<E extends Endpoint>(
  { service, db }: Scheduler,
  endpoint: E,
  handler: (input: Validated<E>, author: Author) => Promise<ResponseOf<E>>,
): void {
  const underWay = new Map<string, Promise<ResponseOf<E>>>();

  async function once(
    key: string,
    request: string,
    input: Validated<E>,
    author: Author,
  ): Promise<ResponseOf<E>> {
    const [first] = await db.$queryRaw<[Pick<KeyedCall, 'request' | 'callId' | 'reply'>]>`
      INSERT INTO keyed_calls (key, request, call_id, at) VALUES (${key}, ${request}, ${author.callId}::uuid, ${service.clock.now()})
      ON CONFLICT (key) DO UPDATE SET at = keyed_calls.at RETURNING request, call_id AS "callId", reply`;
    if (first.request !== request)
      throw new Refusal(
        'unprocessable',
        'This Idempotency-Key came with another request before. Use a new key.',
      );
    if (first.reply !== null) return JSON.parse(first.reply) as ResponseOf<E>;
    const reply = await handler(input, { ...author, callId: first.callId });
    await db.keyedCall.updateMany({ where: { key, reply: null }, data: { reply: JSON.stringify(reply) } });
    return reply;
  }

  route(service.api, endpoint, (input, request) => {
    const author = authorOf(service, request, (input as { body?: { reason?: string } }).body?.reason);
    const given = request.get('idempotency-key');
    if (!given) return handler(input, author);
    const [key, asked] = [digest(author.caller, given), digest(endpoint.method, endpoint.path, input)];
    const reply =
      underWay.get(key + asked) ??
      once(key, asked, input, author).finally(() => underWay.delete(key + asked));
    underWay.set(key + asked, reply);
    return reply;
  });
}
