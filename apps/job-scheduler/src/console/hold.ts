import { findHold, type Queryable, RECOVER_REMEDY } from '@flintwheel/database';

/** The dependency that is down while work is held. It is no server, so the hold speaks for it. */
export const HISTORY = 'Database history';

export async function describeHold(db: Queryable): Promise<string | null> {
  const hold = await findHold(db);
  return hold ? `Nothing is launched, because ${hold}. ${RECOVER_REMEDY}` : null;
}
