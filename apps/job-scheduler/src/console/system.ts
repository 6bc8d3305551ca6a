import { getKept, getSystem, type SystemView } from '@flintwheel/api';
import { findReplicas, type Replica } from '@flintwheel/database';
import { formatElapsed } from '@flintwheel/duration';
import { readOverview } from '@flintwheel/hive';
import { consumersIn, route, SERVICE_NAMES, type ServiceName } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';
import { describeHold, HISTORY } from './hold';

const MAX_COUNTED = 100_000;
const SLOW_OUTBOX_MS = 60_000;
/** A replica's first word comes before it has reached Kafka. */
const STARTING_MS = 10_000;

const WITHOUT: Record<ServiceName, string> = {
  'job-scheduler': 'no job is launched',
  'data-quality': 'no check runs',
  'state-reconciler': 'no batch is followed and no alert is sent',
  'heartbeat-keeper': 'no Hive transaction is kept alive and no SQL context starts',
};

const isStarting = ({ startedAt, seenAt }: Replica) => +seenAt - +startedAt < STARTING_MS;

function toView(
  replica: Replica,
  _index: number,
  ofService: Replica[],
): SystemView['services'][number]['replicas'][number] {
  const { id, host, pid, silent, readiness } = replica;
  const isComing = isStarting(replica) && Object.values(readiness.dependencies).includes('starting');
  const isReplaced = ofService.some((other) => !other.silent && other.startedAt > replica.seenAt);
  return {
    id,
    host,
    pid,
    state: silent ? (isReplaced ? 'replaced' : 'silent') : isComing ? 'starting' : readiness.status,
    dependencies: readiness.dependencies,
    startedAt: replica.startedAt.toISOString(),
    seenAt: replica.seenAt.toISOString(),
  };
}

function consumersOf(replicas: Replica[]): SystemView['consumers'] {
  const consumers = new Map<string, SystemView['consumers'][number]>();
  for (const { service, readiness } of replicas) {
    for (const { name, connected, lag = 0, problem } of consumersIn(readiness)) {
      const others = consumers.get(name);
      consumers.set(name, {
        name,
        service,
        connected: connected || (others?.connected ?? false),
        lag: lag + (others?.lag ?? 0),
        problem: problem ?? others?.problem ?? null,
      });
    }
  }
  return [...consumers.values()];
}

function outagesOf(live: Replica[]): string[] {
  const cutOff = new Map<string, Replica[]>();
  for (const replica of live) {
    for (const [dependency, state] of Object.entries(replica.readiness.dependencies))
      if (state === 'down' && dependency !== HISTORY)
        cutOff.set(dependency, [...(cutOff.get(dependency) ?? []), replica]);
  }
  return [...cutOff].map(([dependency, replicas]) => {
    const services = [...new Set(replicas.map(({ service }) => service))].join(', ');
    const hangs = replicas.some(({ readiness }) => readiness.outages?.[dependency]?.hangs);
    return `${dependency} ${hangs ? 'does not answer' : 'is out of reach of'} ${services}. Their logs have the cause.`;
  });
}

function problemsOf(
  live: Replica[],
  { outbox, deadLetters }: Pick<SystemView, 'outbox' | 'deadLetters'>,
): string[] {
  // The scheduler is the one that answers.
  const absent = SERVICE_NAMES.filter(
    (name) => name !== 'job-scheduler' && !live.some(({ service }) => service === name),
  );
  const ageMs = outbox.oldestAgeMs ?? 0;
  return [
    ...outagesOf(live),
    ...absent.map(
      (name) => `${name} is not running, so ${WITHOUT[name]}. Start it with \`flintwheel serve ${name}\`.`,
    ),
    ageMs > SLOW_OUTBOX_MS &&
      `An event has waited ${formatElapsed(ageMs)} for Kafka. Look at Kafka and at state-reconciler.`,
    deadLetters > 0 &&
      `${deadLetters} ${deadLetters === 1 ? 'message' : 'messages'} could not be handled. Mend the cause and replay, or drop what does not matter.`,
  ].filter((problem) => problem !== false);
}

export function serveSystem({ service, db }: Scheduler): void {
  route(service.api, getKept, () => readOverview(db));

  route(service.api, getSystem, async () => {
    const replicas = await findReplicas(db);
    const live = replicas.filter(({ silent }) => !silent);
    type Counts = SystemView['outbox'] & Pick<SystemView, 'undeliveredAlerts' | 'deadLetters'>;
    const [{ undeliveredAlerts, deadLetters, ...outbox }] = await db.$queryRaw<[Counts]>`
      SELECT (SELECT count(*)::int FROM (SELECT FROM outbox LIMIT ${MAX_COUNTED}) capped) AS count,
        (SELECT greatest(0, extract(epoch FROM now() - created_at) * 1000)::float8 FROM outbox ORDER BY id LIMIT 1) AS "oldestAgeMs",
        (SELECT count(*)::int FROM (SELECT FROM alerts WHERE tries > 0 LIMIT ${MAX_COUNTED}) capped) AS "undeliveredAlerts",
        (SELECT count(*)::int FROM (SELECT FROM dead_letters WHERE state = 'dead' LIMIT ${MAX_COUNTED}) capped) AS "deadLetters"`;
    const held = await describeHold(db);
    return {
      problems: [...(held ? [held] : []), ...problemsOf(live, { outbox, deadLetters })],
      services: SERVICE_NAMES.map((name) => ({
        name,
        replicas: replicas.filter((replica) => replica.service === name).map(toView),
      })),
      consumers: consumersOf(live),
      outbox,
      undeliveredAlerts,
      deadLetters,
    };
  });
}
