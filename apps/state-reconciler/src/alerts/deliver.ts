/**
 * Delivers every alert at least once. Its row is committed with the change that it tells of, and leaves
 * only after the webhook has taken it. A broken webhook delays no other pipeline's.
 */
import { type Database, Lease, loopWhileWork, Prisma } from '@flintwheel/database';
import { markDelivered, postponeAlerts } from '@flintwheel/engine';
import { renderWebhook } from '@flintwheel/pipeline';
import type { Definitions } from '@flintwheel/runs';
import { describeError, type Service } from '@flintwheel/service';
import axios, { isAxiosError } from 'axios';
import type { reconcilerSettings } from '../settings';
import { alertMessage } from './message';

const ALERTS_PER_MESSAGE = 200;
const DELIVERIES_AT_ONCE = 50;
const TIMEOUT_MS = 10_000;
const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 600_000;
/** The part of the window that must pass with no new alert. */
const QUIET_SHARE = 0.1;

/** Alerts gather while more keep coming or other runs of the pipeline still work, but no longer than the window. */
async function findDuePipelines(db: Database, nowMs: number, windowMs: number): Promise<string[]> {
  // An instant further ahead than any wait was stored before the clock was set back.
  const due = await db.$queryRaw<{ pipeline: string }[]>`
    SELECT pipeline FROM alerts GROUP BY pipeline
    HAVING coalesce(max(retry_at) NOT BETWEEN ${new Date(nowMs + 1)} AND ${new Date(nowMs + 1.1 * LONGEST_RETRY_MS)}, true) AND (
      min(created_at) <= ${new Date(nowMs - windowMs)} OR max(created_at) > ${new Date(nowMs + windowMs)}
      OR max(created_at) <= ${new Date(nowMs - windowMs * QUIET_SHARE)} AND NOT EXISTS (
        SELECT FROM runs WHERE runs.pipeline = alerts.pipeline AND state = 'running'
          AND id NOT IN (SELECT run_id FROM alerts told WHERE told.pipeline = alerts.pipeline)))`;
  return due.map(({ pipeline }) => pipeline);
}

/** Never the URL, which is the webhook's credential. */
const causeOf = (error: unknown): string =>
  isAxiosError(error)
    ? `it answered ${error.response?.status ?? `nothing (${error.code})`}`
    : describeError(error);

export function deliverAlerts(
  service: Service<typeof reconcilerSettings>,
  db: Database,
  definitions: Definitions,
): void {
  const { settings, clock, log, secrets } = service;
  const lease = new Lease(service, db, 'alerts');
  const delivering = new Map<string, Promise<unknown>>();

  async function deliver(pipeline: string): Promise<void> {
    const alerts = await db.alert.findMany({
      where: { pipeline },
      orderBy: { id: 'asc' },
      take: ALERTS_PER_MESSAGE,
    });
    const [oldest] = alerts;
    if (!oldest) return;
    const ids = alerts.map(({ id }) => id);
    // The latest version's, so that applying a mended webhook delivers what has piled up.
    const latest = await definitions.findLatest(pipeline);
    const { definition } = latest?.definition.alerts
      ? latest
      : await definitions.get(pipeline, oldest.version);
    try {
      await axios.post(renderWebhook(definition, secrets.get) ?? '', alertMessage(definition, alerts), {
        signal: AbortSignal.timeout(TIMEOUT_MS),
        maxRedirects: 0,
        maxContentLength: 2 ** 20,
      });
    } catch (error) {
      const retryMs = Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** oldest.tries);
      log.error("a pipeline's webhook did not take its alerts; retrying", {
        pipeline,
        cause: causeOf(error),
        retryMs,
      });
      const retryAt = new Date(clock.now().getTime() + retryMs);
      await postponeAlerts(db, ids, retryAt);
      return;
    }
    await markDelivered(db, ids);
  }

  service.onStop(async () => void (await Promise.all(delivering.values())));
  const work = () => Prisma.sql`SELECT FROM alerts`;
  const duty = { name: 'delivering alerts', intervalMs: settings.FLINTWHEEL_POLL_INTERVAL, work };
  loopWhileWork(service, db, duty, async () => {
    const busy = new Set(delivering.keys());
    const due = await findDuePipelines(db, clock.now().getTime(), settings.FLINTWHEEL_ALERT_WINDOW);
    if (due.length === 0 || !(await lease.hold())) return;
    for (const pipeline of due.filter((name) => !busy.has(name)).slice(0, DELIVERIES_AT_ONCE - busy.size)) {
      const delivery = deliver(pipeline)
        .catch((error: unknown) => service.health.report(error, 'delivering alerts failed', { pipeline }))
        .finally(() => delivering.delete(pipeline));
      delivering.set(pipeline, delivery);
    }
  });
}
