import { listAwaited, listStale, type StalePartition } from '@flintwheel/api';
import { Link } from 'react-router';
import { ActionButton } from '../actions/buttons';
import { useApi } from '../data';
import { pipelinePath, runPath } from '../paths';
import { count, formatNumber } from '../text';
import { Select } from '../ui/controls';
import { Empty, Loaded } from '../ui/feedback';
import type { Box } from '../ui/graph';
import { useAddress } from '../ui/hooks';
import { Card, List, PageHeading } from '../ui/layout';
import { LazyGraph } from '../ui/lazy-graph';
import { Ago, Partition, State } from '../ui/marks';
import { neighbourhood } from '../ui/neighbours';
import { type Doing, isTroubled, UNSETTLED, usePipelines } from './activity';

const MAX_BOXES = 24;
/** Ordering what is stale is work for the scheduler. */
const LISTS_EVERY_MS = 10_000;

function lookOfPipeline({ activity, paused }: Doing): Pick<Box, 'state' | 'detail'> {
  const unsettled = UNSETTLED.filter((state) => activity?.[state]);
  // What is stale is this page's subject, so it is never the one that finds no room.
  const told = unsettled.toSorted((a, b) => Number(b === 'stale') - Number(a === 'stale')).slice(0, 2);
  const detail = told.map((state) => `${formatNumber(activity?.[state] ?? 0)} ${state}`);
  if (unsettled[0]) return { state: unsettled[0], detail: detail.join(', ') };
  if (paused) return { state: 'paused', detail: 'paused' };
  return activity?.recent.length
    ? { state: 'succeeded', detail: 'nothing stale' }
    : { state: 'none', detail: 'no run yet' };
}

function InputGraph({ pipelines, focus }: { pipelines: Doing[]; focus: string | undefined }) {
  const address = useAddress();
  const read = new Set(pipelines.flatMap(({ inputs }) => inputs));
  const linked = pipelines.filter(
    ({ name, inputs }) => inputs.length > 0 || read.has(name) || name === focus,
  );
  const all = linked.map((pipeline): Box => {
    const selected = pipeline.name === focus;
    const to = address.to({ pipeline: selected ? null : pipeline.name });
    return { id: pipeline.name, needs: pipeline.inputs, selected, to, ...lookOfPipeline(pipeline) };
  });
  const stale = linked.filter(({ activity }) => activity?.stale);
  const notable = [...new Set([...stale, ...linked.filter(isTroubled), ...linked])];
  const starts = focus ? [focus] : notable.slice(0, MAX_BOXES / 4).map(({ name }) => name);
  const boxes = focus || all.length > MAX_BOXES ? neighbourhood(all, starts, MAX_BOXES) : all;
  const around = focus ?? 'those worst off';
  return (
    <Card
      title={
        boxes.length < all.length
          ? `${boxes.length} of ${count(all.length, 'linked pipeline')}, around ${around}`
          : 'What waits for what'
      }
      tools={focus && <Link to={pipelinePath(focus)}>Open {focus}</Link>}
    >
      {boxes.length === 0 ? (
        <Empty
          title="No pipeline waits for another"
          text="Name an input under `waitsFor` in a definition, and it will show here."
        />
      ) : (
        <div className={boxes.length > 8 ? 'tall' : 'wide'}>
          <LazyGraph boxes={boxes} leastWidth={160} />
        </div>
      )}
    </Card>
  );
}

const StaleBecause = ({ causes: [cause], causeCount }: StalePartition) =>
  cause && (
    <>
      <Partition {...cause} />{' '}
      <span className="muted">
        {cause.replacedAt ? 'was replaced ' : 'is stale'}
        <Ago at={cause.replacedAt} />
        {causeCount > 1 && `, and ${formatNumber(causeCount - 1)} more`}
      </span>
    </>
  );

export function InputsPage() {
  const address = useAddress();
  const pipeline = address.get('pipeline');
  const { pipelines, query } = usePipelines();
  const stale = useApi(
    listStale,
    { query: { pipeline, downstream: 'true', limit: 200 } },
    { pace: LISTS_EVERY_MS },
  );
  const awaited = useApi(listAwaited, { query: { pipeline, limit: 20 } }, { pace: LISTS_EVERY_MS });
  const outOf = ({ items, total }: { items: unknown[]; total: number }) =>
    total > items.length &&
    `The first ${items.length} of ${formatNumber(total)}. Choose a pipeline to see its own.`;

  return (
    <>
      <PageHeading
        title="Inputs"
        about="A partition is stale when an input that it read has been replaced since."
      >
        <Select
          label="Pipeline"
          options={pipelines.map(({ name }) => name)}
          none="all"
          {...address.text('pipeline')}
        />
      </PageHeading>
      <Loaded query={query} what="the pipelines">
        {() => <InputGraph pipelines={pipelines} focus={pipeline} />}
      </Loaded>
      <Card
        title="Stale, in the order that a repair would run"
        tools={
          <ActionButton
            primary
            action={{ kind: 'repair', pipeline }}
            hindrance={stale.data?.total === 0 && 'Nothing is stale.'}
          />
        }
      >
        <List
          query={stale}
          what="what is stale"
          label="Stale partitions"
          empty={['Nothing is stale', 'Re-run an input, and whatever read it will show here.']}
          foot={stale.data && outOf(stale.data)}
          first={15}
          keyOf={({ staleRunId }) => staleRunId}
          columns={[
            ['#', (item) => (stale.data?.items.indexOf(item) ?? 0) + 1, 'number'],
            ['Partition', (item) => <Partition {...item} runId={item.staleRunId} />],
            ['Because', (item) => <StaleBecause {...item} />, 'wide'],
            [
              'A repair',
              ({ activeRunId }) =>
                activeRunId ? (
                  <Link to={runPath(activeRunId)}>leaves it to its active run</Link>
                ) : (
                  'runs it again'
                ),
            ],
          ]}
        />
      </Card>
      <Card title="No run yet">
        <List
          query={awaited}
          what="what waits"
          label="Partitions that have no run yet"
          empty={[
            'No partition waits for a run',
            'One shows here while it has only some of its inputs, or while its pipeline is paused.',
          ]}
          foot={awaited.data && outOf(awaited.data)}
          keyOf={(item) => JSON.stringify([item.pipeline, item.params])}
          columns={[
            ['Partition', (item) => <Partition {...item} />],
            [
              'Waits for',
              ({ lacks: [lack], lackCount, paused }) => (
                <>
                  {paused && (
                    <>
                      <State state="paused" label={`its pipeline to be resumed${lack ? ', and' : ''}`} />{' '}
                    </>
                  )}
                  {!paused && !lack && 'nothing, and is about to start'}
                  {lack && <Partition {...lack} />}{' '}
                  {lackCount > 1 && <span className="muted">and {formatNumber(lackCount - 1)} more</span>}
                </>
              ),
              'wide',
            ],
            ['Since', ({ since }) => <Ago at={since} />],
          ]}
        />
      </Card>
    </>
  );
}
