import { getOutline, getPipeline, type Outline } from '@flintwheel/api';
import { Link, NavLink, Outlet, useOutletContext, useParams } from 'react-router';
import { ActionButton } from '../../actions/buttons';
import { PACE, useApi } from '../../data';
import { pipelinePath, searchOf } from '../../paths';
import { count, plain, someOf, wallClock } from '../../text';
import { Loaded } from '../../ui/feedback';
import { PageHeading } from '../../ui/layout';
import { State } from '../../ui/marks';

const TABS = {
  '': 'Partitions',
  runs: 'Runs',
  quality: 'Quality',
  definition: 'Definition',
  backfill: 'Backfill',
  history: 'History',
};

export const useOutline = (): Outline => useOutletContext<Outline>();

export function PipelinePage() {
  const { name = '' } = useParams();
  const outline = useApi(getOutline, { params: { name } }, { pace: PACE.slow });
  const summary = useApi(getPipeline, { params: { name }, query: {} }, { pace: PACE.slow }).data;
  const inputs = summary?.inputs ?? [];
  const readers = outline.data?.readers ?? [];
  const links = [
    inputs.length > 0 && `waits for ${someOf(inputs)}`,
    readers.length > 0 && `read by ${someOf(readers)}`,
  ].filter(Boolean);
  return (
    <>
      <PageHeading
        title={name}
        heading={
          <>
            {name} {summary?.paused && <State state="paused" />}
          </>
        }
        about={
          summary && (
            <>
              <span>version {summary.version}</span>
              <span>{outline.data?.external ? 'produced elsewhere' : count(summary.jobs, 'job')}</span>
              {summary.schedule && <code>{summary.schedule}</code>}
              {summary.owner && <span>{plain(summary.owner)}</span>}
              {links.length > 0 && (
                <Link to={`/inputs${searchOf({ pipeline: name })}`}>{links.join('; ')}</Link>
              )}
            </>
          )
        }
      >
        {summary && outline.data && (
          <>
            {(summary.paused || !outline.data.external) && (
              <ActionButton action={{ kind: summary.paused ? 'resume' : 'pause', pipeline: name }} />
            )}
            <ActionButton primary action={{ kind: outline.data.external ? 'mark' : 'run', pipeline: name }} />
          </>
        )}
      </PageHeading>
      <Loaded query={outline} what="the pipeline">
        {(data) => (
          <>
            {data.description && <p className="muted">{plain(data.description)}</p>}
            {data.nextTicks.length > 0 && (
              <p className="muted">
                {summary?.paused ? 'Unless it is resumed, it will miss' : 'Its next ticks are'}{' '}
                {data.nextTicks.map((at) => wallClock(at, data.timezone)).join(', ')} ({data.timezone})
              </p>
            )}
            <nav className="tabs" aria-label="Views of the pipeline">
              {Object.entries(TABS).map(([tab, label]) => (
                <NavLink key={tab} end to={pipelinePath(name, tab)}>
                  {label}
                </NavLink>
              ))}
            </nav>
            <Outlet context={data} />
          </>
        )}
      </Loaded>
    </>
  );
}
