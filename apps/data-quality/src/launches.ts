import type { Database } from '@flintwheel/database';
import { graphOf, type Job, type Scope } from '@flintwheel/pipeline';
import { AttemptTokens, Definitions } from '@flintwheel/runs';
import type { Round } from './assignments';
import { ranJob } from './ran-job';
import type { CheckRequest } from './run-on-spark';

export type Launch = Pick<CheckRequest, 'job' | 'secrecy' | 'credentials'> & { spec?: Job };

/** Attempts as they were launched. */
export class Launches {
  readonly definitions: Definitions;
  private readonly tokens: AttemptTokens;

  constructor(
    private readonly db: Database,
    private readonly publicUrl: string | undefined,
  ) {
    this.tokens = new AttemptTokens(db);
    this.definitions = new Definitions(db);
  }

  /** `ran` is the version that ran. Throws RenderError or SqlTextError. */
  async of(
    ran: { pipeline: string; version: number },
    { job: name, attemptId }: Round,
    scopeFor: (job: Job) => Scope | Promise<Scope>,
  ): Promise<Launch> {
    const { definition, files } = await this.definitions.get(ran.pipeline, ran.version);
    const job = graphOf(definition).job(name);
    if (!job) return {};
    const scope = await scopeFor(job);
    const signature = await this.tokens.fileSignatureFor(attemptId);
    const filesUrl = this.publicUrl && `${this.publicUrl}/v1/attempts/${attemptId}/files/${signature}`;
    const attempt = await this.db.attempt.findUnique({ where: { id: attemptId }, select: { appId: true } });
    const appId = attempt?.appId ?? undefined;
    return {
      ...ranJob({ definition, job, scope, files, filesUrl, attemptId, appId }),
      credentials: [signature],
      spec: job,
    };
  }
}
