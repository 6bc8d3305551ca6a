/** Services never call each other, so each replica leaves word of itself in Postgres. */
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { Health, Runtime } from '@flintwheel/service';
import type { Database, Queryable } from './client';

const ANNOUNCE_EVERY_MS = 5000;
/** Longer than the 15 seconds between the words of a replica of an earlier release. */
const SILENT_AFTER_MS = 20_000;

export interface Replica {
  id: string;
  service: string;
  host: string;
  pid: number;
  readiness: ReturnType<Health['readiness']>;
  startedAt: Date;
  seenAt: Date;
  /** It was killed, hangs, or cannot reach Postgres. */
  silent: boolean;
}

export function announcePresence(runtime: Runtime, db: Database): void {
  const id = randomUUID();
  const { service } = runtime.log.defaultMeta as { service: string };
  let isListed = false;
  runtime.onStop(async () => {
    if (isListed && !runtime.health.findHung()) await db.presence.deleteMany({ where: { id } });
  });
  const announcing = runtime.loop('announcing this replica', ANNOUNCE_EVERY_MS, async () => {
    // Postgres's own probe tells of an outage and of missing tables.
    if (runtime.health.readiness().dependencies.Postgres !== 'up') return 1000;
    await db.$executeRaw`
      WITH gone AS (DELETE FROM presences WHERE id IN (
        SELECT id FROM presences WHERE seen_at < now() - interval '1 hour' AND id <> ${id}::uuid FOR UPDATE SKIP LOCKED))
      INSERT INTO presences (id, service, host, pid, readiness, started_at, seen_at)
      VALUES (${id}::uuid, ${service}, ${hostname()}, ${process.pid}, ${JSON.stringify(runtime.health.readiness())}::jsonb, now(), now())
      ON CONFLICT (id) DO UPDATE SET readiness = excluded.readiness, seen_at = excluded.seen_at`;
    isListed = true;
    return ANNOUNCE_EVERY_MS;
  });
  runtime.health.onChange(() => announcing.wake());
}

export const findReplicas = (db: Queryable): Promise<Replica[]> => db.$queryRaw`
  SELECT id, service, host, pid, readiness, started_at AS "startedAt", seen_at AS "seenAt",
    seen_at < now() - ${SILENT_AFTER_MS} * interval '1 millisecond' AS silent
  FROM presences ORDER BY service, started_at DESC`;
