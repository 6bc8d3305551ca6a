import { getRun, getRunContext, type JobView, type RunContext, type RunView } from '@flintwheel/api';
import type { UseQueryResult } from '@tanstack/react-query';
import { Link, useParams } from 'react-router';
import { ActionButton, FixButtons } from '../../actions/buttons';
import { PACE, useApi } from '../../data';
import { pipelinePath, runPath } from '../../paths';
import { count, describeParams, formatInstant, formatNumber, plain, sentence } from '../../text';
import { Empty, Loaded, Notice } from '../../ui/feedback';
import type { Box } from '../../ui/graph';
import { HISTORY_COLUMNS, keyOfAction } from '../../ui/history';
import { useAddress } from '../../ui/hooks';
import { Card, PageHeading, Table } from '../../ui/layout';
import { LazyGraph } from '../../ui/lazy-graph';
import { Ago, lookOf, Mark, Partition, State, stateOfJob, stateOfRun, Took, Values } from '../../ui/marks';
import { neighbourhood } from '../../ui/neighbours';
import { JobPanel } from './job';
import { useShown } from './shown';
import { Timeline } from './timeline';

const MAX_BOXES = 60;
const MANY_JOBS = 500;
const FEW_BOXES = 8;
const MAX_WAIVERS_TOLD = 5;

function Heading({ run }: { run: RunView }) {
  const { id, pipeline, params, version, jobs } = run;
  const starter = run.history.find(({ kind }) => kind === run.trigger || kind === 'run');
  const isLive = jobs.some(({ state }) => state === 'running' || state === 'unknown');
  return (
    <PageHeading
      title={`${pipeline} ${describeParams(params)}`}
      heading={
        <>
          <Link to={pipelinePath(pipeline)}>{pipeline}</Link> <Values params={params} />{' '}
          <State state={stateOfRun(run)} />
        </>
      }
      about={
        <>
          <Link to={pipelinePath(pipeline, 'definition', { version })}>version {version}</Link>
          <span>
            made {formatInstant(run.createdAt)} ({run.trigger}
            {starter && `, by ${plain(starter.caller)}`})
          </span>
          {run.startedAt && (
            <span>
              {run.endedAt ? 'took' : 'going for'} <Took from={run.startedAt} to={run.endedAt} />
            </span>
          )}
          <code>{id}</code>
        </>
      }
    >
      {!run.endedAt && !run.cancelling && <ActionButton action={{ kind: 'cancel', runId: id }} />}
      {jobs.length > 0 && (
        <ActionButton
          action={{ kind: 'rerun', runId: id }}
          label="Run again"
          hindrance={isLive && 'A job may still be running. Cancel the run, or resolve the job, first.'}
        />
      )}
    </PageHeading>
  );
}

function Cause({
  run,
  context: { cause, history, waiters, stands, failure },
}: {
  run: RunView;
  context: RunContext;
}) {
  const [latest] = history;
  if (latest && !stands) {
    return (
      <Notice tone={run.state} text={`${sentence(cause.reason)}. The partition has run again since.`}>
        <Link to={runPath(latest.id)}>Open the latest run ({latest.state})</Link>
      </Notice>
    );
  }
  if (run.stale) {
    return (
      <Notice tone="stale" text="An input that it read has been replaced since.">
        <FixButtons primary fix={{ kind: 'repair', pipeline: run.pipeline }} runId={run.id} />
      </Notice>
    );
  }
  if (run.state === 'succeeded') {
    const waived = run.jobs.filter(({ waiver }) => waiver !== null);
    return waived.slice(0, MAX_WAIVERS_TOLD).map(({ name, waiver }) => {
      const by = run.history.findLast(({ kind, job }) => kind === 'waive' && job === name)?.caller;
      return (
        <Notice
          key={name}
          tone="waived"
          text={`The job ${name} failed its checks, and was let through${by ? ` by ${by}` : ''}: ${waiver}`}
        />
      );
    });
  }
  // Not a Notice, since backticks in a job's own error are no command of ours.
  return (
    <div className={`notice ${lookOf(run.state)}`} role="status">
      <Mark state={run.state} />
      <p>
        <strong>{sentence(cause.reason)}</strong>{' '}
        {waiters > 0 && <span className="muted">(holds up {count(waiters, 'other partition')})</span>}
        {failure === 'dismissed' && <span className="muted"> The failure has been dismissed.</span>}
        {latest && latest.id !== run.id && <span className="muted"> A later run was cancelled.</span>}
      </p>
      <div className="tools">
        {cause.fix && 'runId' in cause.fix && cause.fix.runId !== run.id && (
          <Link to={runPath(cause.fix.runId)}>Open the input</Link>
        )}
        <FixButtons primary fix={cause.fix} runId={run.id} mayDismiss={failure === 'open'} />
      </div>
    </div>
  );
}

function JobGraph({ jobs, chosen }: { jobs: JobView[]; chosen: JobView | undefined }) {
  const address = useAddress();
  const all = jobs.map((job): Box => {
    const state = stateOfJob(job);
    const to = address.to({ job: job.name, attempt: null, line: null });
    return {
      id: job.name,
      needs: job.needs,
      state,
      detail: job.late ? `${state}, late` : state,
      to,
      selected: job === chosen,
    };
  });
  const centre = (chosen ?? jobs[0])?.name ?? '';
  const boxes = all.length > MAX_BOXES ? neighbourhood(all, [centre], MAX_BOXES / 2) : all;
  return (
    <Card
      title={
        boxes.length < all.length
          ? `${boxes.length} of ${count(all.length, 'job')}, around the chosen one`
          : 'Jobs'
      }
    >
      <LazyGraph boxes={boxes} />
    </Card>
  );
}

function Surroundings({
  run: { id, history: actions },
  context: { inputs, inputCount, history },
}: {
  run: RunView;
  context: RunContext;
}) {
  return (
    <div className="pair">
      {actions.length > 0 && (
        <Card title="History">
          <Table label="History" rows={actions} keyOf={keyOfAction} columns={HISTORY_COLUMNS} />
        </Card>
      )}
      {inputCount > 0 && (
        <Card
          title="Inputs"
          tools={inputCount > inputs.length && `${inputs.length} of ${formatNumber(inputCount)}`}
        >
          <Table
            label="Inputs"
            rows={inputs}
            keyOf={({ pipeline, params }) => JSON.stringify([pipeline, params])}
            columns={[
              ['Partition', (input) => <Partition {...input} runId={input.latestRunId} />, 'wide'],
              ['State', ({ state }) => <State state={state} />],
            ]}
          />
        </Card>
      )}
      {history.length > 1 && (
        <Card title="Runs of this partition">
          <Table
            label="Runs of this partition"
            rows={history}
            keyOf={(run) => run.id}
            columns={[
              [
                'Run',
                (run) => (run.id === id ? 'this one' : <Link to={runPath(run.id)}>{run.id}</Link>),
                'wide',
              ],
              ['State', (run) => <State state={stateOfRun(run)} />],
              ['Made', ({ createdAt }) => <Ago at={createdAt} />],
            ]}
          />
        </Card>
      )}
    </div>
  );
}

function Run({ run, around }: { run: RunView; around: UseQueryResult<RunContext> }) {
  const { job, attempt, lack } = useShown(run);
  const context = around.data;
  return (
    <>
      {context && <Cause run={run} context={context} />}
      {run.jobs.length > 0 ? (
        <div className={run.jobs.length > FEW_BOXES ? 'pair even many' : 'pair even'}>
          <JobGraph jobs={run.jobs} chosen={job} />
          <Loaded query={around} what="the timeline">
            {({ timeline }) => <Timeline timeline={timeline} jobs={run.jobs} chosen={job?.name} />}
          </Loaded>
        </div>
      ) : (
        <Empty
          title="No job ran"
          text="This partition was produced elsewhere, and marked. Its readers can go on."
        />
      )}
      {lack && <Notice tone="blocked" text={`${lack} Choose one above.`} />}
      {job && !lack && (
        <JobPanel
          run={run}
          job={job}
          attempt={attempt}
          isStopping={context?.stopping.includes(job.name) ?? false}
        />
      )}
      {context && <Surroundings run={run} context={context} />}
    </>
  );
}

export function RunPage() {
  const { id = '' } = useParams();
  const paceOf = (run: RunView | undefined) =>
    run?.endedAt || (run?.jobs.length ?? 0) > MANY_JOBS ? PACE.slow : PACE.quick;
  const query = useApi(getRun, { params: { id } }, { pace: paceOf });
  // Until it has seen the run's end, or the two could disagree for a while.
  const around = useApi(
    getRunContext,
    { params: { id } },
    {
      pace: (context) =>
        query.data?.endedAt && context?.timeline.to !== query.data.endedAt ? PACE.quick : paceOf(query.data),
    },
  );

  return (
    <>
      {query.data ? <Heading run={query.data} /> : <PageHeading title="Run" />}
      <Loaded query={query} what="the run">
        {(run) => <Run run={run} around={around} />}
      </Loaded>
    </>
  );
}
