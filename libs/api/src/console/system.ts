import { z } from 'zod';
import { contextView } from '../contexts';
import { endpoint, instant, name } from '../endpoint';

const replica = z.object({
  id: z.uuid(),
  host: z.string(),
  pid: z.int(),
  /** `silent`: it was killed, hangs, or cannot reach Postgres. `replaced`: another has started since it fell silent. */
  state: z.enum(['starting', 'ok', 'degraded', 'unavailable', 'silent', 'replaced']),
  dependencies: z.record(z.string(), z.enum(['starting', 'up', 'down'])),
  startedAt: instant,
  seenAt: instant,
});

const systemView = z.object({
  /** Each is a sentence and its remedy. */
  problems: z.array(z.string()),
  services: z.array(z.object({ name, replicas: z.array(replica) })),
  /** Summed over the live replicas. The lag is of their last fetch. */
  consumers: z.array(
    z.object({
      name: z.string(),
      service: name,
      connected: z.boolean(),
      lag: z.int(),
      problem: z.string().nullable(),
    }),
  ),
  /** The counts stop at 100,000. */
  outbox: z.object({ count: z.int(), oldestAgeMs: z.number().nullable() }),
  undeliveredAlerts: z.int(),
  deadLetters: z.int(),
});
export type SystemView = z.infer<typeof systemView>;

export const getSystem = endpoint({
  method: 'get',
  path: '/v1/system',
  summary: "The services' replicas, consumer lag and the outbox",
  response: systemView,
});

const place = { cluster: name, proxyUser: z.string().nullable() };

const keptView = z.object({
  sessionCount: z.int(),
  /** The newest 500 that are live. */
  sessions: z.array(
    z.object({
      handle: z.uuid(),
      ...place,
      attempt: z.object({ runId: z.uuid(), pipeline: name, job: name, number: z.int() }).nullable(),
      openedBy: z.string().nullable(),
      openedAt: instant,
      expiresAt: instant.nullable(),
      contextId: z.uuid().nullable(),
      /** Of those that are gone, only the newest 20. */
      holdings: z.array(
        z.object({
          kind: z.enum(['txn', 'lock']),
          id: z.string(),
          state: z.enum(['held', 'gone', 'aborted']),
        }),
      ),
    }),
  ),
  /** Those that are live, and those that ended within the hour. */
  contexts: z.array(contextView),
  jars: z.array(z.object({ hash: z.string(), ...place, neededAt: instant, deleting: z.boolean() })),
});
export type KeptView = z.infer<typeof keptView>;

export const getKept = endpoint({
  method: 'get',
  path: '/v1/kept',
  summary: 'The sessions, transactions, locks, contexts and jars that the keeper has on record',
  response: keptView,
});
