import { cancelBackfill, getBackfill, planBackfill, startBackfill } from '@flintwheel/api';
import { PACE, PREVIEW, useApi } from '../data';
import { count, describeFilter, describeStale, formatNumber } from '../text';
import { Loaded, Notice, Warnings } from '../ui/feedback';
import type { ActionOf } from './action';
import { Confirm, Touches } from './confirm';

export function BackfillDialog({ request }: ActionOf<'backfill'>) {
  const { pipeline, from, to, filter } = request;
  const plan = useApi(planBackfill, { body: request }, PREVIEW);
  return (
    <Confirm
      title={`Backfill ${pipeline}`}
      verb="Start the backfill"
      ready={plan.isSuccess}
      perform={async (api, reason) => {
        const body = { ...request, confirmed: true, plan: plan.data?.plan, reason };
        const { total } = await api.call(startBackfill, { body });
        return { text: `The backfill of ${count(total, 'partition')} has begun.` };
      }}
    >
      <Loaded query={plan} what="the plan">
        {({ total, order, items, stale, warnings }) => {
          const atLeast = total > items.length ? 'at least ' : '';
          const tell = (wanted: string, say: (first: string | null) => string) => {
            const found = items.filter(({ fate }) => fate === wanted);
            return found[0] && `${atLeast}${count(found.length, 'partition')}${say(found[0].because)}`;
          };
          const passed = new Set(
            items.flatMap(({ fate, because }) => (fate === 'passed over' ? because : [])),
          );
          return (
            <>
              <Touches
                lines={[
                  ['Range', `${count(total, 'partition')} from ${from} to ${to}, the ${order} first`],
                  ['Only', describeFilter(filter)],
                  ['Replaces', tell('runs again', () => ' that succeeded')],
                  ['Passes over', tell('passed over', () => `, because ${[...passed].join(' or ')}`)],
                  ['Will wait', tell('waits', (because) => `, the first because ${because}`)],
                  ['Makes stale', stale.count > 0 && atLeast + describeStale(stale)],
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

export function CancelBackfillDialog({ backfill: { id, pipeline } }: ActionOf<'cancelBackfill'>) {
  const backfill = useApi(getBackfill, { params: { id } }, { fresh: true, pace: PACE.quick });
  return (
    <Confirm
      title={`Cancel the backfill of ${pipeline}`}
      verb="Cancel the backfill"
      ready={backfill.data?.endedAt === null}
      perform={async (api, reason) => {
        const { cancelling, state } = await api.call(cancelBackfill, { params: { id }, body: { reason } });
        if (cancelling) return { text: 'The backfill is being cancelled.' };
        return {
          text:
            state === 'cancelled'
              ? 'The backfill is cancelled.'
              : 'The backfill had already ended, so nothing was cancelled.',
        };
      }}
    >
      <Loaded query={backfill} what="the backfill">
        {({ from, to, pending, runs, endedAt }) =>
          endedAt ? (
            <Notice tone="blocked" text="The backfill has ended, so nothing is left to cancel." />
          ) : (
            <Touches
              lines={[
                ['Range', `${from} to ${to}`],
                ['Cancels', count(runs.waiting + runs.running + runs.blocked, 'active run')],
                ['Never starts', count(pending, 'partition')],
                [
                  'Keeps',
                  `${formatNumber(runs.succeeded)} that succeeded, and the data of each whose run has not begun`,
                ],
              ]}
            />
          )
        }
      </Loaded>
    </Confirm>
  );
}
