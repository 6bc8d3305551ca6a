/**
 * Sends every OpenLineage event at least once, and a run's START before its end. What is still to be
 * told waits in Postgres, and no run waits for it.
 */
import { type Database, Lease } from '@flintwheel/database';
import { lineageNamespace } from '@flintwheel/events';
import type { Bus } from '@flintwheel/messaging';
import type { Definitions } from '@flintwheel/runs';
import { pause, type Service } from '@flintwheel/service';
import pLimit from 'p-limit';
import { COUNTED_ROWS } from '../metrics';
import type { reconcilerSettings } from '../settings';
import { hiveNamespace } from './datasets';
import { awaitsLaunch, type Due, findDue, REFUSED_RETRY_MS } from './due';
import { EventMaker } from './events';
import { followChanges } from './follow';
import { Receiver } from './receiver';

const RESTING_MS = 15_000;
const RUNS_AT_ONCE = 4;

export function sendLineage(
  service: Service<typeof reconcilerSettings>,
  db: Database,
  definitions: Definitions,
  bus: Bus,
): void {
  const { settings, environment, clock, log } = service;
  const namespace = lineageNamespace(environment);
  if (!namespace || !settings.OPENLINEAGE_URL) return;
  const receiver = new Receiver(service, {
    url: settings.OPENLINEAGE_URL,
    endpoint: settings.OPENLINEAGE_ENDPOINT,
    apiKey: settings.OPENLINEAGE_API_KEY,
  });
  const tables = hiveNamespace(environment.HIVE_METASTORE_URI) ?? namespace;
  const maker = new EventMaker(db, definitions, service.secrets, { jobs: namespace, tables });
  const lease = new Lease(service, db, 'lineage');
  const sent = exposeMetrics(service, db);

  async function tell(due: Due): Promise<void> {
    const where = { id: due.id };
    for (const event of await maker.eventsOf(due)) {
      const status = await receiver.send(event);
      sent.add({ result: status ? 'refused' : 'taken' });
      if (status) {
        const about = { run: due.runId, attempt: due.attemptId, eventType: event.eventType, status };
        log.error('the OpenLineage receiver refused an event; retrying in an hour', about);
        const retryAt = new Date(clock.now().getTime() + REFUSED_RETRY_MS);
        return void (await db.lineageRun.updateMany({ where, data: { retryAt } }));
      }
      if (event.eventType === 'START')
        await db.lineageRun.updateMany({ where, data: { started: true, retryAt: null } });
    }
    if (due.ended) await db.lineageRun.deleteMany({ where });
  }

  /** Each run's in their order. False if this replica gave up the lead; an outage ends it too. */
  async function tellAll(all: Due[], stopping: AbortSignal): Promise<boolean> {
    const inTurn = pLimit(RUNS_AT_ONCE);
    const failures: unknown[] = [];
    let leads = true;
    async function tellOfRun(id: string): Promise<void> {
      for (const due of all.filter(({ runId }) => runId === id)) {
        if (failures.length > 0 || stopping.aborted || !(leads &&= await lease.hold())) return;
        await tell(due);
      }
    }
    const runIds = [...new Set(all.map(({ runId }) => runId))];
    await Promise.all(
      runIds.map((id) => inTurn(() => tellOfRun(id).catch((error: unknown) => failures.push(error)))),
    );
    if (failures.length > 0) throw failures[0];
    return leads;
  }

  const pollMs = settings.FLINTWHEEL_POLL_INTERVAL;
  const loop = service.loop('sending lineage', RESTING_MS, async (stopping) => {
    // Every event wakes this loop, and a look costs as much as there are open runs.
    await pause(pollMs, stopping);
    for (let due = await findDue(db, clock.now()); due.length > 0; due = await findDue(db, clock.now())) {
      if (!(await tellAll(due, stopping)) || stopping.aborted) return 0;
    }
    receiver.forgetOutage();
    return (await awaitsLaunch(db)) ? 0 : RESTING_MS;
  });
  followChanges(service, db, bus, () => loop.wake());
}

function exposeMetrics({ metrics }: Service<typeof reconcilerSettings>, db: Database) {
  const read = () => db.$queryRaw<[{ open: number; refused: number }]>`
    SELECT count(*)::int AS open, count(retry_at)::int AS refused
    FROM (SELECT retry_at FROM lineage_runs LIMIT ${COUNTED_ROWS}) capped`;
  metrics.sample('lineage', read, {
    flintwheel_lineage_runs_open: {
      help: 'Runs, attempts and rounds of checks whose end the OpenLineage receiver has not taken.',
      of: ([{ open }]) => open,
    },
    flintwheel_lineage_runs_refused: {
      help: 'Those of them with an event that it refuses.',
      of: ([{ refused }]) => refused,
    },
  });
  const sent = metrics.counter('flintwheel_lineage_events_total', 'Events that the receiver answered.', [
    'result',
  ]);
  for (const result of ['taken', 'refused']) sent.add({ result }, 0);
  return sent;
}
