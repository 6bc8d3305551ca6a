/**
 * Makes each backfill's runs a few at a time, just ahead of their turn, so that a range of any size
 * costs one row. Replicas may feed the same backfill: the inbox lets each partition have one run.
 */
import { type Backfill, loopWhileWork, Prisma } from '@flintwheel/database';
import { describeError, type Loop, Refusal } from '@flintwheel/service';
import type { Scheduler } from '../../scheduler';
import { batchSizeFor, keepRefusal, submitInOrder } from '../run-requests';
import { rangeOf, sliceOf } from './plan';
import { countRuns } from './view';

/** Runs that are ready, and wait for their turn or a slot. */
const RUNS_AHEAD = 40;
/** So many partitions that lack inputs do not hold up those behind them. */
const MAX_LACKING_INPUTS = 1000;
const SCANNED_AT_ONCE = 500;
const CANCELLED_AT_ONCE = 50;
const BUSY_POLL_MS = 250;

const ACTIVE = { in: ['waiting', 'running', 'blocked'] } satisfies Prisma.RunWhereInput['state'];

export function feedBackfills(scheduler: Scheduler): Loop {
  const { service, db, definitions, engine } = scheduler;
  const pollMs = service.settings.FLINTWHEEL_POLL_INTERVAL;

  async function hasRoom(id: string): Promise<boolean> {
    const [waiting] = await db.$queryRaw<{ ready: number; lacking: number }[]>`
      SELECT count(*) FILTER (WHERE hold IS DISTINCT FROM 'inputs')::int AS ready,
        count(*) FILTER (WHERE hold = 'inputs')::int AS lacking
      FROM runs WHERE backfill_id = ${id}::uuid AND state = 'waiting'`;
    return !waiting || (waiting.ready < RUNS_AHEAD && waiting.lacking < MAX_LACKING_INPUTS);
  }

  async function makeRuns(backfill: Backfill): Promise<void> {
    const { id, pipeline, onlyMissing } = backfill;
    const latest = await definitions.latest(pipeline);
    const range = rangeOf((await definitions.get(pipeline, backfill.version)).definition, backfill);
    const size = batchSizeFor(latest);
    const slice = await sliceOf(
      db,
      pipeline,
      range,
      Number(backfill.position),
      onlyMissing ? SCANNED_AT_ONCE : size,
    );
    const batch = slice.filter(({ done }) => !(onlyMissing && done)).slice(0, size);
    const common = { trigger: 'backfill', lane: 'backfill', backfillId: id } as const;
    const results = await submitInOrder(
      scheduler,
      latest,
      batch.map(({ index, params }) => ({
        params,
        options: { ...common, once: { scope: 'backfill', key: `${id} ${index}` } },
      })),
    );
    const refusal = results.find((result) => result instanceof Refusal);
    if (refusal) throw refusal;
    const position = ((batch.length === size ? batch : slice).at(-1)?.index ?? range.count) + 1;
    // Opened again if it was cancelled and ended meanwhile, so that these runs are cancelled too.
    await db.$executeRaw`
      UPDATE backfills SET position = least(total, greatest(position, ${position})), ended_at = NULL WHERE id = ${id}::uuid`;
  }

  async function cancelRuns(backfillId: string): Promise<boolean> {
    // The newest first, so that none is given the place of one that was just cancelled.
    const runs = await db.run.findMany({
      where: { backfillId, state: ACTIVE, cancelRequested: false },
      select: { id: true },
      orderBy: { id: 'desc' },
      take: CANCELLED_AT_ONCE,
    });
    await Promise.all(runs.map(({ id }) => engine.submit({ type: 'cancel', runId: id })));
    return runs.length > 0;
  }

  /** True if there may be more to do at once. */
  async function feed(backfill: Backfill): Promise<boolean> {
    const { id, cancelled, problem, position, total } = backfill;
    if (cancelled && (await cancelRuns(id))) return true;
    if (!cancelled && problem === null && position < total) {
      if (!(await hasRoom(id))) return false;
      const refusal = await makeRuns(backfill).catch(keepRefusal);
      if (refusal) await db.backfill.update({ where: { id }, data: { problem: refusal.message } });
      return true;
    }
    if (await db.run.findFirst({ where: { backfillId: id, state: ACTIVE }, select: { id: true } }))
      return false;
    const data = { endedAt: service.clock.now(), finalCounts: await countRuns(db, id) };
    await db.backfill.updateMany({ where: { id, position, endedAt: null }, data });
    return false;
  }

  const work = () => Prisma.sql`SELECT FROM backfills WHERE ended_at IS NULL`;
  return loopWhileWork(service, db, { name: 'feeding backfills', intervalMs: pollMs, work }, async () => {
    const open = await db.backfill.findMany({ where: { endedAt: null }, orderBy: { id: 'asc' } });
    let hasMore = false;
    for (const backfill of open) {
      try {
        if (await feed(backfill)) hasMore = true;
      } catch (error) {
        if (service.health.blame(error)) throw error;
        service.log.error('feeding a backfill failed; retrying', {
          backfill: backfill.id,
          cause: describeError(error),
        });
      }
    }
    if (hasMore) return 0;
    return open.length > 0 ? Math.min(pollMs, BUSY_POLL_MS) : undefined;
  });
}
