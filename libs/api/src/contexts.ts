// Operations of heartbeat-keeper. Call them on an ApiClient for FLINTWHEEL_KEEPER_URL.
import { z } from 'zod';
import { endpoint, instant, name } from './endpoint';

export const contextView = z.object({
  id: z.uuid(),
  cluster: name,
  proxyUser: z.string().nullable(),
  queue: z.string().nullable(),
  state: z.enum(['requested', 'starting', 'ready', 'draining', 'ended', 'rejected']),
  /** Why it has not started yet, drains, or has ended. */
  reason: z.string().nullable(),
  appId: z.string().nullable(),
  /** How many sessions are on it. */
  seats: z.int(),
  jars: z.array(z.string()),
  requestedAt: instant,
});
export type ContextView = z.infer<typeof contextView>;

export const listContexts = endpoint({
  method: 'get',
  path: '/v1/contexts',
  summary: 'List the Spark contexts that are live, and then those that ended within the hour',
  response: z.object({ items: z.array(contextView) }),
});

export const drainContext = endpoint({
  method: 'post',
  path: '/v1/contexts/:id/drain',
  summary: 'Replace a context. It takes no new session, and ends with its last',
  params: z.object({ id: z.uuid('must be the id of a context, as `flintwheel contexts` lists it') }),
  response: contextView.pick({ id: true, seats: true }),
});
