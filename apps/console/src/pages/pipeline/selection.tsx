/** What stands beside the grid: all about one partition, or what can be done with many. */
import { type CellState, explainPartition, getRunContext, type Grid, listPartitions } from '@flintwheel/api';
import { Link } from 'react-router';
import { ActionButton, FixButtons } from '../../actions/buttons';
import { useApi } from '../../data';
import { paramSearch, pipelinePath, runPath } from '../../paths';
import { formatNumber, type Params, plain, sentence } from '../../text';
import { Loaded, Warnings } from '../../ui/feedback';
import { useAddress } from '../../ui/hooks';
import { State, Values } from '../../ui/marks';
import { type Area, boundsOf, describeState, stateAt, tally } from './cells';
import { useOutline } from './pipeline';

const MAX_JOBS = 5;
const DATA = {
  good: 'is good',
  stale: 'is stale',
  changing: 'is being made, and is not to be read yet',
  failed: 'is not to be trusted',
  missing: 'is missing',
};

export const Tally = ({ grid, area }: { grid: Grid; area?: Area }) => (
  <ul className="tally">
    {tally(grid, area).map(
      ([state, amount]) =>
        (amount > 0 || !area) && (
          <li key={state}>
            <State state={state} label={describeState(state)} /> {formatNumber(amount)}
          </li>
        ),
    )}
  </ul>
);

function RunButtons({ id, state, isStale }: { id: string; state: string; isStale: boolean }) {
  const { name, external } = useOutline();
  const { cause, failure } = useApi(getRunContext, { params: { id } }).data ?? {};
  const fix = cause?.fix ?? null;
  return (
    <>
      <FixButtons
        primary
        fix={isStale ? { kind: 'repair', pipeline: name } : fix}
        runId={id}
        mayDismiss={failure === 'open'}
      />
      {state === 'succeeded' && !external && <ActionButton action={{ kind: 'rerun', runId: id }} />}
      {(state === 'waiting' || state === 'running') && (
        <ActionButton action={{ kind: 'cancel', runId: id }} />
      )}
    </>
  );
}

function OnePartition({ params, cell }: { params: Params; cell: CellState }) {
  const isStale = cell === 'stale';
  const { name: pipeline, external } = useOutline();
  const why = useApi(explainPartition, { body: { pipeline, params } });
  return (
    <Loaded query={why} what="the partition">
      {({ id, state, data, reason, warnings, jobs }) => (
        <>
          <State state={cell} label={describeState(cell)} />
          <p className="muted">Its data {DATA[data]}.</p>
          <Warnings texts={warnings} />
          {isStale ? (
            <p>An input that it read has been replaced since.</p>
          ) : (
            reason !== state && <p>{sentence(reason)}</p>
          )}
          {id && <Link to={runPath(id)}>Open the run</Link>}
          <div className="tools">
            {id ? (
              <RunButtons id={id} state={state} isStale={isStale} />
            ) : (
              <ActionButton primary action={{ kind: external ? 'mark' : 'run', pipeline, params }} />
            )}
          </div>
          {id && jobs.length > 0 && (
            <ul className="tally">
              {jobs.slice(0, MAX_JOBS).map((job) => (
                <li key={job.name}>
                  <Link to={runPath(id, job.name)}>{job.name}</Link>{' '}
                  <span className="muted">{job.state}</span>
                </li>
              ))}
            </ul>
          )}
        </>
      )}
    </Loaded>
  );
}

/** A cell that stands for several partitions. Choosing one narrows the grid to it. */
function Folded({ where, grid }: { where: Params; grid: Grid }) {
  const { name } = useOutline();
  const address = useAddress();
  const query = { where: JSON.stringify(where), from: grid.window?.from, to: grid.window?.to };
  const partitions = useApi(listPartitions, { params: { name }, query });
  return (
    <Loaded query={partitions} what="the partitions">
      {({ items }) =>
        items.length === 0 ? (
          <p>No partition has these values. Start one with Run, above.</p>
        ) : (
          <ul className="tally">
            {items.map(({ params, state }) => {
              const rest = Object.fromEntries(
                Object.entries(params).filter(([param]) => !Object.hasOwn(where, param)),
              );
              return (
                <li key={JSON.stringify(rest)}>
                  <Link to={address.to(paramSearch(rest))}>
                    <Values params={rest} />
                  </Link>
                  <State state={state} />
                </li>
              );
            })}
          </ul>
        )
      }
    </Loaded>
  );
}

export function Selection({ grid, area, pinned }: { grid: Grid; area: Area; pinned: Params }) {
  const { name, params: specs, timeParam, external } = useOutline();
  const { left, right, top, bottom } = boundsOf(area);
  const chosen = [
    { param: grid.columns.param, values: grid.columns.values.slice(left, right + 1) },
    { param: grid.rows.param, values: grid.rows.values.slice(top, bottom + 1) },
  ].flatMap(({ param, values }) => (param === null ? [] : [{ param, values }]));

  if (left === right && top === bottom) {
    const params = {
      ...Object.fromEntries(chosen.map(({ param, values: [value = ''] }) => [param, value])),
      ...pinned,
    };
    return (
      <>
        <h3>
          <Values params={params} />
        </h3>
        {specs.every((spec) => Object.hasOwn(params, spec.name)) ? (
          <OnePartition params={params} cell={stateAt(grid, area[0])} />
        ) : (
          <Folded where={params} grid={grid} />
        )}
      </>
    );
  }

  const times = chosen.find(({ param }) => param === timeParam)?.values;
  const search = new URLSearchParams({
    from: times?.[0] ?? grid.window?.from ?? '',
    to: times?.at(-1) ?? grid.window?.to ?? '',
  });
  for (const { param, values } of [
    ...chosen,
    ...Object.entries(pinned).map(([param, value]) => ({ param, values: [value] })),
  ])
    if (param !== timeParam) for (const value of values) search.append(`p.${param}`, value);
  return (
    <>
      <h3>
        {chosen
          .map(({ values }) => plain(values.length > 1 ? `${values[0]} to ${values.at(-1)}` : values.join()))
          .join(', ')}
      </h3>
      <Tally grid={grid} area={area} />
      {timeParam && !external && (
        <Link className="button primary" to={`${pipelinePath(name, 'backfill')}?${search}`}>
          Backfill these
        </Link>
      )}
    </>
  );
}
