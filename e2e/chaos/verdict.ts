/** The history checker's verdict, and what it cannot see: fates, leftovers, dead letters and lost events. */
import type { JobStateEvent } from '@flintwheel/events';
import { type AcceptedRun, checkHistory, type Entry, type History } from '@flintwheel/testing/history';
import type { Client } from './client';
import type { Journal } from './journal';
import { dueStates, type PlannedRun, runKey } from './plan';
import type { Strike } from './storm';
import type { World } from './world';

export interface Finding {
  promise: string;
  detail: string;
}

export interface StoredRun {
  id: string;
  key: string;
  state: string;
  /** The number of its last event. */
  sequence: number;
  jobs: Record<string, string>;
}

export interface StoredAttempt {
  id: string;
  state: string;
  work_name: string;
  posted_at: Date;
  unknown_since: Date | null;
}

const SHOWN_NAMES = 5;
const KEY_OF_RUN = `r.pipeline || '-' || (r.params ->> 'n')`;

/** Nothing if there are no names. */
function finding(promise: string, what: string, names: string[]): Finding[] {
  const more = names.length > SHOWN_NAMES ? ` and ${names.length - SHOWN_NAMES} more` : '';
  return names.length > 0
    ? [{ promise, detail: `${what}: ${names.slice(0, SHOWN_NAMES).join(', ')}${more}` }]
    : [];
}

export const readRuns = (world: World): Promise<StoredRun[]> =>
  world.query(`
    SELECT id, ${KEY_OF_RUN} AS key, state, sequence,
      (SELECT json_object_agg(name, state) FROM jobs WHERE run_id = r.id) AS jobs
    FROM runs r ORDER BY id`);

export const readAttempts = (world: World): Promise<StoredAttempt[]> =>
  world.query(`
    SELECT a.*, row_to_json(o) AS batch FROM attempts a LEFT JOIN batch_observations o ON attempt_id = id
    ORDER BY id`);

/** Empty once everything has settled. */
export async function findUnsettled(world: World, client: Client): Promise<Finding[]> {
  const names = async (sql: string) => (await world.query<{ name: string }>(sql)).map(({ name }) => name);
  const ended = new Set(await names(`SELECT ${KEY_OF_RUN} AS name FROM runs r WHERE ended_at IS NOT NULL`));
  const letters = new Set(await names(`SELECT encode(key, 'escape') AS name FROM dead_letters`));
  const reply = await fetch(`${world.cluster.url}/batches`);
  const { sessions } = (await reply.json()) as { sessions: { name: string }[] };
  const left: Record<string, string[]> = {
    'runs that have not ended': [...client.runs.keys()].filter((key) => !ended.has(key)),
    'requests with no answer': client.pending > 0 ? [String(client.pending)] : [],
    'jobs that run on': [...world.journal.running],
    'batches that Livy still holds': sessions.map(({ name }) => name),
    'pools with slots taken': await names('SELECT name FROM pools WHERE open <> 0'),
    'events in the outbox': await names('SELECT id AS name FROM outbox'),
    'poison that is no dead letter': [...world.poison].filter((key) => !letters.has(key)),
  };
  return Object.entries(left).flatMap(([what, found]) => finding('settled', what, found));
}

/** A verdict opens the gate only for data that deserves it, so that a wrong one is a violation too. */
export async function recordVerdicts(world: World, runs: ReadonlyMap<string, PlannedRun>): Promise<void> {
  const passed = await world.query<{ run: string; job: string; at: Date }>(`
    SELECT ${KEY_OF_RUN} AS run, a.job, v.decided_at AS at
    FROM check_verdicts v JOIN attempts a ON a.id = v.attempt_id JOIN runs r ON r.id = a.run_id
    WHERE v.passed`);
  for (const { run, job, at } of passed) {
    if (!runs.get(run)?.fates[job]?.badData)
      world.journal.record({ type: 'gate-opened', run, job }, at.getTime());
  }
}

/** `stored` is in the order of the runs' making. */
export function historyOf({ journal }: World, client: Client, stored: StoredRun[], shown: Entry[]): History {
  const kept = new Map(stored.map(({ key, state, jobs }, age) => [key, { age, final: { state, jobs } }]));
  const runs = [...client.runs.values()].map(
    ({ key, pipeline: { name, jobs, waitsFor }, n }): [string, AcceptedRun] => [
      key,
      { pipeline: name, jobs, inputs: waitsFor ? [runKey(waitsFor, n)] : [], ...kept.get(key) },
    ],
  );
  const entries = [...journal.entries, ...shown];
  return { poolSizes: client.workload.poolSizes, runs: Object.fromEntries(runs), entries };
}

/** Faults may cost time, but never an outcome or a retry, and never make a second run. */
export function judgeRuns(planned: ReadonlyMap<string, PlannedRun>, stored: StoredRun[]): Finding[] {
  const seen = new Set<string>();
  const unasked = stored.filter(({ key }) => seen.has(key) || !planned.has(key) || !seen.add(key));
  const astray = stored.flatMap(({ key, jobs }) => {
    const run = planned.get(key);
    if (!run || run.cancel) return [];
    return Object.entries(dueStates(run))
      .filter(([job, due]) => jobs[job] !== due)
      .map(([job, due]) => `${key}/${job} is ${jobs[job]}, not ${due}`);
  });
  return [
    ...finding(
      'once',
      'runs that nobody asked for',
      unasked.map(({ key }) => key),
    ),
    ...finding('truthful', 'jobs that did not end as their code did', astray),
  ];
}

/**
 * `unknown` needs a ground: the code began late or never, Livy forgot it, word of its kill was lost, or Livy's
 * word on it was false and its own was held up in Kafka.
 */
export function findNeedlessDoubts(
  attempts: StoredAttempt[],
  { executions }: Journal,
  strikes: Strike[],
  launchGraceMs: number,
): Finding[] {
  const restarts = strikes.filter(({ kind }) => kind === 'livy-restart');
  const needless = attempts.filter(({ work_name: name, posted_at: posted, unknown_since: since }) => {
    const execution = executions.get(name);
    if (!since || !execution || execution.outcome === 'killed') return false;
    const wasForgotten = restarts.some(
      ({ struckAtMs, healedAtMs = Infinity }) =>
        posted.getTime() < healedAtMs && struckAtMs < since.getTime(),
    );
    const { wasMisreported, endedAtMs = Infinity } = execution;
    const wasUnheard = strikes.some(
      ({ kind, struckAtMs, healedAtMs = Infinity }) =>
        /^kafka-(crash|restart|freeze)$/.test(kind) && endedAtMs < healedAtMs && struckAtMs < since.getTime(),
    );
    if (wasMisreported && wasUnheard) return false;
    return !wasForgotten && execution.startedAtMs - posted.getTime() < launchGraceMs;
  });
  return finding(
    'not-lost',
    'unknown, although Livy knew',
    needless.map(({ work_name }) => work_name),
  );
}

/** Each run numbers its events on `job-states` from 1. */
export function findLostEvents(stored: StoredRun[], events: JobStateEvent[]): Finding[] {
  const published = new Set(events.map(({ data }) => `${data.runId} ${data.sequence}`));
  const lost = stored.flatMap(({ id, key, sequence }) =>
    Array.from({ length: sequence }, (_, index) => index + 1)
      .filter((number) => !published.has(`${id} ${number}`))
      .map((number) => `${number} of ${key}`),
  );
  return finding('not-lost', 'events that never reached Kafka', lost);
}

export async function judge(
  world: World,
  client: Client,
  stored: StoredRun[],
  shown: Entry[] = [],
): Promise<Finding[]> {
  const letters = await world.query<{ key: string | null; reason: string }>(
    `SELECT encode(key, 'escape') AS key, reason FROM dead_letters`,
  );
  const innocent = letters.filter(({ key }) => !world.poison.has(key ?? '')).map(({ reason }) => reason);
  const deaths = world.replicas.flatMap(({ name, process }) =>
    process.deaths.map((how) => `${name} (${how})`),
  );
  return [
    ...checkHistory(historyOf(world, client, stored, shown)),
    ...judgeRuns(client.runs, stored),
    ...finding('not-lost', 'good messages that became dead letters', innocent),
    ...finding('sound', 'services that ended by themselves', deaths),
    ...finding('sound', 'accidents', [...new Set(world.accidents)]),
  ];
}
