/** A job whose code has succeeded stays `checking`, and starts no successor, until its checks pass. */
import type { Reason } from '@flintwheel/reasons';
import type { Facts, JobRow } from '../rows';
import type { Slice } from '../slice';
import { alert } from './announce';
import { cancelJob, endJob, moveJob } from './jobs';

export function beginChecks(slice: Slice, job: JobRow, reason: Reason | null = null): void {
  const run = slice.runOf(job);
  if (slice.specOf(job).checks.length === 0) endJob(slice, job, 'succeeded', reason);
  else if (run.cancelRequested) cancelJob(slice, job);
  else requestVerdict(slice, job, run.version);
}

export function requestVerdict(slice: Slice, job: JobRow, checkVersion: number): void {
  const checkRound = job.checkRound + 1;
  moveJob(slice, job, { state: 'checking', checkRound, checkVersion, reason: { code: 'checks-pending' } });
}

/** For a job's latest attempt. A verdict on an earlier round changes nothing. */
export function applyVerdict(slice: Slice, job: JobRow, verdict: Facts['verdict'] | undefined): void {
  if (job.state !== 'checking' || job.blocked || verdict?.round !== job.checkRound) return;
  if (verdict.passed) return endJob(slice, job, 'succeeded', null);
  const reason = { code: 'checks-failed', summary: verdict.summary } as const;
  moveJob(slice, job, { state: 'checking', blocked: true, reason });
  alert(slice, slice.runOf(job), job.name, 'check-failed', reason);
}
