import { checkIn } from '@flintwheel/api';
import { loopWhileWork, Prisma } from '@flintwheel/database';
import { Listener, postgresCheckIns } from '@flintwheel/engine';
import { Refusal, route } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';

export function serveCheckIns({ service, db, engine }: Scheduler): void {
  const { FLINTWHEEL_CHECK_IN_INTERVAL: intervalMs, FLINTWHEEL_POLL_INTERVAL: pollMs } = service.settings;
  const listener = new Listener({
    clock: service.clock,
    table: postgresCheckIns(db),
    intervalMs,
    pollMs,
    review: (attempt) =>
      void engine.submit({ type: 'review', attemptId: attempt }).catch((error: unknown) => {
        service.health.report(error, 'acting on a check-in failed', { attempt });
      }),
  });

  route(service.api, checkIn, async ({ params: { id }, body }) => {
    const stop = await listener.hear(id, body.state);
    // A database that was restored lacks the attempts since its backup, and those jobs must run on.
    if (stop === undefined) throw new Refusal('not-found', `There is no attempt ${id}.`);
    return { stop, nextInMs: intervalMs };
  });

  const work = () => Prisma.sql`SELECT FROM check_ins WHERE state = 'running'`;
  loopWhileWork(service, db, { name: 'noting silent jobs', intervalMs: pollMs, work }, () =>
    listener.noteSilence(),
  );
}
