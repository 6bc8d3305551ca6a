/** The first outcome is final, since later jobs have acted on it. A report that contradicts it is told. */
import type { ReportEvent } from '../events';
import type { AttemptRow } from '../rows';
import type { Slice } from '../slice';
import { alert } from './announce';
import { reportedFailure } from './failures';

const LATE = ', but later reported that it ';

function contradicts(slice: Slice, attempt: AttemptRow, outcome: ReportEvent['outcome']): boolean {
  const countsAsSuccess = attempt.state === 'succeeded' || attempt.state === 'checking';
  if (outcome === 'failed') return countsAsSuccess;
  // These can end an attempt whose code has succeeded, and its report may come twice.
  const lostTransaction = slice.facts.get(attempt.id)?.audit?.outcome === 'lost';
  const wasCancelledAfterwards = attempt.state === 'cancelled' && !attempt.stop;
  return !countsAsSuccess && !lostTransaction && !wasCancelledAfterwards;
}

/** For an attempt that has ended. */
export function noteLateReport(slice: Slice, attempt: AttemptRow, { outcome, error }: ReportEvent): void {
  if (!contradicts(slice, attempt, outcome) || attempt.reason?.includes(LATE)) return;
  const job = slice.jobOf(attempt);
  const run = slice.runOf(job);
  const previous = attempt.reason;
  const recorded =
    previous ?? (outcome === 'failed' ? 'was taken to have succeeded' : `was ${attempt.state}`);
  const reason = recorded + LATE + (outcome === 'failed' ? reportedFailure(error).reason : 'succeeded');
  slice.updateAttempt(attempt, { reason, error: error ?? attempt.error });
  alert(slice, run, job.name, 'late-report', reason);
  if (job.attemptId !== attempt.id) return;
  const reword = (text: string | null) => (previous && text?.replace(previous, () => reason)) ?? text;
  slice.updateJob(job, {
    reason: job.reason === null && job.state === 'succeeded' ? reason : reword(job.reason),
  });
  if (run.reason === `job ${job.name} ${previous}`) slice.updateRun(run, { reason: reword(run.reason) });
}
