/**
 * Fires each pipeline's ticks in order. Any replica may fire any tick, also a second time: the inbox
 * lets it make its runs once, and the cursor moves only after they are committed.
 */
import type { ScheduleCursor } from '@flintwheel/database';
import {
  latestTick,
  type Params,
  partitionKey,
  type Schedule,
  type Tick,
  ticksAfter,
} from '@flintwheel/pipeline';
import type { StoredVersion } from '@flintwheel/runs';
import { Refusal } from '@flintwheel/service';
import type { Scheduler } from '../../scheduler';
import { hold, submitRequest } from '../held-requests';
import type { Request } from '../request';
import { batchSizeFor } from '../run-requests';
import { advanceCursor, rewindCursor } from './cursor';
import { recordSkippedPartition, recordSkippedTicks } from './skipped';
import { GRACE_MS, SET_BACK_MS, Uptime } from './uptime';

/** Then the other schedules get their turn. */
const RUNS_IN_A_TURN = 50;
/** A long catch-up makes its runs only as fast as they start. */
const MAX_WAITING_CATCH_UP = 200;

type State = ScheduleCursor & { version: number };

/** A time in which ticks were missed. Those up to `lateUntil` are too late for `catchUp: none`. */
interface Gap {
  until: Date;
  lateUntil: Date;
  cause: string;
}

export function fireTicks(scheduler: Scheduler): void {
  const { service, db, definitions, timers } = scheduler;
  const pollMs = service.settings.FLINTWHEEL_POLL_INTERVAL;
  const uptime = new Uptime(service, db, pollMs, (before) => timers.reconsider(before));

  async function gapAt({ missedUntil, missedCause }: State, at: Date): Promise<Gap | undefined> {
    if (at <= missedUntil) return { until: missedUntil, lateUntil: missedUntil, cause: missedCause };
    const until = await uptime.endOfDowntimeAt(at);
    return (
      until && { until, lateUntil: new Date(until.getTime() - GRACE_MS), cause: 'no scheduler was running' }
    );
  }

  async function isCrowded(pipeline: string): Promise<boolean> {
    const take = MAX_WAITING_CATCH_UP;
    const waiting = await db.run.count({
      where: { pipeline, endedAt: null, hold: { not: null }, lane: 'live' },
      take,
    });
    const held = await db.heldRequest.count({ where: { pipeline, scope: 'tick' }, take });
    return waiting + held >= MAX_WAITING_CATCH_UP;
  }

  timers.on('tick', async ({ payload }) => {
    const { pipeline } = payload as { pipeline: string };
    const now = service.clock.now();
    const [state] = await db.$queryRaw<State[]>`
      SELECT pipeline, through, missed_until AS "missedUntil", missed_cause AS "missedCause", latest_version AS version
      FROM schedule_cursors JOIN pipelines ON name = pipeline
      WHERE pipeline = ${pipeline} AND NOT paused AND deleted_at IS NULL`;
    if (!state) return;
    if (Math.max(state.through.getTime(), state.missedUntil.getTime()) - now.getTime() >= SET_BACK_MS) {
      await rewindCursor(db, pipeline, now);
      return now;
    }
    const stored = await definitions.get(pipeline, state.version);
    const { definition } = stored;
    const { schedule } = definition;
    if (!schedule) return;

    for (let { through } = state, made = 0; ; await advanceCursor(db, pipeline, through)) {
      const [tick] = ticksAfter(definition, through);
      if (!tick || tick.at > now) return tick?.at;
      if (made >= RUNS_IN_A_TURN) return service.clock.now();
      const gap = await gapAt(state, tick.at);
      if (gap && made === 0 && schedule.catchUp === 'all' && (await isCrowded(pipeline))) {
        return new Date(now.getTime() + pollMs);
      }
      const lastSkipped = gap && lastToSkip(stored, schedule, gap);
      if (gap && lastSkipped && lastSkipped.at >= tick.at) {
        const reason = `${gap.cause}, and catchUp is ${schedule.catchUp}`;
        await recordSkippedTicks(db, definition, [tick, lastSkipped], reason);
        through = lastSkipped.at;
      } else {
        await fireTick(scheduler, stored, tick);
        made += tick.params.length;
        through = tick.at;
      }
    }
  });
}

function lastToSkip({ definition }: StoredVersion, { catchUp }: Schedule, gap: Gap): Tick | undefined {
  if (catchUp === 'all') return undefined;
  if (catchUp === 'none') return latestTick(definition, gap.lateUntil);
  const kept = latestTick(definition, gap.until);
  return kept && latestTick(definition, new Date(kept.at.getTime() - 1));
}

async function fireTick(scheduler: Scheduler, stored: StoredVersion, { at, params }: Tick): Promise<void> {
  const size = batchSizeFor(stored);
  for (let start = 0; start < params.length; start += size)
    await Promise.all(params.slice(start, start + size).map((one) => fire(scheduler, stored, at, one)));
}

async function fire(scheduler: Scheduler, stored: StoredVersion, dueAt: Date, params: Params): Promise<void> {
  const { db } = scheduler;
  const { name: pipeline, schedule } = stored.definition;
  const key = `${pipeline} ${dueAt.toISOString()} ${partitionKey(params)}`;
  const request: Request = { scope: 'tick', key, pipeline, params, dueAt };
  const where = { scope: 'tick', pipeline, partitionKey: partitionKey(params), dueAt: { lt: dueAt } };
  try {
    // The active run may have ended since an earlier tick was held, and this one must not overtake that.
    const isBehind = (await db.heldRequest.count({ where, take: 1 })) > 0;
    if (!isBehind && (await submitRequest(scheduler, stored, request)).outcome !== 'busy') return;
    const busy = `the partition's run was still active, and catchUp is ${schedule?.catchUp}`;
    if (schedule?.catchUp === 'none') return await recordSkippedPartition(db, request, busy);
    await db.$transaction(async (tx) => {
      await hold(tx, request);
      if (schedule?.catchUp === 'all') return;
      for (const { dueAt } of await tx.heldRequest.findMany({ where }))
        await recordSkippedPartition(tx, { pipeline, params, dueAt }, busy);
      await tx.heldRequest.deleteMany({ where });
    });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    await recordSkippedPartition(db, request, error.message);
  }
}
