/** What is asked of Flintwheel, and how each job will behave. All of it follows from the seed. */
import type { JobPlan } from '@flintwheel/testing/history';

export interface Pipeline {
  name: string;
  /** A job comes after those that it needs. */
  jobs: Record<string, JobPlan>;
  waitsFor?: string;
}

export interface Fate {
  durationMs: number;
  /** So many of its starts fail, before one succeeds. */
  failures: number;
  /** Its first failure takes the driver with it, so that no report is sent. */
  diesSilently?: boolean;
  /** What it writes breaks its checks. */
  badData?: boolean;
}

export interface PlannedRun {
  key: string;
  pipeline: Pipeline;
  n: number;
  /** A run that starts by its inputs is never requested. */
  via: 'api' | 'kafka' | 'inputs';
  fates: Record<string, Fate>;
  cancel?: { afterMs: number; onceStarted: boolean };
}

export interface Workload {
  pipelines: Pipeline[];
  poolSizes: Record<string, number>;
  /** The runs of one number. Each is requested once the one before it has been accepted. */
  runsOf(n: number): PlannedRun[];
}

export const ALWAYS = Number.MAX_SAFE_INTEGER;

export const runKey = (pipeline: string, n: number | string): string => `${pipeline}-${n}`;

export function planRun(
  pipeline: Pipeline,
  n: number,
  via: PlannedRun['via'],
  fateOf: (job: JobPlan) => Fate,
  cancel?: PlannedRun['cancel'],
): PlannedRun {
  const fates = Object.fromEntries(Object.entries(pipeline.jobs).map(([name, job]) => [name, fateOf(job)]));
  return { key: runKey(pipeline.name, n), pipeline, n, via, fates, cancel };
}

/** How each job must end unless its run is cancelled, whatever the faults. */
export function dueStates({ pipeline, fates }: PlannedRun): Record<string, string> {
  const states: Record<string, string> = {};
  const afterFailure = new Set<string>();
  for (const [name, { needs, when = 'succeeded', retries = 0 }] of Object.entries(pipeline.jobs)) {
    const followsFailure = needs.some((need) => afterFailure.has(need));
    const runs = {
      succeeded: needs.every((need) => states[need] === 'succeeded'),
      failed: followsFailure,
      always: true,
    }[when];
    const fails = (fates[name]?.failures ?? 0) > retries;
    states[name] = runs ? (fails ? 'failed' : 'succeeded') : 'skipped';
    if (runs ? fails : followsFailure) afterFailure.add(name);
  }
  return states;
}

/** The jobs whose code is sure to start. */
export const countSureJobs = (run: PlannedRun): number =>
  run.cancel ? 0 : Object.values(dueStates(run)).filter((state) => state !== 'skipped').length;

/** `fieldsOf` gives what a job runs, and its checks, for the template of its run's key. */
export function definitionOf(
  { name, jobs, waitsFor }: Pipeline,
  fieldsOf: (run: string, job: string, plan: JobPlan) => object,
): string {
  const defined = Object.entries(jobs).map(([job, plan]): [string, object] => {
    const { needs, when, pool, cluster, mutex, retries, mayRepeat } = plan;
    const doubt = mayRepeat && { onUnknown: 'retry' };
    const fields = fieldsOf(runKey(name, '{{ n }}'), job, plan);
    return [job, { needs, when, pool, cluster, mutex, retries, retryDelay: '500ms', ...doubt, ...fields }];
  });
  return JSON.stringify({
    name,
    params: { n: { type: 'int' } },
    maxActiveRuns: 400,
    // A storm without the kit must be as dense as one with it.
    defaults: { concurrent: true },
    waitsFor: waitsFor && [{ pipeline: waitsFor }],
    jobs: Object.fromEntries(defined),
  });
}
