/** Why a job is in its state. What changes without an event, such as a full pool, is looked up here. */
import { type Job, Prisma, type Queryable, type StopCause } from '@flintwheel/database';
import { type Definition, graphOf } from '@flintwheel/pipeline';
import { Outages } from './outages';

/** On a row of jobs. A job that a check holds has let go, so that other partitions go on. */
export const holdsMutex = Prisma.sql`state IN ('running', 'unknown', 'checking') AND NOT (state = 'checking' AND blocked)`;

/**
 * A subquery: the batch jobs for which their other runs wait. One that takes turns always has a mutex,
 * but its next version may name another.
 */
export const turnHolders = Prisma.sql`
  SELECT (SELECT pipeline FROM runs WHERE id = holder.run_id) AS pipeline, name, run_id FROM jobs holder
  WHERE mutex IS NOT NULL AND ${holdsMutex}
    AND EXISTS (SELECT FROM attempts WHERE id = holder.attempt_id AND kind = 'batch' AND NOT kit OFFSET 0)`;

const MAX_NAMED = 5;

const STOP_CAUSES: Record<StopCause, string> = {
  cancel: 'its run was cancelled',
  timeout: 'it timed out',
  never_started: 'no Spark application started',
  transaction_lost: 'it lost a Hive transaction or lock',
  abandoned: 'it was given up',
};

const isOpen = ({ state }: Job) => !['succeeded', 'failed', 'skipped', 'cancelled'].includes(state);

function remembering(lookUp: (key: string) => Promise<string | undefined>) {
  const known = new Map<string, Promise<string | undefined>>();
  return (key: string) => known.get(key) ?? known.set(key, lookUp(key)).get(key);
}

function queueReasons(db: Queryable, definition: Definition): (job: Job) => Promise<string> {
  const ofPool = remembering(async (name) => {
    const pool = await db.pool.findUnique({ where: { name } });
    if (!pool || pool.open < pool.size) return undefined;
    if (pool.size === 0) return `is queued because the pool ${name} has no slots`;
    return `is queued because the pool ${name} is full (${pool.open} of ${pool.size})`;
  });
  const ofMutex = remembering(async (mutex) => {
    const [holder] = await db.$queryRaw<{ name: string; runId: string }[]>`
      SELECT name, run_id AS "runId" FROM jobs WHERE mutex = ${mutex} AND ${holdsMutex} LIMIT 1`;
    return (
      holder && `is queued because the job ${holder.name} of the run ${holder.runId} holds the mutex ${mutex}`
    );
  });
  let turns: Promise<{ name: string; runId: string }[]> | undefined;
  const ofTurn = async ({ name }: Job) => {
    turns ??= db.$queryRaw`
      SELECT name, run_id AS "runId" FROM (${turnHolders}) turns WHERE pipeline = ${definition.name}`;
    const holder = (await turns).find((turn) => turn.name === name);
    return (
      holder &&
      `is queued until its turn in the run ${holder.runId} is over: without the job kit, the runs of a job take turns unless it says \`concurrent: true\``
    );
  };
  // Only the jobs at the head of the queue have been tried, and know why the cluster refuses.
  const ofExecutor = remembering(async (executor) => {
    const [tried] = await db.$queryRaw<{ reason: string }[]>`
      SELECT reason FROM jobs WHERE state = 'queued' AND executor = ${executor} AND reason IS NOT NULL LIMIT 1`;
    if (tried) return tried.reason;
    // A cluster that answers reads and loses launches is tried ever more seldom.
    const lost = await db.$queryRaw<unknown[]>`
      SELECT id FROM attempts WHERE ended_at IS NULL AND kind = 'batch' AND 'batch:' || cluster = ${executor}
        AND state = 'unknown' AND accepted_at IS NULL LIMIT 1`;
    return lost.length > 0
      ? 'is queued until its cluster takes it: the cluster has not confirmed an earlier launch'
      : undefined;
  });
  return async (job) => {
    const mutex = graphOf(definition).job(job.name)?.mutex;
    return (
      (await ofPool(job.pool)) ??
      (mutex === undefined ? undefined : await ofMutex(mutex)) ??
      (await ofTurn(job)) ??
      job.reason ??
      (await ofExecutor(job.executor)) ??
      'is queued until its cluster takes it'
    );
  };
}

/** Checks that were interrupted are tried again, and only their claim knows why. */
async function checkReason(db: Queryable, { attemptId, checkRound, reason }: Job): Promise<string | null> {
  const claim =
    attemptId &&
    (await db.checkClaim.findUnique({ where: { attemptId_round: { attemptId, round: checkRound } } }));
  if (!claim || claim.interruption === null) return reason;
  const interrupted = claim.holder === null ? claim.tries : claim.tries - 1;
  const times = interrupted === 1 ? 'once' : `${interrupted} times`;
  return `waits for its checks, which run again after being interrupted ${times}: ${claim.interruption}`;
}

export interface RunParts {
  definition: Definition;
  jobs: Job[];
  /** By attempt id. */
  stops: Map<string, StopCause | null>;
  /** Why the run is held, if it is. */
  holdReason: string | null;
}

/** By job name. Each reason is a predicate whose subject is the job. */
export async function jobReasons(
  db: Queryable,
  { definition, jobs, stops, holdReason }: RunParts,
): Promise<Map<string, string | null>> {
  const open = new Set(jobs.filter(isOpen).map(({ name }) => name));
  const queueReason = queueReasons(db, definition);
  const outages = new Outages(db);
  const reasonOf = async (job: Job): Promise<string | null> => {
    const stop = stops.get(job.attemptId ?? '');
    if (job.state === 'queued') return (await outages.ofQueued(job)) ?? queueReason(job);
    if (job.state === 'checking' && !job.blocked)
      return (await outages.ofStarted(job, 'waits for its checks')) ?? checkReason(db, job);
    if (job.state === 'running') {
      const reason = stop ? `is being stopped because ${STOP_CAUSES[stop]}` : job.reason;
      return (await outages.ofStarted(job, reason ?? 'is running')) ?? reason;
    }
    if (job.hold === 'admission') return holdReason;
    if (job.hold !== 'needs') return job.reason;
    const needs =
      graphOf(definition)
        .job(job.name)
        ?.needs.filter((need) => open.has(need)) ?? [];
    const more = needs.length > MAX_NAMED ? ` and ${needs.length - MAX_NAMED} more` : '';
    return `waits for ${needs.slice(0, MAX_NAMED).join(', ')}${more}`;
  };
  const reasons = new Map<string, string | null>();
  for (const job of jobs) {
    const reason = await reasonOf(job);
    const isOverdue = job.late && isOpen(job);
    reasons.set(job.name, isOverdue ? `has missed its deadline, and ${reason ?? `is ${job.state}`}` : reason);
  }
  return reasons;
}
