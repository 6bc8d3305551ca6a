import { listRuns, RUN_STATES } from '@flintwheel/api';
import { useApi } from '../data';
import { sentence } from '../text';
import { Select } from '../ui/controls';
import { useAddress } from '../ui/hooks';
import { Card, List, Pager } from '../ui/layout';
import { Ago, Partition, State, stateOfRun, Took } from '../ui/marks';

export function RunList({ pipeline, limit = 50 }: { pipeline?: string; limit?: number }) {
  const address = useAddress();
  const [state, after, backfill] = [
    address.oneOf('state', RUN_STATES),
    address.get('after'),
    address.get('backfill'),
  ];
  const runs = useApi(listRuns, { query: { pipeline, state, after, backfill, limit } }, { keep: true });
  return (
    <Card
      title={backfill ? 'Runs of one backfill' : 'Runs, newest first'}
      tools={
        <>
          <Pager next={runs.data?.next} />
          <Select
            label="State"
            value={state}
            options={RUN_STATES}
            none="any"
            onChange={(chosen) => address.set({ state: chosen, after: null })}
          />
        </>
      }
    >
      <List
        query={runs}
        what="the runs"
        label="Runs"
        empty={[
          'No run',
          state ? 'Choose another state.' : 'Start one from its pipeline, or with `flintwheel run`.',
        ]}
        keyOf={({ id }) => id}
        columns={[
          ['State', (run) => <State state={stateOfRun(run)} />],
          [
            'Partition',
            (run) => (
              <Partition
                pipeline={pipeline && Object.keys(run.params).length > 0 ? '' : run.pipeline}
                params={run.params}
                runId={run.id}
              />
            ),
          ],
          [
            'Reason',
            ({ reason }) => (
              <span className="reason" title={sentence(reason ?? '')}>
                {sentence(reason ?? '')}
              </span>
            ),
            'wide',
          ],
          ['Trigger', ({ trigger }) => trigger],
          ['Made', ({ createdAt }) => <Ago at={createdAt} />],
          ['Took', (run) => <Took from={run.startedAt} to={run.endedAt} />, 'number'],
        ]}
      />
    </Card>
  );
}
