/** Removes old history, a little at a time. Each table's owner says what may go. */
import { pruneAudit } from '@flintwheel/access';
import { type Database, Lease } from '@flintwheel/database';
import { historyPruners } from '@flintwheel/engine';
import { type Bus, pruneDeadLetters } from '@flintwheel/messaging';
import { describeError, type Service } from '@flintwheel/service';
import type { reconcilerSettings } from './settings';

const PRUNE_EVERY_MS = 3_600_000;

/** Gives how many rows it removed; it is called until that is none. */
type Pruner = () => Promise<number>;

export function pruneHistory(service: Service<typeof reconcilerSettings>, db: Database, bus: Bus): void {
  const { settings, clock, log } = service;
  const lease = new Lease(service, db, 'retention');
  const ago = (ms: number) => new Date(clock.now().getTime() - ms);
  // So that the pool stays free for the polls and the relay.
  const connection = db.openDirect();
  service.onStop(() => connection.close());

  const prunersOfRound = (stopping: AbortSignal): Record<string, Pruner> => ({
    ...historyPruners(
      service,
      { db, connection, bus, stopping },
      { runsMs: settings.FLINTWHEEL_KEEP_RUNS, logsMs: settings.FLINTWHEEL_KEEP_LOGS },
    ),
    deadLetters: () => pruneDeadLetters(db, ago(settings.FLINTWHEEL_KEEP_RUNS)),
    audit: () => pruneAudit(db, ago(settings.FLINTWHEEL_KEEP_AUDIT)),
  });

  /** A failure that is no outage waits for the next round, and keeps no other table from its turn. */
  async function pruneAll(what: string, prune: Pruner, stopping: AbortSignal): Promise<void> {
    let rows = 0;
    try {
      while (!stopping.aborted && (await lease.hold())) {
        const removed = await prune();
        if (removed === 0) break;
        rows += removed;
      }
    } catch (error) {
      if (stopping.aborted) return;
      const culprit = service.health.culpritOf(error);
      if (culprit && !culprit.options.slowness?.(error)) throw error;
      log.warn('some history could not be pruned; trying again in an hour', {
        what,
        cause: describeError(error),
      });
    } finally {
      if (rows > 0) log.info('pruned history', { what, rows });
    }
  }

  let prunedAt = new Date(0);
  service.loop('pruning history', settings.FLINTWHEEL_POLL_INTERVAL, async (stopping) => {
    const startedAt = clock.now();
    // Also after the clock has stepped back.
    if (Math.abs(startedAt.getTime() - prunedAt.getTime()) < PRUNE_EVERY_MS) return;
    for (const [what, prune] of Object.entries(prunersOfRound(stopping)))
      await pruneAll(what, prune, stopping);
    prunedAt = startedAt;
  });
}
