/** Where a schedule goes on from, after a change or a pause. */
import type { Queryable } from '@flintwheel/database';
import { type Definition, latestTick, type Tick, ticksAfter, timeParamOf } from '@flintwheel/pipeline';
import { ringTimer } from '../ring-timer';
import { recordSkippedTicks } from './skipped';

/** Saving a definition never makes a tick due that was not. Only a first schedule looks back, to its `start`. */
export async function changeSchedule(
  tx: Queryable,
  before: Definition | undefined,
  after: Definition,
  now: Date,
): Promise<void> {
  const { name: pipeline, schedule } = after;
  if (!schedule) return void (await tx.heldRequest.deleteMany({ where: { pipeline, scope: 'tick' } }));
  const cursor = await tx.scheduleCursor.findUnique({ where: { pipeline } });
  if (cursor) {
    const [owed] = before ? ticksAfter(before, cursor.through) : [];
    const through = owed && owed.at <= now ? new Date(owed.at.getTime() - 1) : now;
    const lost = before && tickLostBy(before, after, through);
    if (lost)
      await recordSkippedTicks(tx, after, [lost, lost], 'the schedule was changed to a time that had passed');
    await advanceCursor(tx, pipeline, through);
  } else {
    const through = new Date(Math.min(now.getTime(), (schedule.startMs ?? Infinity) - 1));
    const missedCause = 'the schedule was not applied yet';
    await tx.scheduleCursor.createMany({ data: { pipeline, through, missedUntil: now, missedCause } });
  }
  await ringTimer(tx, 'tick', pipeline, now);
}

/** The new schedule's last tick, if the old one had not got so far and the next is of another period. */
function tickLostBy(before: Definition, after: Definition, through: Date): Tick | undefined {
  const passed = latestTick(after, through);
  if (!passed || !before.schedule || passed.at.getTime() < (before.schedule.startMs ?? -Infinity))
    return undefined;
  const fired = latestTick(before, through);
  if (fired && fired.at >= passed.at) return undefined;
  const time = timeParamOf(after);
  const [next] = ticksAfter(after, through);
  const isCovered =
    time && [fired, next].some((tick) => tick?.params[0]?.[time.name] === passed.params[0]?.[time.name]);
  return isCovered ? undefined : passed;
}

export async function resumeSchedule(tx: Queryable, pipeline: string, now: Date): Promise<void> {
  const data = { missedUntil: now, missedCause: 'the pipeline was paused' };
  const { count } = await tx.scheduleCursor.updateMany({ where: { pipeline }, data });
  if (count > 0) await ringTimer(tx, 'tick', pipeline, now);
}

/**
 * For a cursor that lies ahead of a clock which was set back. Ticks that were skipped get their chance
 * again, and the inbox keeps those that ran from running twice.
 */
export async function rewindCursor(db: Queryable, pipeline: string, now: Date): Promise<void> {
  await db.$executeRaw`
    WITH unskipped AS (
      DELETE FROM skipped_ticks WHERE pipeline = ${pipeline} AND last_at > ${now} RETURNING first_at)
    UPDATE schedule_cursors SET missed_until = least(missed_until, ${now}),
      through = least(through, ${now}, (SELECT min(first_at) FROM unskipped) - interval '1 millisecond')
    WHERE pipeline = ${pipeline}`;
}

/** Never back, whatever a slow replica says. */
export async function advanceCursor(db: Queryable, pipeline: string, through: Date): Promise<void> {
  await db.$executeRaw`
    UPDATE schedule_cursors SET through = ${through} WHERE pipeline = ${pipeline} AND through < ${through}`;
}
