/** A job's transitions, and what its end means for the jobs that need it. */
import { graphOf } from '@flintwheel/pipeline';
import type { Reason } from '@flintwheel/reasons';
import { type EndState, hasEnded } from '@flintwheel/runs';
import type { JobKey, JobRow } from '../rows';
import type { Slice } from '../slice';
import { announceJob } from './announce';
import { changeRun } from './run-state';

export const deadlineTimer = (job: JobRow): string => `deadline ${job.runId} ${job.name}`;

export function moveJob(slice: Slice, job: JobRow, change: Partial<JobRow> & Pick<JobRow, 'state'>): void {
  const wasBlocked = job.blocked;
  slice.updateJob(job, { hold: null, reason: null, blocked: false, ...change });
  // A waiver is for one attempt's rows, and lapses unless those are published.
  if (job.state !== 'succeeded' && job.hold !== 'publication') job.waiver = null;
  announceJob(slice, job);
  if (job.state === 'queued' || job.mutex) slice.followUps.dispatch = true;

  const run = slice.runOf(job);
  const wentWrong = job.state === 'failed' || job.state === 'cancelled';
  changeRun(slice, run, {
    blockedJobs: run.blockedJobs + Number(job.blocked) - Number(wasBlocked),
    openJobs: run.openJobs - Number(hasEnded(job)),
    failedJobs: run.failedJobs + Number(wentWrong),
    reason:
      run.reason ??
      (job.state === 'failed' && job.reason ? { code: 'job', job: job.name, because: job.reason } : null),
  });
}

export function endJob(slice: Slice, job: JobRow, state: EndState, reason: Reason | null): void {
  moveJob(slice, job, { state, reason });
  if (slice.specOf(job).deadlineMs !== undefined) slice.cancelTimer(deadlineTimer(job));
  if (!slice.runOf(job).cancelRequested) slice.followUps.endedJobs.push(job);
}

export function cancelJob(slice: Slice, job: JobRow): void {
  endJob(slice, job, 'cancelled', { code: 'cancelled' });
}

/** Makes the job due for an attempt. */
export function queueJob(slice: Slice, job: JobRow, reason: Reason | null = null): void {
  const run = slice.runOf(job);
  if (run.cancelRequested) cancelJob(slice, job);
  else if (!run.hold) moveJob(slice, job, { state: 'queued', reason });
  else if (job.state === 'waiting') slice.updateJob(job, { hold: 'admission', reason: null });
  else moveJob(slice, job, { state: 'waiting', hold: 'admission' });
}

/** For a job whose needs have all ended. */
export function queueOrSkip(slice: Slice, job: JobRow): void {
  const { when } = slice.specOf(job);
  const skip = (reason: Reason) => endJob(slice, job, 'skipped', reason);
  if (when === 'failed' && job.failedNeeds === 0) skip({ code: 'nothing-failed' });
  else if (when === 'succeeded' && job.failedNeeds > 0) skip({ code: 'need-failed' });
  else if (when === 'succeeded' && job.skippedNeeds > 0) skip({ code: 'need-skipped' });
  else queueJob(slice, job);
}

export function successorsOf(slice: Slice, job: JobRow): JobKey[] {
  const names = graphOf(slice.definitionOf(slice.runOf(job))).successors(job.name);
  return names.map((name) => ({ runId: job.runId, name, item: 0 }));
}

/** Its successors must have been loaded. */
export function passOnEnd(slice: Slice, ended: JobRow): void {
  const skipped = ended.state === 'skipped';
  // A failure shows through the jobs that were skipped for it, so one handler can watch a whole chain.
  const failed = ended.state === 'failed' || (skipped && ended.failedNeeds > 0);
  for (const job of successorsOf(slice, ended).map(slice.job)) {
    if (job.hold !== 'needs') continue;
    slice.updateJob(job, {
      unmetNeeds: job.unmetNeeds - 1,
      failedNeeds: job.failedNeeds + Number(failed),
      skippedNeeds: job.skippedNeeds + Number(skipped && !failed),
    });
    if (job.unmetNeeds === 0) queueOrSkip(slice, job);
  }
}
