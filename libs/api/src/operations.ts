import { z } from 'zod';
import { action, byName, endpoint, instant, name, page, pageQuery } from './endpoint';

const pool = z.object({ name, size: z.int(), open: z.int(), queued: z.int() });
export type PoolView = z.infer<typeof pool>;

export const listPools = endpoint({
  method: 'get',
  path: '/v1/pools',
  summary: 'List the pools',
  response: z.object({ items: z.array(pool) }),
});

export const setPool = action({
  method: 'put',
  path: '/v1/pools/:name',
  summary: 'Set how many attempts of a pool may run at once. 0 holds its jobs back',
  params: byName,
  body: z.strictObject({ size: z.int().min(0).max(100_000) }),
  response: pool,
});

const letterId = z.string().regex(/^\d{1,18}$/, 'must be the number of a dead letter');
const byLetter = z.object({ id: letterId });

const deadLetter = z.object({
  id: letterId,
  consumer: z.string(),
  topic: z.string(),
  partition: z.int(),
  offset: z.string(),
  reason: z.string(),
  state: z.enum(['dead', 'replaying', 'replayed']),
  /** The start of the value, as text. */
  preview: z.string(),
  /** How often a replay has failed, and when last. `reason` is then that of the last. */
  failedReplays: z.int(),
  lastFailedAt: instant.nullable(),
  createdAt: instant,
});
export type DeadLetterView = z.infer<typeof deadLetter>;

export const listDeadLetters = endpoint({
  method: 'get',
  path: '/v1/dead-letters',
  summary: 'List the messages that could not be handled, newest first',
  query: z.object(pageQuery(letterId)),
  response: page(deadLetter),
});

export const getDeadLetter = endpoint({
  method: 'get',
  path: '/v1/dead-letters/:id',
  summary: 'A dead letter with its bytes',
  params: byLetter,
  response: deadLetter.extend({ valueBase64: z.string().nullable() }),
});

export const replayDeadLetter = action({
  method: 'post',
  path: '/v1/dead-letters/:id/replay',
  summary: 'Ask its consumer to try a dead letter again. The state is `replaying` until it has',
  params: byLetter,
  response: deadLetter,
});

export const dropDeadLetter = action({
  method: 'delete',
  path: '/v1/dead-letters/:id',
  summary: 'Discard a dead letter for good. The reply is the letter as it was',
  params: byLetter,
  response: deadLetter,
});
