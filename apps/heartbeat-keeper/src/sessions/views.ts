import type { SessionView } from '@flintwheel/api';
import { type Held, outliner, type Session } from '@flintwheel/hive';
import type { Keeper } from '../keeper';

/** Reads what these sessions hold, and gives the function that shows any of them. */
export async function sessionViewer(
  { db, holdings, hive }: Keeper,
  sessions: Session[],
): Promise<(session: Session) => SessionView> {
  const handles = sessions.map(({ handle }) => handle);
  const [registered, outline] = await Promise.all([holdings.registeredBy(handles), outliner(db, handles)]);

  return (session) => {
    const ofKind = (wanted: Held['kind']) =>
      registered
        .filter((holding) => holding.handle === session.handle && holding.kind === wanted)
        .map((holding) => ({
          id: String(holding.id),
          state: holding.state,
          lastBeatAt: hive?.beater.lastBeatAt(holding)?.toISOString() ?? null,
        }));
    return { ...outline(session), queue: session.queue, txns: ofKind('txn'), locks: ofKind('lock') };
  };
}
