/** Ticks and messages that wait for their partition's active run to end, or for `resume`. */
import { type HeldRequest, loopWhileWork, Prisma, type Queryable } from '@flintwheel/database';
import type { Place, Requested } from '@flintwheel/engine';
import { type Params, partitionKey } from '@flintwheel/pipeline';
import type { StoredVersion } from '@flintwheel/runs';
import { Refusal } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';
import { recordRequests } from './kafka/record';
import type { Request } from './request';
import { prepareRequest } from './run-requests';
import { recordSkippedPartition } from './schedules/skipped';

const RELEASED_AT_ONCE = 100;
const MERGED_AT_ONCE = 10_000;

export async function submitRequest(
  { definitions, engine }: Scheduler,
  stored: StoredVersion,
  { scope, key, place, params, dueAt }: Request,
): Promise<Requested> {
  // A tick is owed a run of its own. A message is answered by any run that has yet to read its data.
  const how =
    scope === 'tick'
      ? ({ trigger: 'schedule', onlyIf: 'idle' } as const)
      : ({ trigger: 'kafka', onlyIf: 'unstarted' } as const);
  return engine.submit(
    await prepareRequest(definitions, stored, params, { ...how, dueAt, once: { scope, key, place } }),
  );
}

export async function hold(db: Queryable, request: Request): Promise<void> {
  const data = { ...request, partitionKey: partitionKey(request.params) };
  await db.heldRequest.createMany({ data, skipDuplicates: true });
}

export const inboxPlace = ({ topic, partition, offset }: Place) => ({
  topic,
  partition,
  offset: BigInt(offset),
});

export function releaseHeldRequests(scheduler: Scheduler): void {
  const { service, db, definitions } = scheduler;

  const messagesFor = ({ pipeline, params }: Request) =>
    db.heldRequest.findMany({
      where: { pipeline, partitionKey: partitionKey(params), scope: { not: 'tick' } },
      take: MERGED_AT_ONCE,
    });

  async function answer(messages: HeldRequest[], runId: string): Promise<void> {
    const data = messages.map(({ scope, key, place }) => ({
      scope,
      key,
      runId,
      ...inboxPlace(place as Place),
    }));
    const requests = messages.map((held) => ({
      ...held,
      params: held.params as Params,
      place: held.place as Place,
    }));
    await recordRequests(scheduler, requests, { runId });
    await db.inboxEntry.createMany({ data, skipDuplicates: true });
    const scope = { in: [...new Set(data.map((entry) => entry.scope))] };
    await db.heldRequest.deleteMany({ where: { scope, key: { in: data.map(({ key }) => key) } } });
  }

  /** False if it must wait on. */
  async function release(request: Request): Promise<boolean> {
    const { scope, key, pipeline } = request;
    // Read first: the run answers only those that came before it began.
    const merged = scope === 'tick' ? [] : await messagesFor(request);
    try {
      const { outcome, runId } = await submitRequest(scheduler, await definitions.latest(pipeline), request);
      if (outcome === 'busy') return false;
      await recordRequests(scheduler, [request], { runId });
      if (outcome !== 'repeated' && merged.length > 0) await answer(merged, runId);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await recordRequests(scheduler, [request], { refused: true });
      await recordSkippedPartition(db, request, error.message);
    }
    await db.heldRequest.deleteMany({ where: { scope, key } });
    return true;
  }

  const work = () => Prisma.sql`SELECT FROM held_requests`;
  const intervalMs = service.settings.FLINTWHEEL_POLL_INTERVAL;
  loopWhileWork(service, db, { name: 'releasing held requests', intervalMs, work }, async () => {
    const free = await db.$queryRaw<Request[]>`
      SELECT scope, key, pipeline, params, place, due_at AS "dueAt"
      FROM (
        SELECT DISTINCT ON (pipeline, partition_key, scope = 'tick') * FROM held_requests
        ORDER BY pipeline, partition_key, scope = 'tick', due_at, key
      ) oldest
      WHERE EXISTS (SELECT FROM pipelines WHERE name = oldest.pipeline AND NOT paused)
        AND NOT EXISTS (
          SELECT FROM runs WHERE pipeline = oldest.pipeline AND partition_key = oldest.partition_key
            AND ended_at IS NULL AND (oldest.scope = 'tick' OR started_at IS NOT NULL))
      -- Every pipeline's oldest comes before any one's second.
      ORDER BY row_number() OVER (PARTITION BY pipeline ORDER BY due_at), due_at LIMIT ${RELEASED_AT_ONCE}`;
    return (await Promise.all(free.map(release))).includes(true) ? 0 : undefined;
  });
}
