import { FINGERPRINT, HOLD_REASON, Prisma, RECOVER_REMEDY } from '@flintwheel/database';
import { storedCount } from './counts';

const { sql } = Prisma;

/** What a scheduler must know of its database before it decides anything. */
export interface State {
  /** Changes with every start of Postgres, failover and restore. */
  incarnation: string;
  /** Of the asking process. */
  count: number;
  isCopy: boolean;
  hold: string | null;
}

export const stateQuery = (writer: string): Prisma.Sql => sql`
  SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), ${FINGERPRINT}, name) AS incarnation,
    ${storedCount(writer)} AS count, coalesce(fingerprint <> ${FINGERPRINT}, false) AS "isCopy", ${HOLD_REASON} AS hold
  FROM installation WHERE id = 1`;

/** It counts as an outage, so work waits and nothing is given up for it. */
export class WorkHeld extends Error {
  override readonly name = 'WorkHeld';

  constructor(readonly reason: string) {
    super(`Nothing is launched or changed, because ${reason}. ${RECOVER_REMEDY}`);
  }
}

/** While pg_restore has made the table and not yet filled it. */
export const BEING_RESTORED = 'the database is being restored';
