/**
 * A batch's name ends in its attempt's id, and is all that Livy tells of it. So the id's last five bytes,
 * which would be random, show which installation made it and for which run.
 */
import { hash } from 'node:crypto';
import { v7 } from 'uuid';

/** In hexadecimal digits, from the end. */
const SIGNATURE_DIGITS = 6;
const HINT_DIGITS = 4;
const UUID = /[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}$/;

const digest = (text: string, digits: number) => hash('sha256', text).slice(0, digits);

function sign(installation: string, id: string): string {
  const signed = id.slice(0, -SIGNATURE_DIGITS);
  return signed + digest(installation + signed, SIGNATURE_DIGITS);
}

function hint(id: string, runId: string): string {
  const start = id.slice(0, -SIGNATURE_DIGITS - HINT_DIGITS);
  return start + digest(start + runId, HINT_DIGITS) + id.slice(-SIGNATURE_DIGITS);
}

export const newAttemptId = (installation: string, runId: string): string =>
  sign(installation, hint(v7(), runId));

/** Wrong about one in 16 million of other installations' ids. */
export const isSignedBy = (installation: string, id: string): boolean => sign(installation, id) === id;

/** Wrong about one in 65,536 of other runs. */
export const hintsAt = (runId: string, id: string): boolean => hint(id, runId) === id;

export const attemptIdOf = (batchName: string): string | undefined => UUID.exec(batchName)?.[0];

export const timeOf = (id: string): Date => new Date(parseInt(id.replace('-', '').slice(0, 12), 16));

/** Below every id that is made from this instant on. */
export function firstIdAt(at: Date): string {
  const time = Math.max(0, +at).toString(16).padStart(12, '0');
  return `${time.slice(0, 8)}-${time.slice(8)}-0000-0000-000000000000`;
}
