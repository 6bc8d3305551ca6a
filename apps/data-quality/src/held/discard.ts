// Removes what is left of an attempt's hold, and then its rows in Postgres. Each try may start a context,
// so they grow far apart and come to an end.
import { OutageError } from '@flintwheel/checks';
import { describeError } from '@flintwheel/service';
import type { Round } from '../assignments';
import { logFieldsOf } from '../rounds';
import { type HeldContext, tablesOf } from './sessions';

const FIRST_PAUSE_MS = 5000;
const PAUSE_GROWTH = 4;
/** The last comes some 30 hours after the first. */
const MAX_TRIES = 9;

/** A table that refuses keeps no other from being discarded. */
function discardTables({ db, sessions }: HeldContext, round: Round, signal: AbortSignal): Promise<void> {
  const { attemptId } = round;
  return sessions.use(round, signal, async (settle) => {
    const causes: string[] = [];
    for (const table of await tablesOf(db, attemptId)) {
      const settled = await settle('discard', table);
      if (settled.outcome === 'done' || settled.outcome === 'gone')
        await db.heldTable.deleteMany({ where: { attemptId, position: table.position } });
      else causes.push(`${table.name}: ${settled.cause}`);
    }
    if (causes.length > 0) throw new OutageError(causes.join('; '));
  });
}

export async function discard(context: HeldContext, round: Round, signal: AbortSignal): Promise<void> {
  const { runtime, db } = context;
  const { attemptId } = round;
  try {
    await discardTables(context, round, signal);
  } catch (error) {
    if (signal.aborted) throw error;
    const postponed = await db.$executeRaw`
      UPDATE held_attempts SET discard_tries = discard_tries + 1,
        discard_at = now() + ${FIRST_PAUSE_MS} * power(${PAUSE_GROWTH}::int, discard_tries) * interval '1 millisecond'
      WHERE attempt_id = ${attemptId}::uuid AND discard_tries + 1 < ${MAX_TRIES}`;
    if (postponed > 0) throw error;
    runtime.log.error(
      "held rows could not be discarded; no reader sees them, and the attempt's branch or hidden folder can be removed by hand",
      {
        ...logFieldsOf(round),
        tables: (await tablesOf(db, attemptId)).map(({ name }) => name),
        cause: runtime.secrets.mask(describeError(error)),
      },
    );
  }
  await db.heldAttempt.deleteMany({ where: { attemptId } });
}
