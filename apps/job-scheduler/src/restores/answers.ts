/**
 * The inbox has lost which tick, message or backfill each run was for, and the events do not say. So each
 * is matched to a run of its partition by time, as the engine would have, and entered again.
 */
import type { Database, HeldRequest } from '@flintwheel/database';
import type { Place } from '@flintwheel/engine';
import { type Params, partitionKey, ticksAfter } from '@flintwheel/pipeline';
import type { Scheduler } from '../scheduler';
import { rangeOf, sliceOf } from '../triggers/backfills/plan';
import { inboxPlace } from '../triggers/held-requests';
import { advanceCursor } from '../triggers/schedules/cursor';
import { firstIdAt } from './ids';

/** By so much a producer's clock may be ahead of the scheduler's. */
const PRODUCER_SKEW_MS = 5000;
const SCANNED_AT_ONCE = 500;

interface Candidate {
  id: string;
  pipeline: string;
  key: string;
  createdAt: Date;
  /** Null while it has yet to read its data. */
  readAt: Date | null;
  /** It was put back. */
  isRecovered: boolean;
  /** Nothing is known to have asked for it. */
  isFree: boolean;
}

export class Answers {
  /** Oldest first. */
  private readonly byPartition = new Map<string, Candidate[]>();

  private constructor(
    private readonly db: Database,
    private readonly runs: Candidate[],
  ) {
    for (const run of runs) {
      const key = `${run.pipeline} ${run.key}`;
      if (!this.byPartition.get(key)?.push(run)) this.byPartition.set(key, [run]);
    }
  }

  /** Call it once the runs are back. */
  static async since(db: Database, madeAfter: Date): Promise<Answers> {
    const runs = await db.$queryRaw<Candidate[]>`
      SELECT id, pipeline, partition_key AS key, created_at AS "createdAt", coalesce(started_at, ended_at) AS "readAt",
        lost AS "isRecovered", lost AND NOT EXISTS (SELECT FROM inbox WHERE run_id = r.id) AS "isFree"
      FROM (SELECT *, trigger = 'recovered' AND id >= ${firstIdAt(madeAfter)}::uuid AS lost FROM runs) r
      WHERE lost OR ended_at IS NULL OR ended_at >= ${madeAfter} ORDER BY id`;
    return new Answers(db, runs);
  }

  private of(pipeline: string, params: Params): Candidate[] {
    return this.byPartition.get(`${pipeline} ${partitionKey(params)}`) ?? [];
  }

  private async enter(run: Candidate, scope: string, key: string, place?: Place): Promise<void> {
    run.isFree = false;
    const data = { scope, key, runId: run.id, ...(place && inboxPlace(place)) };
    await this.db.inboxEntry.createMany({ data, skipDuplicates: true });
  }

  /** A message is answered by any run that read its data after it came. False if none did. */
  async message(
    request: Pick<HeldRequest, 'scope' | 'key' | 'pipeline'> & { params: Params; place?: Place },
    at: Date,
  ) {
    const run = this.of(request.pipeline, request.params).find(
      ({ readAt, isFree, createdAt }) =>
        !readAt || readAt >= at || (isFree && +createdAt >= +at - PRODUCER_SKEW_MS),
    );
    if (run) await this.enter(run, request.scope, request.key, request.place);
    return run !== undefined;
  }

  /** With `catchUp: all`, each tick had a run of its own. Otherwise a run also stands for those before it. */
  private async tick(pipeline: string, params: Params, at: Date, hasOwnRun: boolean): Promise<boolean> {
    const key = `${pipeline} ${at.toISOString()} ${partitionKey(params)}`;
    if (await this.db.inboxEntry.count({ where: { scope: 'tick', key } })) return true;
    const run = this.of(pipeline, params).find(
      ({ createdAt, isFree, isRecovered }) => createdAt >= at && (hasOwnRun ? isFree : isRecovered),
    );
    if (run) await this.enter(run, 'tick', key);
    return run !== undefined;
  }

  /** Those that were waiting when the backup was taken. */
  async heldRequests({ definitions }: Scheduler): Promise<void> {
    for (const held of await this.db.heldRequest.findMany({ orderBy: { dueAt: 'asc' } })) {
      const { scope, key, pipeline, dueAt } = held;
      const params = held.params as Params;
      const catchUp = (await definitions.findLatest(pipeline))?.definition.schedule?.catchUp;
      const isAnswered =
        scope === 'tick'
          ? await this.tick(pipeline, params, dueAt, catchUp === 'all')
          : await this.message({ scope, key, pipeline, params, place: held.place as Place }, dueAt);
      if (isAnswered) await this.db.heldRequest.deleteMany({ where: { scope, key } });
    }
  }

  /** The ticks that made no run count as missed, and `catchUp` decides on them. */
  async ticks({ definitions, service }: Scheduler): Promise<void> {
    const lastRuns = new Map(
      this.runs.filter((run) => run.isRecovered).map((run) => [run.pipeline, run.createdAt]),
    );
    for (const { pipeline, through } of await this.db.scheduleCursor.findMany()) {
      const definition = (await definitions.findLatest(pipeline))?.definition;
      const until = lastRuns.get(pipeline);
      if (!definition?.schedule || !until) continue;
      const hasOwnRun = definition.schedule.catchUp === 'all';
      let isUnbroken = true;
      let reached = through;
      for (const { at, params } of ticksAfter(definition, through)) {
        if (at > until) break;
        const answered: boolean[] = [];
        for (const one of params) answered.push(await this.tick(pipeline, one, at, hasOwnRun));
        isUnbroken &&= !answered.includes(false);
        if (hasOwnRun ? isUnbroken : !answered.includes(false)) reached = at;
      }
      await advanceCursor(this.db, pipeline, reached);
    }
    const data = { missedUntil: service.clock.now(), missedCause: 'the work was held after a restore' };
    await this.db.scheduleCursor.updateMany({ data });
  }

  async backfills({ definitions }: Scheduler): Promise<void> {
    const { db } = this;
    for (const backfill of await db.backfill.findMany({ where: { endedAt: null }, orderBy: { id: 'asc' } })) {
      const { id, pipeline, version } = backfill;
      const range = rangeOf((await definitions.get(pipeline, version)).definition, backfill);
      const hasFreeRun = () => this.runs.some((run) => run.isFree && run.pipeline === pipeline);
      for (
        let start = Number(backfill.position);
        start < range.count && hasFreeRun();
        start += SCANNED_AT_ONCE
      ) {
        const slice = await sliceOf(db, pipeline, range, start, SCANNED_AT_ONCE);
        let hasMatched = false;
        for (const { index, params } of slice) {
          const run = this.of(pipeline, params).find(({ isFree }) => isFree);
          if (!run) continue;
          hasMatched = true;
          await db.run.update({ where: { id: run.id }, data: { backfillId: id } });
          await this.enter(run, 'backfill', `${id} ${index}`);
        }
        // It makes its runs in order, and so has not come further than this.
        if (!hasMatched && !slice.every(({ done }) => done)) break;
      }
    }
  }
}
