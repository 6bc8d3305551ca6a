/** A SQL attempt's seat has the attempt's id, so every replica finds the same session and steps. */
import { type Attempt, type Database, storableText } from '@flintwheel/database';
import { type Params, RenderError, renderSql, type SqlJob } from '@flintwheel/pipeline';
import { type Definitions, loadScope } from '@flintwheel/runs';
import type { Service } from '@flintwheel/service';
import {
  type QueryResult,
  SparkError,
  type SparkSessions,
  StartFailure,
  WorkStopped,
} from '@flintwheel/spark-sessions';
import {
  findUnsetVariable,
  prepareScript,
  refuseFault,
  refuseGlobalViews,
  SqlTextError,
} from '@flintwheel/sql';
import type { ExecutorEvent } from '../../engine/events';
import type { Output } from '../../engine/rows';
import type { schedulerSettings } from '../../settings';

export interface SqlContext {
  service: Service<typeof schedulerSettings>;
  db: Database;
  definitions: Definitions;
  spark: SparkSessions;
}

/** Gives what to tell the engine. Throws after an outage, when the attempt must be taken up again. */
export async function runAttempt(
  context: SqlContext,
  attempt: Attempt,
  signal: AbortSignal,
): Promise<ExecutorEvent | undefined> {
  const { service, db, spark } = context;
  const attemptId = attempt.id;
  const loaded = await loadJob(context, attempt);
  try {
    const { statements, conf, marks } = await scriptOf(context, loaded);
    const script = marks.fill(statements, conf, service.secrets.get);
    spark.clusters.livy(attempt.cluster);
    await takeSeat(context, attempt, loaded.job);
    const result = await spark.runScript({ ...script, seatId: attemptId, firstStep: 0, signal });
    return await report(context, attemptId, 'succeeded', { output: result && outputOf(result) });
  } catch (error) {
    if (!(error instanceof SparkError || error instanceof RenderError || error instanceof SqlTextError))
      throw error;
    const reason = storableText(service.secrets.mask(error.message));
    if (!(error instanceof SparkError)) return { type: 'rejected', attemptId, reason };
    if (error.kind === 'sql' || error instanceof StartFailure)
      return report(context, attemptId, 'failed', { error: reason });
    if (
      error instanceof WorkStopped &&
      (await db.attempt.count({ where: { id: attemptId, stop: null } })) === 0
    )
      return undefined;
    if (await spark.seats.release(attemptId, { onlyUnused: true }))
      return { type: 'refused', attemptId, reason };
    if (error.kind === 'outage') throw error;
    return lost(attemptId, reason);
  }
}

/** A script that got to its end has succeeded all the same: a retry would repeat its writes. */
export async function stopAttempt(
  context: SqlContext,
  attempt: Attempt,
  signal: AbortSignal,
): Promise<ExecutorEvent> {
  const { service, spark } = context;
  const attemptId = attempt.id;
  const loaded = await loadJob(context, attempt);
  // A seat that is released cannot be taken by a replica that has not heard of the stop.
  await takeSeat(context, attempt, loaded.job);
  try {
    const { statements } = await scriptOf(context, loaded);
    const result = (await spark.steps.stop(attemptId, statements.length - 1, signal)) as
      QueryResult | undefined;
    if (result) return await report(context, attemptId, 'succeeded', { output: outputOf(result) });
  } catch (error) {
    const isLost = error instanceof SparkError && error.kind === 'context-lost';
    if (!isLost && !(error instanceof RenderError || error instanceof SqlTextError)) throw error;
    if (isLost && attempt.stop === 'timeout')
      return lost(attemptId, storableText(service.secrets.mask(error.message)));
    await spark.steps.close(attemptId, signal);
  }
  return { type: 'stopped', attemptId };
}

async function report(
  { spark }: SqlContext,
  attemptId: string,
  outcome: 'succeeded' | 'failed',
  details: { error?: string; output?: Output },
): Promise<ExecutorEvent> {
  const appId = (await spark.seats.find(attemptId))?.context.appId;
  return { type: 'report', attemptId, outcome, appId, ...details };
}

const lost = (attemptId: string, cause: string): ExecutorEvent => ({
  type: 'lost',
  attemptId,
  reason: `${cause} Its SQL may have run, in part or in full.`,
});

async function scriptOf(
  { service, db }: SqlContext,
  { run, definition, job }: Awaited<ReturnType<typeof loadJob>>,
) {
  const { sql, conf, values, marks } = renderSql(
    definition,
    job,
    await loadScope(db, service.secrets, run, job),
  );
  const statements = prepareScript(sql, values);
  refuseGlobalViews(statements);
  refuseFault(sql, findUnsetVariable(sql, Object.keys(conf)));
  return { statements, conf, marks };
}

const takeSeat = ({ spark }: SqlContext, { id, cluster }: Attempt, { proxyUser, queue }: SqlJob) =>
  spark.seats.take(id, { cluster, proxyUser, queue }, { attemptId: id });

async function loadJob({ db, definitions }: SqlContext, attempt: Attempt) {
  const { id, pipeline, version, params } = await db.run.findUniqueOrThrow({ where: { id: attempt.runId } });
  const { definition } = await definitions.get(pipeline, version);
  const job = definition.jobs.find(({ name }) => name === attempt.job);
  if (job?.kind !== 'sql')
    throw new Error(`Version ${version} of ${pipeline} has no SQL job ${attempt.job}.`);
  return { run: { id, params: params as Params }, definition, job };
}

/** A name that two columns share is left out, so that a job which reads it fails and does not guess. */
function outputOf({ columns, rows: [row] }: QueryResult): Output | undefined {
  if (!row) return undefined;
  const names = columns.map(({ name }) => storableText(name));
  const cellAt = (index: number) => {
    const value = row[index];
    if (value === null) return null;
    const text = storableText(typeof value === 'string' ? value : JSON.stringify(value));
    return { text, sparkType: storableText(columns[index]?.type ?? 'string') };
  };
  return Object.fromEntries(
    names.flatMap((name, index) =>
      names.indexOf(name) === names.lastIndexOf(name) ? [[name, cellAt(index)]] : [],
    ),
  );
}
