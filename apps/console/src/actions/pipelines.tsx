import { getOutline, pausePipeline, resumePipeline, startRepair } from '@flintwheel/api';
import { PREVIEW, useApi } from '../data';
import { count, formatNumber, someOf } from '../text';
import { Empty, Loaded, Prose } from '../ui/feedback';
import { Partition } from '../ui/marks';
import type { ActionOf } from './action';
import { Confirm, Touches } from './confirm';

const MAX_LISTED = 200;

export function PauseDialog({ kind, pipeline: name }: ActionOf<'pause' | 'resume'>) {
  const outline = useApi(getOutline, { params: { name } }, PREVIEW);
  const pauses = kind === 'pause';
  const verb = pauses ? 'Pause' : 'Resume';
  return (
    <Confirm
      title={`${verb} ${name}`}
      verb={verb}
      ready={outline.isSuccess}
      perform={async (api, reason) => {
        await api.call(pauses ? pausePipeline : resumePipeline, { params: { name }, body: { reason } });
        return { text: `${name} is ${pauses ? 'paused' : 'resumed'}.` };
      }}
    >
      <Loaded query={outline} what="the pipeline">
        {({ startedBy, readers, external }) => {
          const byHand = external ? 'Partitions can still be marked' : 'Runs can still be started by hand';
          if (startedBy.length === 0)
            return (
              <p>
                Nothing starts it by itself, so a pause holds nothing back. {byHand}, and its readers then go
                on.
              </p>
            );
          return (
            <Touches
              lines={[
                [pauses ? 'Stops' : 'Allows', `new runs by ${startedBy.join(' and by ')}`],
                ['Goes on', pauses && `every active run. ${byHand}.`],
                [
                  'Will wait',
                  pauses &&
                    readers.length > 0 &&
                    `${someOf(readers, 12)}, for what it does not make meanwhile`,
                ],
                ['Catches up', !pauses && 'on what was held back, and on missed ticks as its catchUp says'],
              ]}
            />
          );
        }}
      </Loaded>
    </Confirm>
  );
}

export function RepairDialog({ pipeline }: ActionOf<'repair'>) {
  const scope = { pipeline, downstream: true };
  const plan = useApi(startRepair, { body: { ...scope, dryRun: true } }, PREVIEW);
  const runs = plan.data?.items.filter(({ problem }) => !problem).length ?? 0;
  return (
    <Confirm
      title={pipeline ? `Repair ${pipeline} and what reads it` : 'Repair all that is stale'}
      verb={`Run ${count(runs, 'partition')}`}
      ready={runs > 0}
      perform={async (api, reason) => {
        const body = { ...scope, plan: plan.data?.plan, reason };
        const { items } = await api.call(startRepair, { body }, { timeoutMs: 0 });
        const made = items.filter(({ runId }) => runId).length;
        const left = made < items.length ? ` ${formatNumber(items.length - made)} cannot run now.` : '';
        return { text: `The repair of ${count(made, 'partition')} has begun.${left}`, to: '/inputs' };
      }}
    >
      <p>
        Each stale partition runs again once, after those that it reads. A run of it that a check holds is
        cancelled.
      </p>
      <Loaded query={plan} what="the plan">
        {({ items, activeRunIds, remaining, elsewhere, obsolete }) => (
          <>
            {items.length === 0 ? (
              <Empty title="Nothing to repair" text="Close this dialog." />
            ) : (
              <ol className="listed" tabIndex={0} aria-label="In this order">
                {items.slice(0, MAX_LISTED).map((item) => (
                  <li key={item.staleRunId}>
                    <Partition pipeline={item.pipeline} params={item.params} />
                    {item.problem && (
                      <p className="muted">
                        <Prose text={`Gets no run. ${item.problem}`} />
                      </p>
                    )}
                  </li>
                ))}
              </ol>
            )}
            <Touches
              lines={[
                ['Also runs', items.length > MAX_LISTED && `${formatNumber(items.length - MAX_LISTED)} more`],
                [
                  'Left alone',
                  activeRunIds.length > 0 && `${formatNumber(activeRunIds.length)} with a run already active`,
                ],
                [
                  'Passed over',
                  obsolete > 0 && `${formatNumber(obsolete)}, as the parameters have changed since`,
                ],
                ['Over the limit', remaining > 0 && `${formatNumber(remaining)}. Repair again for those.`],
                ['Stays stale', elsewhere > 0 && `${formatNumber(elsewhere)} of other pipelines`],
              ]}
            />
          </>
        )}
      </Loaded>
    </Confirm>
  );
}
