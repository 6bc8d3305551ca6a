import { cancelBackfill, getOutline, getPipeline, pausePipeline, planBackfill } from '@flintwheel/api';
import { resumePipeline, startBackfill, startRepair } from '@flintwheel/api';
import { PACE, useApi } from '../data';
import { count, formatNumber, someOf } from '../text';
import { Empty, Loaded, Prose, Warnings } from '../ui/feedback';
import { Partition } from '../ui/marks';
import type { ActionOf } from './action';
import { Confirm, Touches } from './confirm';

const MAX_LISTED = 200;

export function PauseDialog({ kind, pipeline: name }: ActionOf<'pause' | 'resume'>) {
  const summary = useApi(getPipeline, { params: { name }, query: {} }, { pace: PACE.once });
  const readers = useApi(getOutline, { params: { name } }, { pace: PACE.once }).data?.readers ?? [];
  const pauses = kind === 'pause';
  const verb = pauses ? 'Pause' : 'Resume';
  return (
    <Confirm
      title={`${verb} ${name}`}
      verb={verb}
      ready={summary.isSuccess}
      perform={async (api) => {
        await api.call(pauses ? pausePipeline : resumePipeline, { params: { name } });
        return { text: `${name} is ${pauses ? 'paused' : 'resumed'}.` };
      }}
    >
      <Loaded query={summary} what="the pipeline">
        {({ schedule }) => (
          <Touches
            lines={[
              [
                pauses ? 'Stops' : 'Allows',
                `new runs by ${schedule ? `its schedule (${schedule}), by ` : ''}inputs and by messages`,
              ],
              ['Goes on', pauses && 'every active run. Runs can still be started by hand.'],
              ['Will wait', pauses && someOf(readers, 12)],
              ['Catches up', !pauses && 'on what was held back, and on missed ticks as its catchUp says'],
            ]}
          />
        )}
      </Loaded>
    </Confirm>
  );
}

export function RepairDialog({ pipeline }: ActionOf<'repair'>) {
  const plan = useApi(startRepair, { body: { pipeline, dryRun: true } }, { fresh: true, pace: PACE.once });
  const runs = plan.data?.items.filter(({ problem }) => !problem).length ?? 0;
  return (
    <Confirm
      title={pipeline ? `Repair ${pipeline}` : 'Repair all that is stale'}
      verb={`Run ${count(runs, 'partition')}`}
      ready={runs > 0}
      perform={async (api) => {
        const shown = new Set(plan.data?.items.map(({ staleRunId }) => staleRunId));
        const current = await plan.refetch({ throwOnError: true });
        if (current.data?.items.some(({ staleRunId }) => !shown.has(staleRunId)))
          throw new Error('More has become stale meanwhile. Look at the new plan, and confirm again.');
        const { items } = await api.call(startRepair, { body: { pipeline } }, { timeoutMs: 0 });
        const made = items.filter(({ runId }) => runId).length;
        const left = made < items.length ? ` ${formatNumber(items.length - made)} cannot run now.` : '';
        return { text: `${count(made, 'partition')} being repaired.${left}`, to: '/inputs' };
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

export function BackfillDialog({ request }: ActionOf<'backfill'>) {
  const { pipeline, from, to, filter, onlyMissing } = request;
  const plan = useApi(planBackfill, { body: request }, { fresh: true, pace: PACE.once });
  return (
    <Confirm
      title={`Backfill ${pipeline}`}
      verb="Start the backfill"
      ready={plan.isSuccess}
      perform={async (api) => {
        const { total } = await api.call(startBackfill, { body: { ...request, confirmed: true } });
        return { text: `The backfill of ${count(total, 'partition')} has begun.` };
      }}
    >
      <Loaded query={plan} what="the plan">
        {({ total, order, items, warnings }) => {
          const done = items.filter((item) => item.done).length;
          return (
            <>
              <Touches
                lines={[
                  ['Range', `${count(total, 'partition')} from ${from} to ${to}, the ${order} first`],
                  ...Object.entries(filter).map(([name, values]): [string, string] => [
                    `Only ${name}`,
                    someOf(values, 12),
                  ]),
                  [
                    onlyMissing ? 'Passes over' : 'Replaces',
                    done > 0 &&
                      `${total > items.length ? 'at least ' : ''}${formatNumber(done)} that succeeded`,
                  ],
                ]}
              />
              <Warnings texts={warnings} />
            </>
          );
        }}
      </Loaded>
    </Confirm>
  );
}

export function CancelBackfillDialog({
  backfill: { id, pipeline, from, to, pending, runs },
}: ActionOf<'cancelBackfill'>) {
  return (
    <Confirm
      title={`Cancel the backfill of ${pipeline}`}
      verb="Cancel the backfill"
      ready
      perform={async (api) => {
        await api.call(cancelBackfill, { params: { id } });
        return { text: 'The backfill is being cancelled.' };
      }}
    >
      <Touches
        lines={[
          ['Range', `${from} to ${to}`],
          ['Cancels', count(runs.waiting + runs.running + runs.blocked, 'active run')],
          ['Never starts', count(pending, 'partition')],
          ['Keeps', `${formatNumber(runs.succeeded)} that succeeded`],
        ]}
      />
    </Confirm>
  );
}
