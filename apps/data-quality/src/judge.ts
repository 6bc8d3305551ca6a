import { type RulePlace, unrunnable, type Verdict } from '@flintwheel/checks';
import type { Database } from '@flintwheel/database';
import { type Params, renderChecks, RenderError } from '@flintwheel/pipeline';
import { AttemptTokens, Definitions, loadScope } from '@flintwheel/runs';
import type { Runtime } from '@flintwheel/service';
import { SqlTextError } from '@flintwheel/sql';
import type { Round } from './assignments';
import { type Point, pointOf, readHistory } from './history';
import { ranJob } from './ran-job';
import { type CheckRequest, runOnSpark, type Spark } from './run-on-spark';

/** After this many, a third is no bad luck: the data is the cause, and a person must look. */
const SETBACKS_FORGIVEN = 2;

export interface Judged {
  verdict: Verdict;
  measurements: (Point & { value: string })[];
}

const refused = (cause: string): Judged => ({ verdict: unrunnable(cause), measurements: [] });

/** Runs the checks of one round, as its job's user, on its job's cluster and queue. */
export class Judge {
  private readonly definitions: Definitions;
  private readonly tokens: AttemptTokens;

  constructor(
    private readonly runtime: Runtime,
    private readonly db: Database,
    private readonly spark: Spark,
    private readonly publicUrl: string | undefined,
  ) {
    this.tokens = new AttemptTokens(db);
    this.definitions = new Definitions(db);
  }

  /** Rejects if there is no verdict to be had now. */
  async judge(round: Round, signal: AbortSignal): Promise<Judged> {
    try {
      return await this.run(round, signal);
    } catch (error) {
      if (error instanceof RenderError || error instanceof SqlTextError) return refused(error.message);
      throw error;
    }
  }

  private async run(round: Round, signal: AbortSignal): Promise<Judged> {
    const { db, runtime } = this;
    const run = await db.run.findUniqueOrThrow({
      where: { id: round.runId },
      select: { pipeline: true, version: true, params: true },
    });
    const { definition } = await this.definitions.get(run.pipeline, round.version);
    const job = definition.jobs.find(({ name }) => name === round.job);
    if (!job) return refused(`version ${round.version} of ${run.pipeline} has no job ${round.job}`);

    const partition = { id: round.runId, params: run.params as Params };
    const scope = await loadScope(db, runtime.secrets, partition, job);
    const pointAt = (place: RulePlace) => pointOf(definition, job, place, partition);
    const verdict = await runOnSpark(runtime, this.spark, {
      ...renderChecks(definition, job, scope),
      target: { cluster: round.cluster, proxyUser: job.proxyUser, queue: job.queue },
      ...(await this.launchOf(run, round, partition)),
      signal,
      history: (place, runs) => readHistory(db, pointAt(place), runs),
      isLastTry: round.setbacks >= SETBACKS_FORGIVEN,
    });
    return {
      verdict,
      measurements: verdict.measurements.map(({ place, value }) => ({ ...pointAt(place), value })),
    };
  }

  /** The job is that of the version that ran, also when the rules are from a later one. */
  private async launchOf(
    run: { pipeline: string; version: number },
    { job: name, attemptId }: Round,
    partition: { id: string; params: Params },
  ): Promise<Pick<CheckRequest, 'job' | 'secrecy' | 'credentials'>> {
    const { definition, files } = await this.definitions.get(run.pipeline, run.version);
    const job = definition.jobs.find((candidate) => candidate.name === name);
    if (!job) return {};
    const scope = await loadScope(this.db, this.runtime.secrets, partition, job);
    const signature = await this.tokens.fileSignatureFor(attemptId);
    const filesUrl = this.publicUrl && `${this.publicUrl}/v1/attempts/${attemptId}/files/${signature}`;
    const attempt = await this.db.attempt.findUnique({ where: { id: attemptId }, select: { appId: true } });
    const appId = attempt?.appId ?? undefined;
    return { ...ranJob({ definition, job, scope, files, filesUrl, appId }), credentials: [signature] };
  }
}
