/** Keeps a pipeline's triggers in step with it. Each runs in the transaction that changes the pipeline. */
import { isDeepStrictEqual } from 'node:util';
import type { Queryable } from '@flintwheel/database';
import type { Definition } from '@flintwheel/pipeline';
import { startsByInputs } from './inputs/awaited';
import { ringTimer } from './ring-timer';
import { changeSchedule, resumeSchedule } from './schedules/cursor';

/** `before` is absent for a new or a deleted pipeline. */
export async function applyTriggers(
  tx: Queryable,
  before: Definition | undefined,
  after: Definition,
  now: Date,
): Promise<void> {
  const pipeline = after.name;
  await changeSchedule(tx, before, after, now);

  const joinOf = (def?: Definition) => def && startsByInputs(def) && [def.params, def.waitsFor];
  if (!startsByInputs(after)) await tx.awaitedPartition.deleteMany({ where: { pipeline } });
  else if (!isDeepStrictEqual(joinOf(before), joinOf(after)))
    await ringTimer(tx, 'present-inputs', pipeline, now);

  const topics = after.triggers.map(({ topic }) => topic);
  await tx.topicTrigger.deleteMany({ where: { pipeline, topic: { notIn: topics } } });
  await tx.topicTrigger.createMany({
    data: topics.map((topic) => ({ pipeline, topic, keyedByTopicId: true })),
    skipDuplicates: true,
  });
}

export async function removeTriggers(tx: Queryable, pipeline: string): Promise<void> {
  await tx.awaitedPartition.deleteMany({ where: { pipeline } });
  await tx.heldRequest.deleteMany({ where: { pipeline } });
  await tx.topicTrigger.deleteMany({ where: { pipeline } });
  await tx.backfill.updateMany({ where: { pipeline, endedAt: null }, data: { cancelled: true } });
}

/** False if it was so already. */
export async function pauseOrResume(
  tx: Queryable,
  name: string,
  paused: boolean,
  now: Date,
): Promise<boolean> {
  const where = { name, deletedAt: null, paused: !paused };
  const { count } = await tx.pipeline.updateMany({ where, data: { paused } });
  if (count > 0 && !paused) await resumeSchedule(tx, name, now);
  return count > 0;
}
