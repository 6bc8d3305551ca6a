import { type DeadLetterView, getSystem, listDeadLetters, listPools, type SystemView } from '@flintwheel/api';
import { formatElapsed } from '@flintwheel/duration';
import { useState } from 'react';
import { ActionButton } from '../actions/buttons';
import { useApi } from '../data';
import { count, formatNumber, plain } from '../text';
import { Loaded, Warnings } from '../ui/feedback';
import { useAddress } from '../ui/hooks';
import { Card, Facts, List, PageHeading, Pager, Table } from '../ui/layout';
import { LetterText } from '../ui/letter-text';
import { Ago, State } from '../ui/marks';

const GONE: Partial<Record<string, string>> = {
  silent: 'It was killed, hangs, or cannot reach Postgres. It is listed for an hour.',
  replaced: 'It ended without notice, and another has started since. It is listed for an hour.',
};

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
              replica ? (
                <State state={replica.state === 'replaced' ? 'ended' : replica.state} label={replica.state} />
              ) : (
                <State state="down" label="no replica" />
              ),
          ],
          [
            'Depends on',
            ({ replica }) => (
              <span className="states">
                {replica && GONE[replica.state] ? (
                  <span className="muted">{GONE[replica.state]}</span>
                ) : (
                  Object.entries(replica?.dependencies ?? {}).map(([name, state]) => (
                    <State
                      key={name}
                      state={state}
                      label={state === 'up' ? name : `${name}: ${state === 'down' ? state : 'not tried yet'}`}
                    />
                  ))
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
          outbox.oldestAgeMs === null ? 'none waits' : formatElapsed(outbox.oldestAgeMs),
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
            ({ name, open, size }) =>
              size === 0 ? (
                <State state="paused" label="closed" />
              ) : (
                <progress aria-label={`Slots of ${name} in use`} value={open} max={size} />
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

function Letter({ id, reason, preview, failedReplays, lastFailedAt }: DeadLetterView) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      {plain(reason)}
      {failedReplays > 0 && (
        <p className="muted">
          {count(failedReplays, 'replay')} failed, the last <Ago at={lastFailedAt} />.
        </p>
      )}
      {isOpen ? <LetterText id={id} /> : <code className="reason">{plain(preview)}</code>}
      <button className="link" onClick={() => setOpen(!isOpen)}>
        {isOpen ? 'Show less' : 'Read it whole'}
      </button>
    </>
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
        empty={[
          'No dead letter',
          'A message that can never be handled will show here, to be replayed or dropped.',
        ]}
        keyOf={({ id }) => id}
        columns={[
          ['#', ({ id }) => id, 'number'],
          ['State', ({ state }) => <State state={state} />],
          ['Consumer', ({ consumer }) => <span className="clipped">{consumer}</span>],
          ['Why, and the message', (letter) => <Letter {...letter} />, 'wide'],
          ['Came', ({ createdAt }) => <Ago at={createdAt} />],
          [
            'Actions',
            (letter) => (
              <>
                {letter.state === 'dead' && <ActionButton action={{ kind: 'replay', letter }} />}{' '}
                <ActionButton action={{ kind: 'drop', letter }} />
              </>
            ),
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
