import { type AttentionGroup, getSystem, listAttention, type RequestOf, TROUBLES } from '@flintwheel/api';
import { Link } from 'react-router';
import { type JobVerb, VERBS } from '../actions/action';
import { ActionButton, FixButtons } from '../actions/buttons';
import { useApi } from '../data';
import { count, formatNumber, sentence, someOf } from '../text';
import { SearchBox, Select } from '../ui/controls';
import { Empty, Loaded, Notice } from '../ui/feedback';
import { useAddress } from '../ui/hooks';
import { PageHeading } from '../ui/layout';
import { Ago, lookOf, Mark, Partition, State } from '../ui/marks';

type Query = RequestOf<typeof listAttention>['query'];

const HOURS = [12, 24, 168];
const BULK_VERBS: Partial<Record<AttentionGroup['trouble'], JobVerb[]>> = {
  unknown: ['resolve'],
  gated: ['rerun', 'recheck', 'waive'],
  failed: ['rerun', 'dismiss'],
};

function GroupButtons({ group, query }: { group: AttentionGroup; query: Query }) {
  const { key, trouble, items, pipelines } = group;
  const [first] = items;
  if (trouble === 'stale')
    return (
      <ActionButton
        primary
        action={{ kind: 'repair', pipeline: pipelines.length === 1 ? pipelines[0] : undefined }}
      />
    );
  if (first && items.every(({ fix }) => !fix))
    return (
      <span className="muted">
        {trouble === 'late' ? 'Needs time, or a cancel' : 'Can be re-run once it ends'}
      </span>
    );
  if (first && group.count === 1)
    return <FixButtons primary fix={first.fix} runId={first.runId} mayDismiss={trouble === 'failed'} />;
  const isObsolete = items.length === group.count && items.every(({ fix }) => fix?.kind === 'dismiss');
  return (isObsolete ? (['dismiss'] as const) : BULK_VERBS[trouble])?.map((verb, index) => (
    <ActionButton
      key={verb}
      primary={index === 0}
      label={`${VERBS[verb].label} all`}
      action={{ kind: 'all', verb, query: { ...query, group: key } }}
    />
  ));
}

function Group({ group, query }: { group: AttentionGroup; query: Query }) {
  const address = useAddress();
  const { key, trouble, items, pipelines, waiters } = group;
  const [first] = items;
  if (!first) return null;
  const isAlone = group.count === 1;
  return (
    <article className={`card trouble ${lookOf(trouble)}`} aria-labelledby={key}>
      <div className="trouble-head">
        <State state={trouble} />
        <div>
          <h2 id={key}>{sentence(first.reason)}</h2>
          <p className="about">
            {isAlone ? (
              <Partition {...first} />
            ) : (
              <span>
                {count(group.count, trouble === 'stale' ? 'partition' : 'run')} of {someOf(pipelines)}
              </span>
            )}
            <span>
              {!isAlone && 'latest '}
              <Ago at={first.since} />
            </span>
            {waiters > 0 && <strong>holds up {count(waiters, 'other partition')}</strong>}
          </p>
        </div>
        <div className="tools">
          <GroupButtons group={group} query={query} />
        </div>
      </div>
      {!isAlone && (
        <ul className="trouble-items">
          {items.map((item) => (
            <li key={`${item.runId} ${item.job}`}>
              <Partition {...item} />
              <span className="reason" title={sentence(item.reason)}>
                {item.reason !== first.reason && sentence(item.reason)}
              </span>
              <Ago at={item.since} />
              <span className="tools quiet">
                {trouble !== 'stale' && (
                  <FixButtons fix={item.fix} runId={item.runId} mayDismiss={trouble === 'failed'} />
                )}
              </span>
            </li>
          ))}
          {group.count > items.length && (
            <li>
              {query.group ? (
                <span className="muted">and {formatNumber(group.count - items.length)} older</span>
              ) : (
                <Link to={address.to({ group: key })}>Show all {formatNumber(group.count)}</Link>
              )}
            </li>
          )}
        </ul>
      )}
    </article>
  );
}

export function AttentionPage() {
  const address = useAddress();
  const query = {
    search: address.wanted('search') || undefined,
    trouble: address.oneOf('trouble', TROUBLES),
    failedWithinHours: address.oneOf('hours', HOURS),
    group: address.get('group'),
  };
  const attention = useApi(listAttention, { query }, { keep: true });
  const held = attention.data?.held;
  const problems = useApi(getSystem, {}).data?.problems.filter((problem) => problem !== held) ?? [];
  const isFiltered = Object.values(query).some(Boolean);

  return (
    <>
      <PageHeading title="Needs attention">
        <SearchBox label="Pipeline or owner" {...address.text('search')} />
        <Select
          label="Failed"
          {...address.choice('hours', HOURS)}
          none="at any time"
          describe={(hours) => `in the last ${hours > 24 ? count(hours / 24, 'day') : count(hours, 'hour')}`}
        />
      </PageHeading>
      {held && <Notice tone="failed" text={held} />}
      {problems[0] && (
        <Notice tone="blocked" text={problems[0]}>
          <Link to="/system">
            {problems.length > 1 ? `See all ${problems.length} problems` : 'See the system'}
          </Link>
        </Notice>
      )}
      <Loaded query={attention} what="what needs attention">
        {({ counts, groups, groupCount }) => (
          <>
            <nav className="tiles" aria-label="Kinds of trouble">
              {TROUBLES.map((trouble) => (
                <Link
                  key={trouble}
                  className={counts[trouble] === 0 ? 'tile nil' : 'tile'}
                  aria-current={trouble === query.trouble || undefined}
                  to={address.to({ trouble: trouble === query.trouble ? null : trouble, group: null })}
                >
                  <Mark state={trouble} /> <strong>{formatNumber(counts[trouble])}</strong> {trouble}
                </Link>
              ))}
            </nav>
            {query.group && <Link to={address.to({ group: null })}>Back to all causes</Link>}
            {groups.map((group) => (
              <Group key={group.key} group={group} query={query} />
            ))}
            {groupCount > groups.length && (
              <p className="muted">
                {count(groupCount - groups.length, 'more cause')}. Choose a kind above, or search.
              </p>
            )}
            {groups.length === 0 && !held && (
              <div className="card">
                {isFiltered ? (
                  <Empty title="Nothing here needs attention" text="Other work may.">
                    <Link to="/">Clear the filters</Link>
                  </Empty>
                ) : (
                  <Empty
                    title="Nothing needs attention"
                    text="No work is unknown, gated, failed, late or stale. This page keeps watching."
                  >
                    <Link to="/pipelines">See the pipelines</Link>
                  </Empty>
                )}
              </div>
            )}
          </>
        )}
      </Loaded>
    </>
  );
}
