// A restored database lacks the renewals and the unlocks that came after its backup.
import { HOLD_REASON, Prisma } from '@flintwheel/database';

const { sql } = Prisma;

export const IS_HELD = sql`EXISTS (SELECT FROM installation WHERE ${HOLD_REASON} IS NOT NULL)`;

/** Whether what was noted at this time may have been overtaken by something that a restore has lost. */
export const mayBeOutdated = (at: Prisma.Sql): Prisma.Sql =>
  sql`(${IS_HELD} OR EXISTS (SELECT FROM installation WHERE recovered_at > ${at}))`;

/** Gives every holder a whole lease in which to renew, if the work is held. */
export const RESTART_LEASES_IF_HELD = sql`
  UPDATE sessions SET renewed_at = clock_timestamp() WHERE handle IN (
    SELECT handle FROM sessions WHERE ttl_ms IS NOT NULL AND ended_at IS NULL AND ${IS_HELD}
    FOR NO KEY UPDATE SKIP LOCKED)`;

/**
 * For the moment at which a restore is noticed. A keeper may have been quicker, and have taken an unlock
 * that the database lacks for a loss.
 */
export const retractLockLosses = (wholeUntil: Date): Prisma.Sql => sql`
  UPDATE transaction_audits SET outcome = NULL, reason = NULL FROM attempts
  WHERE id = attempt_id AND outcome = 'lost' AND stop IS NULL AND state IN ('running', 'unknown', 'checking')
    AND EXISTS (SELECT FROM installation WHERE held_because IS NULL)
    AND (SELECT bool_and(kind = 'lock' AND changed_at > ${wholeUntil}) FROM holdings
      WHERE handle = attempt_id AND (holdings.state = 'aborted' OR (holdings.state = 'gone' AND guarded)))`;
