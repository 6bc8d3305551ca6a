/** Makes OpenLineage's run events from the stored rows, so one that is sent again says the same. */
import type { RuleResult } from '@flintwheel/checks';
import type { Attempt, Database, Run } from '@flintwheel/database';
import { lineageJobName } from '@flintwheel/events';
import {
  type Definition,
  graphOf,
  type Job,
  type Params,
  RenderError,
  renderPathInput,
} from '@flintwheel/pipeline';
import type { Definitions } from '@flintwheel/runs';
import type { Secrets } from '@flintwheel/service';
import { checkedDataset, type DatasetId, pathDataset } from './datasets';
import type { Due } from './due';
import { assertions, facet, type Facets, nominalTime, PRODUCER } from './facets';

const RUN_EVENT_SCHEMA = 'https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent';
const MAX_UPSTREAM = 1000;
const MAX_SQL_CHARACTERS = 100_000;

type EndType = 'COMPLETE' | 'FAIL' | 'ABORT';
type Input = DatasetId & { inputFacets?: Facets };

export interface RunEvent {
  eventType: 'START' | EndType;
  eventTime: string;
  producer: string;
  schemaURL: string;
  run: { runId: string; facets: Facets };
  job: { namespace: string; name: string; facets: Facets };
  inputs: Input[];
}

/** One OpenLineage run. */
interface Subject {
  name: string;
  jobType: 'DAG' | 'TASK' | 'TEST';
  runFacets: Facets;
  jobFacets?: Facets;
  startedAt: Date;
  inputs?: Input[];
  end?: {
    type: EndType;
    at: Date;
    reason: string | null;
    trace?: string | null;
    language?: string;
    inputs?: Input[];
  };
}

const endTypeOf = (state: string): EndType =>
  state === 'succeeded' ? 'COMPLETE' : state === 'failed' ? 'FAIL' : 'ABORT';

const documentation = (description?: string) =>
  description ? facet('DocumentationJobFacet', { description }) : undefined;

function languageOf(job?: Job): string {
  if (job?.kind !== 'batch') return job?.kind.toUpperCase() ?? 'UNKNOWN';
  return /\.py$/i.test(job.file) ? 'PYTHON' : /\.r$/i.test(job.file) ? 'R' : 'JAVA';
}

export class EventMaker {
  constructor(
    private readonly db: Database,
    private readonly definitions: Definitions,
    private readonly secrets: Secrets,
    private readonly namespaces: { jobs: string; tables: string },
  ) {}

  /** None for an attempt that was withdrawn, or a run that retention has pruned. */
  async eventsOf(due: Due): Promise<RunEvent[]> {
    const run = await this.db.run.findUnique({ where: { id: due.runId } });
    if (!run) return [];
    const { definition } = await this.definitions.get(run.pipeline, run.version);
    const subject = await this.subjectOf(due, run, definition);
    if (!subject) return [];

    const params = run.params as Params;
    const { owner } = definition;
    const { end } = subject;
    const event = (eventType: RunEvent['eventType'], at: Date, inputs: Input[] = [], more: Facets = {}) => ({
      eventType,
      eventTime: at.toISOString(),
      producer: PRODUCER,
      schemaURL: RUN_EVENT_SCHEMA,
      run: {
        runId: due.id,
        facets: {
          nominalTime: nominalTime(definition, params, run.dueAt),
          executionParameters: facet('ExecutionParametersRunFacet', {
            parameters: Object.entries(params).map(([key, value]) => ({ key, value })),
          }),
          ...subject.runFacets,
          ...more,
        },
      },
      job: {
        ...this.job(subject.name),
        facets: {
          jobType: facet('JobTypeJobFacet', {
            processingType: 'BATCH',
            integration: 'FLINTWHEEL',
            jobType: subject.jobType,
          }),
          ownership: owner ? facet('OwnershipJobFacet', { owners: [{ name: owner }] }) : undefined,
          ...subject.jobFacets,
        },
      },
      inputs,
    });
    const events: RunEvent[] = due.started ? [] : [event('START', subject.startedAt, subject.inputs)];
    if (due.ended && end)
      events.push(event(end.type, end.at, end.inputs ?? subject.inputs, { errorMessage: this.errorOf(end) }));
    return events;
  }

  private async subjectOf({ attemptId, round }: Due, run: Run, definition: Definition) {
    if (!attemptId) return this.ofRun(run, definition);
    const attempt = await this.db.attempt.findUnique({ where: { id: attemptId } });
    if (!attempt) return undefined;
    return round === null ? this.ofAttempt(run, attempt, definition) : this.ofChecks(run, attempt, round);
  }

  private async ofRun(run: Run, definition: Definition): Promise<Subject> {
    const read = await this.db.runInput.findMany({
      where: { runId: run.id, readRunId: { not: null } },
      orderBy: [{ pipeline: 'asc' }, { partitionKey: 'desc' }],
      take: MAX_UPSTREAM,
    });
    const upstream = read.map(({ pipeline, readRunId }) => ({
      job: this.job(pipeline),
      run: { runId: readRunId },
    }));
    return {
      name: run.pipeline,
      jobType: 'DAG',
      runFacets: {
        jobDependencies: upstream.length > 0 ? facet('JobDependenciesRunFacet', { upstream }) : undefined,
      },
      jobFacets: { documentation: documentation(definition.description) },
      startedAt: run.startedAt ?? run.createdAt,
      // A run that launched nothing has read nothing.
      inputs: run.startedAt ? pathsReadBy(definition, run.params as Params) : [],
      end: run.endedAt ? { type: endTypeOf(run.state), at: run.endedAt, reason: run.reason } : undefined,
    };
  }

  private ofAttempt(run: Run, attempt: Attempt, definition: Definition): Subject {
    const job = graphOf(definition).job(attempt.job);
    const upstream = (job?.needs ?? [])
      .slice(0, MAX_UPSTREAM)
      .map((need) => ({ job: this.job(lineageJobName(run.pipeline, need)) }));
    const { state, endedAt: at, reason, error: trace } = attempt;
    return {
      name: lineageJobName(run.pipeline, attempt.job),
      jobType: 'TASK',
      runFacets: {
        parent: this.parent(run, run.id, run.pipeline),
        jobDependencies: upstream.length > 0 ? facet('JobDependenciesRunFacet', { upstream }) : undefined,
      },
      jobFacets: {
        documentation: documentation(job?.description),
        sql:
          job?.kind === 'sql' && job.sql.length <= MAX_SQL_CHARACTERS
            ? facet('SQLJobFacet', { query: job.sql, dialect: 'spark' })
            : undefined,
      },
      startedAt: attempt.postedAt,
      end: at ? { type: endTypeOf(state), at, reason, trace, language: languageOf(job) } : undefined,
    };
  }

  /** A run of its own, as a job's checks can fail and then pass, and a run ends only once. */
  private async ofChecks(run: Run, attempt: Attempt, round: number): Promise<Subject | undefined> {
    const verdict = await this.db.checkVerdict.findUnique({
      where: { attemptId_round: { attemptId: attempt.id, round } },
    });
    if (!verdict) return undefined;
    const byDataset = new Map<string, { id: DatasetId; rules: RuleResult[] }>();
    for (const rule of verdict.rules as unknown as RuleResult[]) {
      const id = checkedDataset(rule.table, this.namespaces.tables);
      const entry = byDataset.get(JSON.stringify(id)) ?? { id, rules: [] };
      byDataset.set(JSON.stringify(id), entry);
      entry.rules.push(rule);
    }
    const checked = [...byDataset.values()];
    const jobName = lineageJobName(run.pipeline, attempt.job);
    return {
      name: `${jobName}.checks`,
      jobType: 'TEST',
      runFacets: { parent: this.parent(run, attempt.id, jobName) },
      // Nothing records when a recheck was asked for.
      startedAt:
        round === 1 && attempt.endedAt && attempt.endedAt < verdict.decidedAt
          ? attempt.endedAt
          : verdict.decidedAt,
      inputs: checked.map(({ id }) => id),
      end: {
        type: verdict.passed ? 'COMPLETE' : 'FAIL',
        at: verdict.decidedAt,
        reason: verdict.summary,
        language: 'SQL',
        inputs: checked.map(({ id, rules }) => ({
          ...id,
          inputFacets: { dataQualityAssertions: assertions(rules) },
        })),
      },
    };
  }

  private job(name: string) {
    return { namespace: this.namespaces.jobs, name };
  }

  private parent(root: Run, runId: string, name: string) {
    return facet('ParentRunFacet', {
      run: { runId },
      job: this.job(name),
      root: { run: { runId: root.id }, job: this.job(root.pipeline) },
    });
  }

  private errorOf({ type, reason, trace, language = 'UNKNOWN' }: NonNullable<Subject['end']>) {
    if (type === 'COMPLETE' || !reason) return undefined;
    return facet('ErrorMessageRunFacet', {
      message: this.secrets.mask(reason),
      programmingLanguage: language,
      stackTrace: trace ? this.secrets.mask(trace) : undefined,
    });
  }
}

function pathsReadBy(definition: Definition, params: Params): Input[] {
  return definition.waitsFor.flatMap((input) => {
    if (input.kind !== 'path') return [];
    try {
      // The data is the folder that the marker stands in.
      return pathDataset(renderPathInput(definition, input, params).replace(/\/_SUCCESS$/, ''));
    } catch (error) {
      if (error instanceof RenderError) return [];
      throw error;
    }
  });
}
