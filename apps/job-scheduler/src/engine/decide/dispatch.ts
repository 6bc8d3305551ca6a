/**
 * Makes attempts for queued jobs. An attempt is committed as posted, with a name of its own, before
 * anything is sent; only this replica is given the launch, and only once.
 */
import type { Job } from '@flintwheel/pipeline';
import type { AttemptRow, JobRow, RunRow } from '../rows';
import type { Slice } from '../slice';
import type { PoolQueue } from '../store';
import { moveJob, queueJob } from './jobs';
import { takeTurns } from './lanes';
import { timeoutTimer } from './outcomes';
import { changeRun } from './run-state';

const MAX_NAME_PART = 60;

export class Dispatcher {
  readonly fullExecutors = new Set<string>();
  private readonly launched = new Map<string, number>();

  constructor(private readonly slice: Slice) {}

  /** The queues' jobs must have been loaded. True if others, behind those that were declined, may start. */
  dispatch(queues: PoolQueue[]): boolean {
    const { slice } = this;
    const mutexesTaken = new Set<string>();
    let declined = false;
    for (const { pool, queued } of queues) {
      const credit = takeTurns(queued, pool.size - pool.open, pool.backfillCredit, (candidate) => {
        const job = slice.job(candidate.runId, candidate.name);
        const run = slice.runOf(job);
        if (candidate.lacksInput && run.hold !== 'inputs') holdForInputs(slice, run);
        if (run.hold) queueJob(slice, job);
        const mutexes = [job.mutex, turnOf(slice, job)].filter((mutex) => mutex !== null);
        const starts = !run.hold && !mutexes.some((mutex) => mutexesTaken.has(mutex)) && this.takeRoom(job);
        if (starts) {
          startAttempt(slice, job);
          for (const mutex of mutexes) mutexesTaken.add(mutex);
        }
        declined ||= !starts;
        return starts;
      });
      if (credit !== pool.backfillCredit) slice.changes.poolCredits.set(pool.name, credit);
    }
    return declined;
  }

  private takeRoom(job: JobRow): boolean {
    const { kind, cluster } = this.slice.specOf(job);
    const launched = this.launched.get(job.executor) ?? 0;
    const hasRoom = launched < this.slice.world.executors[kind].room(cluster);
    if (hasRoom) this.launched.set(job.executor, launched + 1);
    else this.fullExecutors.add(job.executor);
    return hasRoom;
  }
}

/**
 * Without the kit, writers of one table share its `_temporary` folder and delete each other's rows. The
 * runs of such a job therefore share a mutex, whose name this gives.
 */
function turnOf(slice: Slice, job: JobRow): string | null {
  const spec = slice.specOf(job);
  const isSafe = spec.kind !== 'batch' || spec.concurrent || slice.world.executors.batch.usesKit(spec);
  return isSafe ? null : `${slice.runOf(job).pipeline}/${job.name}`;
}

/** An input is being made again. The run gives up its place meanwhile, which that input may need. */
function holdForInputs(slice: Slice, run: RunRow): void {
  changeRun(slice, run, { hold: 'inputs' });
  slice.followUps.pipelinesToAdmit.add(run.pipeline);
}

function startAttempt(slice: Slice, job: JobRow): void {
  const { now } = slice.world;
  const run = slice.runOf(job);
  const spec = slice.specOf(job);
  const attempt = newAttempt(slice, run, job, spec);
  slice.add({ attempts: [attempt] });
  slice.changes.attempts.add(attempt);
  slice.moveSlots(job.pool, 1);
  if (attempt.batchName) slice.changes.watches.push(attempt.id);
  if (spec.timeoutMs !== undefined) {
    const timeout = { type: 'timeout', attemptId: attempt.id } as const;
    slice.setTimer(timeoutTimer(attempt), now.getTime() + spec.timeoutMs, timeout);
  }
  slice.updateRun(run, { launches: run.launches + 1 });
  const { waitsFor, jobs } = slice.definitionOf(run);
  const mayBeFirstToRead = !run.startedAt || run.openJobs === jobs.length;
  if (waitsFor.length > 0 && mayBeFirstToRead) slice.changes.startedRuns.push(run.id);
  if (!run.startedAt) changeRun(slice, run, { startedAt: now });
  const started = { attemptId: attempt.id, attemptCount: attempt.number, checkRound: 0, output: null };
  moveJob(slice, job, { state: 'running', mutex: job.mutex ?? turnOf(slice, job), ...started });
  const { outOfMemoryFailures } = job;
  slice.intents.launches.push({
    attempt,
    run,
    pipeline: slice.versionOf(run),
    job: spec,
    outOfMemoryFailures,
  });
}

function newAttempt(slice: Slice, run: RunRow, job: JobRow, spec: Job): AttemptRow {
  const id = slice.world.newId();
  const label = [run.pipeline, job.name].map((name) => name.slice(0, MAX_NAME_PART)).join('.');
  return {
    id,
    runId: run.id,
    job: job.name,
    number: job.attemptCount + 1,
    kind: spec.kind,
    state: 'running',
    reason: null,
    cluster: spec.cluster,
    pool: job.pool,
    batchName: spec.kind === 'batch' ? `${label}.${id}` : null,
    kit: slice.world.executors[spec.kind].usesKit(spec),
    claimant: null,
    stop: null,
    appId: null,
    error: null,
    failureClass: null,
    postedAt: slice.world.now,
    acceptedAt: null,
    reportDueAt: null,
    unknownSince: null,
    endedAt: null,
  };
}
