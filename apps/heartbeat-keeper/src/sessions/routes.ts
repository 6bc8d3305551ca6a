import { closeSession, getSession, listSessions, openSession, type SessionView } from '@flintwheel/api';
import type { Session } from '@flintwheel/hive';
import { type HiveKeeper, MetastoreUnavailable } from '@flintwheel/hive/keeping';
import { Refusal, route } from '@flintwheel/service';
import type { Keeper } from '../keeper';
import { sessionViewer } from './views';

export function serveSessions(keeper: Keeper, hive: HiveKeeper | undefined): void {
  const { service, routes, sessions, describers, sparkRelease } = keeper;
  const view = async (session: Session) => (await sessionViewer(keeper, hive, [session]))(session);

  route(service.api, openSession, async ({ body: { ttl, ...place } }) =>
    view(await sessions.open({ ttlMs: ttl, ...place })),
  );

  route(service.api, listSessions, async ({ query: { limit, after } }) => {
    const found = await sessions.list(limit + 1, after);
    const page = found.slice(0, limit);
    const items = page.map(await sessionViewer(keeper, hive, page));
    return { items, next: found.length > limit ? (page.at(-1)?.handle ?? null) : null };
  });

  routes.session(getSession, async (_input, session) => {
    const extras = await Promise.all(describers.map((describe) => describe(session)));
    return extras.reduce<SessionView>((all, extra) => ({ ...all, ...extra }), await view(session));
  });

  routes.handle(closeSession, async (_input, handle) => {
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
