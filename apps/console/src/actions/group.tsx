import { ApiError, type AttentionItem, listAttention, planReruns } from '@flintwheel/api';
import { useState } from 'react';
import { PREVIEW, useApi } from '../data';
import { count, describeParams, describeStale, formatNumber } from '../text';
import { Empty, Loaded, Notice, Prose } from '../ui/feedback';
import { Partition } from '../ui/marks';
import { type ActionOf, VERBS } from './action';
import { Confirm, Touches } from './confirm';
import { actOnJob, EFFECTS, type Outcome, OutcomeChoice, QUESTIONS } from './job-choices';

const keyOf = ({ runId, job }: AttentionItem) => `${runId} ${job}`;

/** It acts on the list that it shows. One refusal does not spare the others, and after a break it goes on with the rest. */
export function GroupDialog({ verb, query }: ActionOf<'all'>) {
  const [outcome, setOutcome] = useState<Outcome>();
  /** By item: its refusal, or null once it is done. */
  const [settled] = useState(() => new Map<string, string | null>());
  const [settledCount, setSettledCount] = useState(0);
  const attention = useApi(listAttention, { query }, PREVIEW);
  const [group] = attention.data?.groups ?? [];
  const fixable = group?.items.filter(({ fix }) => fix) ?? [];
  const isOfRuns = verb === 'rerun' || verb === 'dismiss';
  const all = isOfRuns ? [...new Map(fixable.map((item) => [item.runId, item])).values()] : fixable;
  const body = { items: all.map(({ runId, job }) => ({ id: runId, from: job ?? undefined })) };
  const isPlanned = verb === 'rerun' && all.length > 0;
  const plans = useApi(planReruns, { body }, { ...PREVIEW, enabled: isPlanned });
  const planOf = new Map(plans.data?.items.map((plan) => [plan.id, plan]));
  const items = all.filter(({ runId }) => !planOf.get(runId)?.refusal);
  const noun = isOfRuns ? 'run' : 'job';
  const title = `${VERBS[verb].label} ${count(items.length - settledCount, noun)}`;
  const cancelling = items.filter((item) => item.cancelling).length;

  const jobsToRun = ({ runId }: AttentionItem) => {
    const jobs = planOf.get(runId)?.jobs;
    return jobs && `${count(jobs, 'job')} to run`;
  };
  const list = () => (
    <ul className="listed" tabIndex={0} aria-label="The runs">
      {all.map(
        (item) =>
          !settled.has(keyOf(item)) && (
            <li key={keyOf(item)}>
              <Partition pipeline={item.pipeline} params={item.params} />{' '}
              <span className="muted">{[item.job, jobsToRun(item)].filter(Boolean).join(', ')}</span>
              {planOf.get(item.runId)?.refusal && (
                <p className="muted">
                  <Prose text={`Is left out. ${planOf.get(item.runId)?.refusal}`} />
                </p>
              )}
            </li>
          ),
      )}
    </ul>
  );
  return (
    <Confirm
      title={title}
      verb={title}
      ready={
        items.length > 0 && (!isPlanned || plans.isSuccess) && (verb !== 'resolve' || outcome !== undefined)
      }
      why={QUESTIONS[verb]}
      perform={async (api, reason) => {
        for (const item of items.toReversed().filter((one) => !settled.has(keyOf(one)))) {
          const target = { ...item, plan: planOf.get(item.runId)?.plan };
          const refusal = await actOnJob(api, verb, target, { outcome, reason }).then(
            () => null,
            (error: unknown) => {
              if (!(error instanceof ApiError) || (error.problem?.status ?? 500) >= 500) throw error;
              return `${item.pipeline} ${describeParams(item.params)}: ${error.message}`;
            },
          );
          setSettledCount(settled.set(keyOf(item), refusal).size);
        }
        const refusals = [...settled.values()].filter((refusal) => refusal !== null);
        const refused =
          refusals.length > 0
            ? ` It was refused for ${formatNumber(refusals.length)}, such as ${refusals[0]}`
            : '';
        return { text: `Done for ${count(settled.size - refusals.length, noun)}.${refused}` };
      }}
    >
      <p>{EFFECTS[verb]}</p>
      <Loaded query={attention} what="the group">
        {() =>
          all.length === 0 ? (
            <Empty
              title="Nothing is left in this group"
              text="Somebody else may have seen to it. Close this dialog."
            />
          ) : isPlanned ? (
            <Loaded query={plans} what="the plan">
              {list}
            </Loaded>
          ) : (
            list()
          )
        }
      </Loaded>
      <Touches
        lines={[
          ['Makes stale', plans.data && describeStale(plans.data.stale)],
          [
            'No new attempt',
            cancelling > 0 && cancelling < items.length && `in ${count(cancelling, 'run')} being cancelled`,
          ],
          ['Seen to so far', settledCount > 0 && count(settledCount, noun)],
        ]}
      />
      {group && group.count > group.items.length && (
        <Notice
          tone="blocked"
          text={`These are the newest of ${formatNumber(group.count)}. Repeat this for the rest.`}
        />
      )}
      {verb === 'resolve' && (
        <OutcomeChoice
          chosen={outcome}
          cancelling={cancelling > 0 && cancelling === items.length}
          onChange={setOutcome}
        />
      )}
    </Confirm>
  );
}
