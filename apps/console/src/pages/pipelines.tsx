import { Link } from 'react-router';
import { pipelinePath } from '../paths';
import { count, formatInZone, formatNumber, plain } from '../text';
import { SearchBox, Select } from '../ui/controls';
import { Loaded } from '../ui/feedback';
import { useAddress } from '../ui/hooks';
import { PageHeading, Table } from '../ui/layout';
import { Ago, Recent, State } from '../ui/marks';
import { type Doing, isTroubled, UNSETTLED, usePipelines } from './activity';

const VIEWS = {
  'in trouble': isTroubled,
  active: ({ activity }: Doing) => Boolean(activity?.running || activity?.waiting),
  paused: ({ paused }: Doing) => paused,
};
type View = keyof typeof VIEWS;
const VIEW_NAMES = Object.keys(VIEWS) as View[];

const troubleOf = ({ activity }: Doing) =>
  activity?.blocked ? 3 : activity?.failed ? 2 : Number(Boolean(activity?.stale));

const Now = ({ paused, activity }: Doing) => (
  <span className="states">
    {paused && <State state="paused" />}
    {UNSETTLED.map((state) => {
      const amount = activity?.[state] ?? 0;
      return amount > 0 && <State key={state} state={state} label={`${formatNumber(amount)} ${state}`} />;
    })}
  </span>
);

export function PipelinesPage() {
  const address = useAddress();
  const { pipelines, query } = usePipelines();
  const [search, view] = [address.wanted('search'), address.oneOf('show', VIEW_NAMES)];
  const shown = pipelines
    .filter(({ name, owner }) => `${name} ${owner ?? ''}`.toLowerCase().includes(search))
    .filter((pipeline) => !view || VIEWS[view](pipeline))
    .sort((a, b) => troubleOf(b) - troubleOf(a));

  return (
    <>
      <PageHeading
        title="Pipelines"
        about={pipelines.length > 0 && `${count(shown.length, 'pipeline')}, those in trouble first`}
      >
        <SearchBox label="Pipeline or owner" {...address.text('search')} />
        <Select label="Show" none="all" {...address.choice('show', VIEW_NAMES)} />
      </PageHeading>
      <Loaded query={query} what="the pipelines">
        {() => (
          <div className="card">
            <Table
              label="Pipelines"
              rows={shown}
              empty={
                pipelines.length === 0
                  ? ['No pipeline yet', 'Store one with `flintwheel apply FILE`, and it will show here.']
                  : ['No pipeline matches', 'Try fewer letters, or show all.']
              }
              keyOf={({ name }) => name}
              columns={[
                [
                  'Pipeline',
                  ({ name }) => (
                    <Link className="name" title={name} to={pipelinePath(name)}>
                      {name}
                    </Link>
                  ),
                ],
                ['Partitions now', (pipeline) => <Now {...pipeline} />, 'wide'],
                ['Last runs', ({ activity }) => <Recent states={activity?.recent ?? []} noun="run" />],
                ['Last made', ({ activity }) => <Ago at={activity?.lastRunAt ?? null} />],
                [
                  'Next',
                  ({ activity, schedule, inputs, paused, timezone }) =>
                    schedule ? (
                      activity?.nextTickAt && (
                        <>
                          <span className="clipped">{formatInZone(activity.nextTickAt, timezone)}</span>
                          {paused ? (
                            <span className="muted">if resumed</span>
                          ) : (
                            <Ago at={activity.nextTickAt} />
                          )}
                        </>
                      )
                    ) : (
                      <span className="muted">{inputs.length > 0 ? 'by inputs' : 'on request'}</span>
                    ),
                ],
                [
                  'Owner',
                  ({ owner }) => (
                    <span className="muted clipped narrow" title={owner ?? ''}>
                      {plain(owner ?? '')}
                    </span>
                  ),
                ],
              ]}
            />
          </div>
        )}
      </Loaded>
    </>
  );
}
