import { closeSession, getSession, listSessions, openSession } from '@flintwheel/api';
import { parseHandle, type Session } from '@flintwheel/hive';
import { type HiveKeeper, MetastoreUnavailable } from '@flintwheel/hive/keeping';
import { callerOf, Refusal, route } from '@flintwheel/service';
import { type Keeper, sessionRoute } from '../keeper';
import type { SessionTask } from './session-task';
import { sessionViewer } from './views';

export function serveSessions(keeper: Keeper, sparkRelease: SessionTask): void {
  const { service, db, sessions, hive, spark } = keeper;
  const view = async (session: Session) => (await sessionViewer(keeper, [session]))(session);

  route(service.api, openSession, async ({ body: { ttl, ...place } }, request) =>
    view(await sessions.open({ ttlMs: ttl, ...place, openedBy: callerOf(request).name })),
  );

  route(service.api, listSessions, async ({ query: { limit, after } }) => {
    const found = await sessions.list(limit + 1, after);
    const page = found.slice(0, limit);
    const items = page.map(await sessionViewer(keeper, page));
    return { items, next: found.length > limit ? (page.at(-1)?.handle ?? null) : null };
  });

  sessionRoute(keeper, getSession, async (_input, session) => {
    const seat = await db.seat.findFirst({ where: { handle: session.handle, releasedAt: null } });
    // Null if Spark cannot be asked now. What the session holds in Hive is still worth giving.
    const jars = seat ? await spark.steps.jarsOf(seat.id).catch(() => null) : [];
    return { ...(await view(session)), jars };
  });

  route(service.api, closeSession, async (_input, request) => {
    const handle = parseHandle(String(request.params.handle));
    const session = await sessions.close(handle);
    if (hive) await abortLeftovers(hive, session);
    await sparkRelease.run(session);
    return { handle };
  });
}

async function abortLeftovers(hive: HiveKeeper, session: Session): Promise<void> {
  try {
    await hive.release(session);
    await hive.adopt(await hive.metastore.locks(), session.handle);
  } catch (error) {
    if (!(error instanceof MetastoreUnavailable)) throw error;
    throw new Refusal(
      'unavailable',
      `Session ${session.handle} is closed, but what it held is not released yet. ${error.message} The keeper goes on trying.`,
    );
  }
}
