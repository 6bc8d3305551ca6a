import { loopWhileWork, Prisma } from '@flintwheel/database';
import { jobStateEvent } from '@flintwheel/events';
import type { Session } from '@flintwheel/hive';
import { Bus, decodeEvent, startConsumer, watchKafka } from '@flintwheel/messaging';
import type { Keeper } from '../keeper';
import { SessionTask } from './session-task';

const LOOK_EVERY_MS = 1000;
const PRUNE_EVERY_MS = 3_600_000;

/** Ends what is over, settles it and releases it. The loop waits for neither Hive nor Spark. */
export function endSessions(keeper: Keeper, sparkRelease: SessionTask): void {
  const { service, db, sessions, holdings, settlements, hive } = keeper;
  const settling =
    hive &&
    new SessionTask(service, "settling an attempt's transactions", ({ handle }) => hive.settle(handle));
  const hiveRelease =
    hive &&
    new SessionTask<Session>(service, 'releasing what a session held in Hive', (session) =>
      hive.release(session),
    );

  const work = () => Prisma.sql`SELECT FROM sessions WHERE ended_at IS NULL UNION ALL
    SELECT FROM sessions WHERE ended_at IS NOT NULL AND (hive_released_at IS NULL OR spark_released_at IS NULL)`;
  const duty = { name: 'ending sessions', intervalMs: LOOK_EVERY_MS, work };
  const ending = loopWhileWork(service, db, duty, async () => {
    settling?.runInBackground(await settlements.due());
    await sessions.endOverdue();
    const holdingOn = await holdings.awaitingRelease();
    hiveRelease?.runInBackground(holdingOn);
    sparkRelease.runInBackground(await sessions.awaitingSparkRelease());
  });

  service.loop('pruning sessions', PRUNE_EVERY_MS, async () => ((await sessions.prune()) ? 0 : undefined));

  if (!hive) return;
  // Events only cut the wait short: the rows say what is to be done.
  const bus = new Bus(service, service.settings);
  watchKafka(service, bus);
  startConsumer(service, db, bus, {
    name: 'heartbeat-keeper',
    topics: [bus.prefixed('job-states')],
    startAt: 'newest',
    handle(message) {
      const { data } = decodeEvent(jobStateEvent, message);
      const attemptId = 'attemptId' in data ? data.attemptId : null;
      if (attemptId && (data.state === 'checking' || hive.beater.serves(attemptId))) ending.wake();
    },
  });
}
