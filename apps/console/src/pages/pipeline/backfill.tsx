import { type BackfillRequest, listBackfills, type Outline, planBackfill } from '@flintwheel/api';
import { Link } from 'react-router';
import { ActionButton } from '../../actions/buttons';
import { PACE, useApi } from '../../data';
import { paramSearch, pipelinePath, runPath } from '../../paths';
import { count, describeFilter, describeStale, formatNumber, plain, sentence } from '../../text';
import { Check, LateInput, LateLines, Select } from '../../ui/controls';
import { Empty, Loaded, Warnings } from '../../ui/feedback';
import { useAddress } from '../../ui/hooks';
import { Card, List, Table } from '../../ui/layout';
import { Ago, State, Values } from '../../ui/marks';
import { hasClock, TIME_HINTS } from '../../ui/params';
import { useOutline } from './pipeline';

const ORDERS = ['oldest', 'newest'] as const;

function Filter({ spec: { name, values, default: usual } }: { spec: Outline['params'][number] }) {
  const address = useAddress();
  const chosen = address.search.getAll(`p.${name}`);
  const choose = (wanted: string[]) => address.set(paramSearch({ [name]: wanted }));
  if (!values)
    return (
      <LateLines
        label={`Values of ${name}, one on each line${usual === undefined ? '' : ` (none means ${usual})`}`}
        values={chosen}
        onChange={choose}
      />
    );
  return (
    <fieldset className="choices">
      <legend>
        Only these values of {name} <span className="muted">(none chosen means all)</span>
      </legend>
      {values.map((value) => (
        <Check
          key={value}
          label={plain(value)}
          checked={chosen.includes(value)}
          onChange={(isOn) => choose(isOn ? [...chosen, value] : chosen.filter((other) => other !== value))}
        />
      ))}
    </fieldset>
  );
}

function Preview({ request }: { request: BackfillRequest }) {
  const plan = useApi(planBackfill, { body: request }, { pace: PACE.slow });
  return (
    <Card title="Preview">
      <Loaded query={plan} what="the plan">
        {({ total, order, items, stale, warnings }) => (
          <>
            <Warnings texts={warnings} />
            <p className="card-foot">
              {count(total, 'partition')}, the {order} first.{' '}
              {total > items.length && `Of the first ${formatNumber(items.length)}, `}
              {formatNumber(items.filter(({ done }) => done).length)} succeeded before.
              {stale.count > 0 && ` It makes ${describeStale(stale)} stale.`}
            </p>
            <Table
              label="What the backfill would run"
              rows={items}
              first={8}
              keyOf={({ params }) => JSON.stringify(params)}
              columns={[
                ['Partition', ({ params }) => <Values params={params} />],
                ['Outcome', ({ fate, because }) => plain(because ? `${fate}, as ${because}` : fate), 'wide'],
              ]}
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Backfills({ pipeline }: { pipeline: string }) {
  const backfills = useApi(listBackfills, { query: { pipeline, limit: 10 } });
  return (
    <Card title="The last backfills">
      <List
        query={backfills}
        what="the backfills"
        label="Backfills"
        empty={['No backfill yet', 'Start one above, and follow it here.']}
        keyOf={({ id }) => id}
        columns={[
          ['State', ({ state, cancelling }) => <State state={cancelling ? 'cancelling' : state} />],
          [
            'Range',
            ({ id, from, to, filter, onlyMissing }) => (
              <>
                <Link to={pipelinePath(pipeline, 'runs', { backfill: id })}>{plain(`${from} to ${to}`)}</Link>
                <span className="muted clipped" title={describeFilter(filter)}>
                  {[describeFilter(filter), onlyMissing && 'only what was missing']
                    .filter(Boolean)
                    .join('; ')}
                </span>
              </>
            ),
          ],
          [
            'Progress',
            ({ total, passedOver, runs }) => (
              <progress aria-label="Done" value={runs.succeeded + passedOver} max={total} />
            ),
          ],
          [
            'Runs',
            ({ runs, pending, problem, heldUp }) => (
              <span className="states">
                {Object.entries(runs).map(
                  ([state, amount]) =>
                    amount > 0 && (
                      <State key={state} state={state} label={`${formatNumber(amount)} ${state}`} />
                    ),
                )}
                {pending > 0 && <span className="muted">{formatNumber(pending)} not begun</span>}
                {problem
                  ? plain(problem)
                  : heldUp && <Link to={runPath(heldUp.runId)}>{sentence(heldUp.reason)}</Link>}
              </span>
            ),
            'wide',
          ],
          ['Begun', ({ createdAt }) => <Ago at={createdAt} />],
          [
            'Actions',
            (backfill) =>
              backfill.state === 'running' &&
              !backfill.cancelling && <ActionButton action={{ kind: 'cancelBackfill', backfill }} />,
            'actions',
          ],
        ]}
      />
    </Card>
  );
}

export function BackfillTab() {
  const { name, params, timeParam, timezone, external } = useOutline();
  const address = useAddress();
  const time = params.find((spec) => spec.name === timeParam);
  if (external)
    return (
      <Empty
        title="It is produced elsewhere, so it is never run"
        text="Record a partition with Mark, above."
      />
    );
  if (!time)
    return (
      <Empty
        title="It has no single time parameter, so it has no range"
        text="Start a partition with Run, above."
      />
    );

  const others = params.filter((spec) => spec !== time);
  const filters = others.map((spec): [string, string[]] => [
    spec.name,
    address.search.getAll(`p.${spec.name}`),
  ]);
  const request: BackfillRequest = {
    pipeline: name,
    from: address.get('from') ?? '',
    to: address.get('to') ?? '',
    filter: Object.fromEntries(filters.filter(([, values]) => values.length > 0)),
    order: address.oneOf('order', ORDERS) ?? 'oldest',
    onlyMissing: address.search.has('missing'),
  };
  return (
    <>
      <div className="pair">
        {/* The button is here from the start: leaving a field loads a new preview, which would take it from under the click. */}
        <Card
          title={`A range to run${hasClock(time.type) ? `, in ${timezone}` : ''}`}
          tools={
            <ActionButton
              primary
              action={{ kind: 'backfill', request }}
              hindrance={!(request.from && request.to) && 'Give both ends of the range.'}
            />
          }
        >
          <div className="padded stack">
            <div className="tools">
              <LateInput label="From" hint={TIME_HINTS[time.type]} {...address.text('from')} />
              <LateInput label="To" hint={TIME_HINTS[time.type]} {...address.text('to')} />
              <Select label="First" {...address.choice('order', ORDERS, 'oldest')} />
            </div>
            {others.map((spec) => (
              <Filter key={spec.name} spec={spec} />
            ))}
            <Check label="Pass over what has succeeded" {...address.flag('missing')} />
          </div>
        </Card>
        {request.from && request.to ? (
          <Preview request={request} />
        ) : (
          <Card title="Preview">
            <Empty
              title="Give a range"
              text="Type both ends and press Enter, or choose a range in the grid with Shift."
            />
          </Card>
        )}
      </div>
      <Backfills pipeline={name} />
    </>
  );
}
