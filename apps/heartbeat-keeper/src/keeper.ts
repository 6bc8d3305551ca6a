import { guardApi } from '@flintwheel/access';
import { announcePresence, type Database, openDatabase } from '@flintwheel/database';
import { Holdings, type Session, Sessions, Settlements } from '@flintwheel/hive';
import type { Service } from '@flintwheel/service';
import { Routes } from './sessions/endpoints';
import { SessionTask } from './sessions/session-task';
import type { keeperSettings } from './settings';

/** What each part of the keeper is given, and where it plugs in. */
export interface Keeper {
  /** Settings, log, health, `loop` and `onStop`. */
  service: Service<typeof keeperSettings>;
  db: Database;
  sessions: Sessions;
  holdings: Holdings;
  settlements: Settlements;
  routes: Routes;
  /** Each adds its members to the reply of `GET /v1/sessions/{handle}`. */
  describers: ((session: Session) => Promise<object>)[];
  /**
   * Each lets go of what an ended session held in Spark. It runs after the end is committed, before a
   * DELETE replies, and again until it succeeds. Several keepers may run it at once.
   */
  sparkReleases: ((session: Session) => Promise<void>)[];
  sparkRelease: SessionTask<Session>;
}

export function createKeeper(service: Service<typeof keeperSettings>): Keeper {
  const db = openDatabase(service, service.settings.DATABASE_URL);
  guardApi(service, db);
  announcePresence(service, db);
  const sessions = new Sessions(db, service.settings.FLINTWHEEL_UNKNOWN_SESSION_LIMIT);
  const sparkReleases: Keeper['sparkReleases'] = [];
  const sparkRelease = new SessionTask(
    service,
    'releasing what a session held in Spark',
    async (session: Session) => {
      for (const release of sparkReleases) await release(session);
      await sessions.markSparkReleased(session.handle);
    },
  );
  return {
    service,
    db,
    sessions,
    holdings: new Holdings(db),
    settlements: new Settlements(db),
    routes: new Routes(service.api, sessions),
    describers: [],
    sparkReleases,
    sparkRelease,
  };
}
