/**
 * Removes old history, a little at a time. What decisions need stays: `partitions` knows what is done,
 * and the rows of `run_inputs` of a partition's done run know what it read.
 */
import { pruneAudit } from '@flintwheel/access';
import { type Database, Lease, Prisma } from '@flintwheel/database';
import type { Bus } from '@flintwheel/messaging';
import { describeError, type Service } from '@flintwheel/service';
import type { reconcilerSettings } from '../settings';
import { messageKeyPruner } from './message-keys';
import { pruneRuns, ROWS_AT_ONCE } from './runs';

const { raw, sql } = Prisma;

const PRUNE_EVERY_MS = 3_600_000;
const DAY_MS = 86_400_000;
/** Of logs and messages, which can have a megabyte each. */
const LARGE_ROWS_AT_ONCE = 200;
/** Nobody wants to hear of a failure this old, once its webhook works again. */
const KEEP_ALERTS_MS = 7 * DAY_MS;

/** Gives how many rows it removed; it is called until that is none. */
type Pruner = () => Promise<number>;

const deleteSome = (db: Database, table: string, isOld: Prisma.Sql, atOnce = ROWS_AT_ONCE) => db.$executeRaw`
  DELETE FROM ${raw(table)} WHERE ctid = ANY(ARRAY(
    SELECT ctid FROM ${raw(table)} WHERE ${isOld} LIMIT ${atOnce} FOR UPDATE SKIP LOCKED))`;

/** Keys that Kafka cannot bring again: those of the HTTP API, of ticks, and of backfills that are gone. */
const isOldRequestKey = (before: Date) => sql`
  scope IN ('manual', 'mark', 'tick', 'backfill') AND received_at < ${before}
    AND (scope <> 'backfill' OR split_part(key, ' ', 1) NOT IN (SELECT id::text FROM backfills))`;

/** A re-run takes the latest version, so an older one launches only for its active runs. */
const pruneFiles = (db: Database, before: Date) => db.$executeRaw`
  DELETE FROM files WHERE needed_at < ${before} AND sha256 = (
    SELECT sha256 FROM files WHERE needed_at < ${before} AND sha256 NOT IN (
      SELECT file.value FROM pipeline_versions v, jsonb_each_text(v.files) file
      WHERE NOT EXISTS (
          SELECT FROM pipeline_versions WHERE pipeline = v.pipeline AND version = v.version + 1 AND created_at < ${before})
        OR (v.pipeline, v.version) IN (SELECT pipeline, version FROM runs WHERE ended_at IS NULL))
    LIMIT 1)`;

export function pruneHistory(service: Service<typeof reconcilerSettings>, db: Database, bus: Bus): void {
  const { settings, clock, log } = service;
  const lease = new Lease(service, db, 'retention');
  const ago = (ms: number) => new Date(clock.now().getTime() - ms);
  const runsBefore = () => ago(settings.FLINTWHEEL_KEEP_RUNS);
  // So that the pool stays free for the polls and the relay.
  const connection = db.openDirect();
  service.onStop(() => connection.close());

  const prunersOfRound = (stopping: AbortSignal): Record<string, Pruner> => ({
    runs: () => pruneRuns(connection, runsBefore(), stopping),
    logs: () =>
      deleteSome(
        db,
        'attempt_logs',
        sql`stored_at < ${ago(settings.FLINTWHEEL_KEEP_LOGS)}`,
        LARGE_ROWS_AT_ONCE,
      ),
    files: () => pruneFiles(db, ago(DAY_MS)),
    undeliveredAlerts: () => deleteSome(db, 'alerts', sql`created_at < ${ago(KEEP_ALERTS_MS)} AND tries > 0`),
    deadLetters: () => deleteSome(db, 'dead_letters', sql`created_at < ${runsBefore()}`, LARGE_ROWS_AT_ONCE),
    skippedTicks: () => deleteSome(db, 'skipped_ticks', sql`last_at < ${runsBefore()}`),
    backfills: () => deleteSome(db, 'backfills', sql`ended_at < ${runsBefore()}`),
    audit: () => pruneAudit(db, ago(settings.FLINTWHEEL_KEEP_AUDIT)),
    requestKeys: () => deleteSome(db, 'inbox', isOldRequestKey(runsBefore())),
    messageKeys: messageKeyPruner(db, bus, log, runsBefore()),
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
