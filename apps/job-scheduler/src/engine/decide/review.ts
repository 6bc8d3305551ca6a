/** Applies what the reconciler, the keeper and data-quality have stored about an attempt. */
import type { AttemptRow, Facts } from '../rows';
import type { Slice } from '../slice';
import { foundNoScheduler, loggedFailure, unclaimedFailure } from './failures';
import { applyVerdict } from './gate';
import { moveJob } from './jobs';
import {
  becomeUnknown,
  endUnsuccessfully,
  graceTimer,
  hasFreeAttempt,
  requestStop,
  revoke,
  succeed,
} from './outcomes';

type Batch = NonNullable<Facts['batch']>;

const FETCH_RETRY_DELAY_MS = 10_000;
const MAX_CLOCK_SKEW_MS = 60_000;

export function review(slice: Slice, attempt: AttemptRow): void {
  const { batch, audit, verdict } = slice.facts.get(attempt.id) ?? {};
  const job = slice.jobOf(attempt);
  if (batch?.appId && !attempt.appId) slice.updateAttempt(attempt, { appId: batch.appId });
  if (job.attemptId !== attempt.id) return;

  if (attempt.state === 'checking') succeed(slice, attempt);
  else if (attempt.state === 'succeeded') applyVerdict(slice, job, verdict);
  else if (attempt.state === 'failed' && batch?.logTail) reclassify(slice, attempt, batch);
  if (attempt.endedAt) return;

  if (audit?.outcome === 'lost') requestStop(slice, attempt, 'transaction_lost');
  if (batch) applyObservation(slice, attempt, batch);
}

function applyObservation(slice: Slice, attempt: AttemptRow, batch: Batch): void {
  const { state } = batch;
  const checkIn = slice.facts.get(attempt.id)?.checkIn;
  // A database that was restored may have lost the claim of a job that checks in.
  const hasClaimed = Boolean(attempt.claimant ?? checkIn);
  // A claim shows that the driver runs, whatever state Livy gives it.
  if (state === 'alive' || (state === 'stuck' && hasClaimed)) return resume(slice, attempt);
  if (state === 'stuck' && attempt.acceptedAt) return requestStop(slice, attempt, 'never_started');
  if (checkIn?.state === 'running') return runOn(slice, attempt, batch);

  const wasStopped = attempt.stop !== null && (state === 'killed' || checkIn?.state === 'left');
  if (hasClaimed && !wasStopped && awaitsReport(slice, attempt)) return;
  if (wasStopped) return endUnsuccessfully(slice, attempt, loggedFailure(state, batch.logTail));
  // Livy was wrong about it once, and silence alone may be a broken network. Only its leaving is an end.
  if (checkIn?.outlived && (checkIn.state === 'silent' || state === 'success')) {
    const cause = `it ran on after Livy reported its batch as ${state}, and has stopped checking in`;
    return becomeUnknown(slice, attempt, `${cause}, so it may have ended or be running`);
  }

  const neverRan = attempt.kit && !hasClaimed;
  if (state === 'stuck' || state === 'missing') return applyMissing(slice, attempt, neverRan);
  if (neverRan) return endUnclaimed(slice, attempt, batch);
  // One that checks in stops itself when told, and Livy may have called that a success too soon.
  if (state === 'success' && !(checkIn && attempt.stop)) return succeed(slice, attempt);
  endUnsuccessfully(slice, attempt, loggedFailure(state, batch.logTail));
}

/** Livy has forgotten the batch, or says that it has ended, while its job still checks in. */
function runOn(slice: Slice, attempt: AttemptRow, { state }: Batch): void {
  const job = slice.jobOf(attempt);
  // Within the grace, its last check-in may well be from before a true end.
  if (awaitsReport(slice, attempt) && attempt.state !== 'unknown') return;
  const word = state === 'missing' ? 'no longer knows its batch' : `reports its batch as ${state}`;
  const reason = `is running, since it has been checking in, although Livy ${word}`;
  if (attempt.state === 'unknown') {
    slice.updateAttempt(attempt, { state: 'running', reason: null, unknownSince: null });
    moveJob(slice, job, { state: 'running', reason });
  } else if (job.reason !== reason) slice.updateJob(job, { reason });
}

/**
 * Its code cannot have run, so a new attempt is safe. Livy's log does not always show that the scheduler
 * was away, as in YARN's cluster mode, so a job's first attempt is made again whatever it says. A job
 * that can never start then fails at the second.
 */
function endUnclaimed(slice: Slice, attempt: AttemptRow, { state, logTail }: Batch): void {
  if (state === 'success') {
    const reason =
      'failed: Livy reports success, but the job never claimed its attempt, so its code did not run';
    return endUnsuccessfully(slice, attempt, { reason });
  }
  const job = slice.jobOf(attempt);
  const failure = unclaimedFailure(state, logTail);
  if (!attempt.stop && hasFreeAttempt(job) && foundNoScheduler(logTail))
    return revoke(slice, attempt, 'it could not reach the scheduler', FETCH_RETRY_DELAY_MS);
  // One that was killed was killed by somebody.
  if (attempt.stop || state !== 'dead' || job.attemptCount - job.failures > 1)
    return endUnsuccessfully(slice, attempt, failure);
  slice.updateAttempt(attempt, { error: failure.error });
  revoke(slice, attempt, `its driver ${failure.reason}`);
}

function applyMissing(slice: Slice, attempt: AttemptRow, neverRan: boolean): void {
  const cause = attempt.acceptedAt ? 'Livy no longer knows its batch' : 'Livy never confirmed its batch';
  if (!neverRan) becomeUnknown(slice, attempt, `${cause}, so it may have run or be running`);
  else if (!attempt.stop && hasFreeAttempt(slice.jobOf(attempt))) revoke(slice, attempt, cause);
  else {
    endUnsuccessfully(slice, attempt, { reason: `could not be launched: ${cause}, time and again` });
    slice.updateAttempt(attempt, { stop: attempt.stop ?? 'abandoned' });
  }
}

/** The job's own report says more than Livy can, and may be just behind. */
function awaitsReport(slice: Slice, attempt: AttemptRow): boolean {
  const { now, reportGraceMs } = slice.world;
  const dueMs = now.getTime() + reportGraceMs;
  // One that ends far later than a new one would was begun before the clock was set back.
  if (attempt.reportDueAt && attempt.reportDueAt.getTime() <= dueMs + MAX_CLOCK_SKEW_MS)
    return attempt.reportDueAt > now;
  slice.updateAttempt(attempt, { reportDueAt: new Date(dueMs) });
  slice.setTimer(graceTimer(attempt), dueMs, { type: 'review', attemptId: attempt.id });
  return true;
}

/** A batch that was missing is back, or one that was stuck has started. */
function resume(slice: Slice, attempt: AttemptRow): void {
  const job = slice.jobOf(attempt);
  if (attempt.reportDueAt) slice.updateAttempt(attempt, { reportDueAt: null });
  if (job.state === 'running' && job.reason) slice.updateJob(job, { reason: null });
  if (attempt.stop === 'never_started') slice.updateAttempt(attempt, { stop: null });
  if (attempt.state !== 'unknown') return;
  slice.updateAttempt(attempt, { state: 'running', reason: null, unknownSince: null });
  moveJob(slice, job, { state: 'running' });
}

/** A traceback may only say that Spark went away. The log comes later, and says why. */
function reclassify(slice: Slice, attempt: AttemptRow, batch: Batch): void {
  const { reason, failureClass } = loggedFailure(batch.state, batch.logTail);
  const previous = attempt.reason;
  const logKnowsMore = failureClass === 'out-of-memory' || failureClass === 'lost-node';
  if (attempt.failureClass !== 'user-error' || !logKnowsMore || !previous) return;
  const job = slice.jobOf(attempt);
  const run = slice.runOf(job);
  const reword = (text: string | null) => text?.replace(previous, () => reason) ?? null;
  slice.updateAttempt(attempt, { reason, failureClass });
  slice.updateRun(run, { reason: reword(run.reason) });
  slice.updateJob(job, {
    reason: reword(job.reason),
    outOfMemoryFailures: job.outOfMemoryFailures + Number(failureClass === 'out-of-memory'),
  });
}
