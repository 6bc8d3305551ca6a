/** All that the keeper has on record, for other services to show. Reading it renews no lease. */
import type { KeptView } from '@flintwheel/api';
import type { Database, Session } from '@flintwheel/database';

const MAX_LISTED = 500;
/** A session can end thousands of transactions in its life. */
const MAX_GONE_OF_SESSION = 20;

type Holdings = KeptView['sessions'][number]['holdings'];

/** By handle. Postgres makes the lists, as reading thousands of rows would hold up the event loop. */
async function findHoldings(db: Database, handles: string[]): Promise<Map<string, Holdings>> {
  const rows = await db.$queryRaw<{ handle: string; list: string }[]>`
    SELECT listed.handle, json_agg(json_build_object('kind', kind, 'id', id::text, 'state', state) ORDER BY id)::text AS list
    FROM unnest(${handles}::uuid[]) listed(handle), LATERAL (
      SELECT * FROM holdings WHERE handle = listed.handle AND state IN ('held', 'aborted')
      UNION ALL
      (SELECT * FROM holdings WHERE handle = listed.handle AND state = 'gone' ORDER BY id DESC LIMIT ${MAX_GONE_OF_SESSION})) h
    GROUP BY 1`;
  return new Map(rows.map(({ handle, list }) => [handle, JSON.parse(list) as Holdings]));
}

/** Reads whose these sessions are, and gives the function that makes what every view of one begins with. */
export async function outliner(db: Database, handles: string[]) {
  const attempts = await db.attempt.findMany({
    where: { id: { in: handles } },
    select: { id: true, runId: true, job: true, number: true, run: { select: { pipeline: true } } },
  });
  const attemptOf = new Map(attempts.map(({ id, run, ...attempt }) => [id, { ...attempt, ...run }]));
  return ({ handle, cluster, proxyUser, openedBy, openedAt, renewedAt, ttlMs }: Session) => ({
    handle,
    cluster,
    proxyUser,
    attempt: attemptOf.get(handle) ?? null,
    openedBy,
    openedAt: openedAt.toISOString(),
    expiresAt: ttlMs === null ? null : new Date(renewedAt.getTime() + ttlMs).toISOString(),
  });
}

async function findSessions(db: Database): Promise<KeptView['sessions']> {
  const sessions = await db.session.findMany({
    where: { endedAt: null },
    orderBy: { openedAt: 'desc' },
    take: MAX_LISTED,
  });
  const handles = sessions.map(({ handle }) => handle);
  const holdingsOf = await findHoldings(db, handles);
  const outline = await outliner(db, handles);
  const seats = await db.seat.findMany({
    where: { releasedAt: null, OR: [{ handle: { in: handles } }, { attemptId: { in: handles } }] },
    select: { handle: true, attemptId: true, contextId: true },
  });
  const contextOf = new Map(seats.map((seat) => [seat.handle ?? seat.attemptId, seat.contextId]));
  return sessions.map((session) => ({
    ...outline(session),
    contextId: contextOf.get(session.handle) ?? null,
    holdings: holdingsOf.get(session.handle) ?? [],
  }));
}

async function findContexts(db: Database): Promise<KeptView['contexts']> {
  type Row = Omit<KeptView['contexts'][number], 'requestedAt'> & { requestedAt: Date };
  const contexts = await db.$queryRaw<Row[]>`
    SELECT id, cluster, proxy_user AS "proxyUser", queue, reason, app_id AS "appId", coalesce(jars, '{}') AS jars,
      CASE WHEN draining AND state = 'ready' THEN 'draining' ELSE state::text END AS state, requested_at AS "requestedAt",
      (SELECT count(*)::int FROM seats WHERE context_id = c.id AND released_at IS NULL) AS seats
    FROM contexts c WHERE deleted_at IS NULL OR deleted_at > now() - interval '1 hour'
    ORDER BY c.state IN ('ended', 'rejected'), requested_at DESC LIMIT ${MAX_LISTED}`;
  return contexts.map((context) => ({ ...context, requestedAt: context.requestedAt.toISOString() }));
}

export async function readOverview(db: Database): Promise<KeptView> {
  const jars = await db.jarCopy.findMany({ orderBy: { neededAt: 'desc' }, take: MAX_LISTED });
  return {
    sessionCount: await db.session.count({ where: { endedAt: null } }),
    sessions: await findSessions(db),
    contexts: await findContexts(db),
    jars: jars.map(({ hash, cluster, proxyUser, neededAt, deletingAt }) => ({
      hash,
      cluster,
      proxyUser: proxyUser || null,
      neededAt: neededAt.toISOString(),
      deleting: deletingAt !== null,
    })),
  };
}
