// The operations of heartbeat-keeper. Call them on an ApiClient for FLINTWHEEL_KEEPER_URL.
import { DURATION_HINT, parseDurationMs } from '@flintwheel/duration';
import { z } from 'zod';
import { endpoint, instant, name, page, pageQuery } from './endpoint';

const MIN_TTL_MS = 1000;
const MAX_TTL_MS = 86_400_000;
const MAX_HIVE_ID = 2n ** 63n - 1n;

/** Any text, so that a handle of the wrong shape is answered like any other unknown handle. */
export const bySession = z.object({ handle: z.string() });

const hiveId = z
  .string()
  .refine(
    (text) => /^\d{1,19}$/.test(text) && BigInt(text) >= 1n && BigInt(text) <= MAX_HIVE_ID,
    `must be a 64-bit integer from 1 to ${MAX_HIVE_ID}, in decimal digits`,
  );
const byHolding = bySession.extend({ id: hiveId });

const ttl = z
  .string(`is no duration. ${DURATION_HINT}`)
  .default('10m')
  .transform(parseDurationMs)
  .pipe(
    z
      .number(`is no duration. ${DURATION_HINT}`)
      .min(MIN_TTL_MS, 'must be at least 1s')
      .max(MAX_TTL_MS, 'must be at most 1d. Any call on the session renews it'),
  );

const holding = z.object({
  id: hiveId,
  /** `gone`: committed, unlocked or never known to the metastore. */
  state: z.enum(['held', 'gone', 'aborted']),
  /** The last heartbeat of the keeper that answers. */
  lastBeatAt: instant.nullable(),
});
export type HoldingView = z.infer<typeof holding>;

const session = z.object({
  handle: z.uuid(),
  /** Set for an attempt's session, which has no lease. */
  attempt: z.object({ runId: z.uuid(), pipeline: name, job: name, number: z.int() }).nullable(),
  cluster: name,
  proxyUser: name.nullable(),
  queue: name.nullable(),
  /** The caller who opened it. Null for an attempt's. */
  openedBy: z.string().nullable(),
  openedAt: instant,
  expiresAt: instant.nullable(),
  txns: z.array(holding),
  locks: z.array(holding),
});
export type SessionView = z.infer<typeof session>;

export const openSession = endpoint({
  method: 'post',
  path: '/v1/sessions',
  summary: 'Open a session. It ends when it is closed, or when no call on it came for its ttl',
  status: 201,
  body: z.strictObject({
    ttl,
    cluster: name.default('default'),
    proxyUser: name.optional(),
    queue: name.optional(),
  }),
  response: session,
});

export const listSessions = endpoint({
  method: 'get',
  path: '/v1/sessions',
  summary: 'List the live sessions and what they hold. This renews no lease',
  query: z.object(pageQuery(z.uuid())),
  response: page(session),
});

export const getSession = endpoint({
  method: 'get',
  path: '/v1/sessions/:handle',
  summary: 'What a session holds, in Hive and in Spark',
  // Looking renews the lease.
  role: 'operator',
  attempt: 'handle',
  params: bySession,
  response: session.loose(),
});

export const closeSession = endpoint({
  method: 'delete',
  path: '/v1/sessions/:handle',
  summary: 'Close a session. Its open transactions are aborted before the reply',
  attempt: 'handle',
  params: bySession,
  response: z.object({ handle: z.uuid() }),
});

const holdingEndpoint = (method: 'put' | 'delete', collection: string, summary: string) =>
  endpoint({
    method,
    path: `/v1/sessions/:handle/${collection}/:id`,
    summary,
    attempt: 'handle',
    params: byHolding,
    /** What is kept or forgotten. A lock that has a transaction is kept through that transaction. */
    response: z.object({ handle: z.uuid(), kind: z.enum(['txn', 'lock']), id: hiveId }),
  });

export const registerTransaction = holdingEndpoint('put', 'txns', 'Keep a transaction and its locks alive');
export const forgetTransaction = holdingEndpoint('delete', 'txns', 'Stop keeping a transaction');
export const registerLock = holdingEndpoint('put', 'locks', 'Keep a lock alive');
export const forgetLock = holdingEndpoint('delete', 'locks', 'Stop keeping a lock');
export const discardTransaction = holdingEndpoint(
  'put',
  'discarded/txns',
  "Stop keeping a transaction, and abort it at the session's end",
);
export const discardLock = holdingEndpoint(
  'put',
  'discarded/locks',
  "Stop keeping a lock, and unlock it at the session's end",
);

export const adoptLocks = endpoint({
  method: 'post',
  path: '/v1/sessions/:handle/adopt',
  summary: 'Look now for locks whose agentInfo carries this handle, and keep them',
  attempt: 'handle',
  params: bySession,
  response: z.object({ handle: z.uuid() }),
});

const lockParty = z.object({
  lockId: hiveId,
  txnId: hiveId.nullable(),
  /** Null if no session holds the lock or its transaction. */
  handle: z.uuid().nullable(),
  user: z.string(),
  host: z.string(),
});
const lockWait = z.object({ resource: z.string(), waiter: lockParty, blocker: lockParty });
export type LockWaitView = z.infer<typeof lockWait>;

export const listLockWaits = endpoint({
  method: 'get',
  path: '/v1/lock-waits',
  summary: 'List the Hive locks that wait, each with the lock that blocks it',
  response: z.object({ items: z.array(lockWait) }),
});
