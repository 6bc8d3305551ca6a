import { getSystem, listDeadLetters, listPools, type SystemView } from '@flintwheel/api';
import { formatDuration } from '@flintwheel/duration';
import { ActionButton } from '../actions/buttons';
import { useApi } from '../data';
import { formatNumber, plain } from '../text';
import { Loaded, Warnings } from '../ui/feedback';
import { useAddress } from '../ui/hooks';
import { Card, Facts, List, PageHeading, Pager, Table } from '../ui/layout';
import { Ago, State } from '../ui/marks';

function Services({ services }: Pick<SystemView, 'services'>) {
  const rows = services.flatMap(({ name, replicas }) =>
    (replicas.length > 0 ? replicas : [undefined]).map((replica) => ({ name, replica })),
  );
  return (
    <Card title="Services" tools={<span className="muted">Each replica reports every 5 seconds</span>}>
      <Table
        label="Replicas"
        rows={rows}
        keyOf={({ name, replica }) => replica?.id ?? name}
        columns={[
          ['Service', ({ name }) => <span className="name">{name}</span>],
          [
            'State',
            ({ replica }) =>
              replica ? <State state={replica.state} /> : <State state="down" label="no replica" />,
          ],
          [
            'Depends on',
            ({ replica }) => (
              <span className="states">
                {Object.entries(replica?.state === 'silent' ? {} : (replica?.dependencies ?? {})).map(
                  ([name, state]) => (
                    <State
                      key={name}
                      state={state}
                      label={state === 'up' ? name : `${name}: ${state === 'down' ? state : 'not tried yet'}`}
                    />
                  ),
                )}
              </span>
            ),
            'wide',
          ],
          [
            'Process',
            ({ replica }) =>
              replica && <span className="muted clipped">{`${replica.pid} on ${replica.host}`}</span>,
          ],
          ['Started', ({ replica }) => <Ago at={replica?.startedAt ?? null} />],
          ['Heard from', ({ replica }) => <Ago at={replica?.seenAt ?? null} />],
        ]}
      />
    </Card>
  );
}

const Messaging = ({ outbox, undeliveredAlerts, consumers }: SystemView) => (
  <Card title="Messaging">
    <Facts
      facts={[
        ['Events in the outbox', formatNumber(outbox.count)],
        [
          'The oldest has waited',
          outbox.oldestAgeMs === null ? 'none waits' : formatDuration(outbox.oldestAgeMs),
        ],
        ['Alerts not delivered', formatNumber(undeliveredAlerts)],
      ]}
    />
    {consumers.length > 0 && (
      <Table
        label="Consumers"
        rows={consumers}
        first={10}
        keyOf={({ name }) => name}
        columns={[
          ['Consumer', ({ name, problem }) => plain(problem ? `${name}: ${problem}` : name), 'wide'],
          [
            'State',
            ({ connected }) => (
              <State
                state={connected ? 'connected' : 'waiting'}
                label={connected ? 'connected' : 'connecting'}
              />
            ),
          ],
          ['Lag', ({ lag }) => formatNumber(lag), 'number'],
        ]}
      />
    )}
  </Card>
);

function Pools() {
  const pools = useApi(listPools, {});
  return (
    <Card title="Pools">
      <List
        query={pools}
        what="the pools"
        label="Pools"
        empty={['No pool yet', 'Applying a pipeline makes its pools.']}
        first={10}
        keyOf={({ name }) => name}
        columns={[
          ['Pool', ({ name }) => <span className="name">{name}</span>],
          [
            'In use',
            ({ name, open, size }) => (
              <progress
                aria-label={`Slots of ${name} in use`}
                value={size === 0 ? 1 : open}
                max={size || 1}
              />
            ),
            'wide',
          ],
          ['Slots', ({ open, size }) => `${formatNumber(open)} of ${formatNumber(size)}`, 'number'],
          ['Queued', ({ queued }) => formatNumber(queued), 'number'],
          ['Actions', (pool) => <ActionButton action={{ kind: 'resize', pool }} />, 'actions'],
        ]}
      />
    </Card>
  );
}

function DeadLetters() {
  const after = useAddress().get('after');
  const letters = useApi(listDeadLetters, { query: { after, limit: 20 } });
  return (
    <Card title="Dead letters" tools={<Pager next={letters.data?.next} />}>
      <List
        query={letters}
        what="the dead letters"
        label="Dead letters"
        empty={['No dead letter', 'A message that can never be handled will show here, to be replayed.']}
        keyOf={({ id }) => id}
        columns={[
          ['#', ({ id }) => id, 'number'],
          ['State', ({ state }) => <State state={state} />],
          ['Consumer', ({ consumer }) => <span className="clipped">{consumer}</span>],
          [
            'Why, and the message',
            ({ reason, preview }) => (
              <>
                {plain(reason)} <code className="reason">{plain(preview)}</code>
              </>
            ),
            'wide',
          ],
          ['Came', ({ createdAt }) => <Ago at={createdAt} />],
          [
            'Actions',
            (letter) => letter.state === 'dead' && <ActionButton action={{ kind: 'replay', letter }} />,
            'actions',
          ],
        ]}
      />
    </Card>
  );
}

export function SystemPage() {
  const system = useApi(getSystem, {});
  return (
    <>
      <PageHeading title="System" />
      <Loaded query={system} what="the services">
        {(view) => (
          <>
            <Warnings texts={view.problems} />
            {/* The last answer would show a server as well that has failed since. */}
            {!system.error && <Services services={view.services} />}
            <div className="pair">
              <Messaging {...view} />
              <Pools />
            </div>
            <DeadLetters />
          </>
        )}
      </Loaded>
    </>
  );
}
