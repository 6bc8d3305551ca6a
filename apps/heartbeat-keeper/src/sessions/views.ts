import type { SessionView } from '@flintwheel/api';
import type { Held, Session } from '@flintwheel/hive';
import type { HiveKeeper } from '@flintwheel/hive/keeping';
import type { Keeper } from '../keeper';

/** Reads what these sessions hold, and gives the function that shows any of them. */
export async function sessionViewer(
  { db, holdings }: Keeper,
  hive: HiveKeeper | undefined,
  sessions: Session[],
): Promise<(session: Session) => SessionView> {
  const handles = sessions.map(({ handle }) => handle);
  const [registered, attempts] = await Promise.all([
    holdings.registeredBy(handles),
    db.attempt.findMany({
      where: { id: { in: handles } },
      select: { id: true, runId: true, job: true, number: true, run: { select: { pipeline: true } } },
    }),
  ]);
  const attemptViews = new Map(attempts.map(({ id, run, ...attempt }) => [id, { ...attempt, ...run }]));

  return ({ handle, cluster, proxyUser, queue, openedAt, renewedAt, ttlMs }) => {
    const ofKind = (wanted: Held['kind']) =>
      registered
        .filter((holding) => holding.handle === handle && holding.kind === wanted)
        .map((holding) => ({
          id: String(holding.id),
          state: holding.state,
          lastBeatAt: hive?.beater.lastBeatAt(holding)?.toISOString() ?? null,
        }));
    return {
      handle,
      attempt: attemptViews.get(handle) ?? null,
      cluster,
      proxyUser,
      queue,
      openedAt: openedAt.toISOString(),
      expiresAt: ttlMs === null ? null : new Date(renewedAt.getTime() + ttlMs).toISOString(),
      txns: ofKind('txn'),
      locks: ofKind('lock'),
    };
  };
}
