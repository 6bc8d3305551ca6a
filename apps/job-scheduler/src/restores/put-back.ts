/** Writes lost runs to the database, under the engine's lock. Each step bears being done again. */
import { type DirectConnection, isDatabaseOutage } from '@flintwheel/database';
import {
  doubtAttempt,
  postgresStore,
  replayRun,
  Slice,
  type Store,
  supply,
  withoutRoom,
} from '@flintwheel/engine';
import { partitionKey } from '@flintwheel/pipeline';
import { describeError } from '@flintwheel/service';
import { v7 } from 'uuid';
import type { Scheduler } from '../scheduler';
import type { PlannedRun } from './plan';

const RUNS_AT_ONCE = 20;
const ROWS_AT_ONCE = 200;

export class Restorer {
  private readonly connection: DirectConnection;

  constructor(private readonly scheduler: Scheduler) {
    this.connection = scheduler.db.openDirect();
  }

  close(): Promise<void> {
    return this.connection.close();
  }

  /** A run whose events fit no state gets a `problem`, since it must not hold all others for good. */
  async putBack(runs: PlannedRun[]): Promise<void> {
    const wanted = runs.filter(({ problem }) => !problem);
    const write = (some: PlannedRun[]) =>
      this.inParts(some, some.length, async (store, part) => {
        for (const run of part) await this.putBackOne(store, run);
      }).then(
        () => undefined,
        (error: unknown) => {
          if (isDatabaseOutage(error)) throw error;
          return `its events do not fit its definition: ${describeError(error)}`;
        },
      );
    for (let start = 0; start < wanted.length; start += RUNS_AT_ONCE) {
      const part = wanted.slice(start, start + RUNS_AT_ONCE);
      if ((await write(part)) === undefined) continue;
      for (const run of part) run.problem = await write([run]);
    }
  }

  async doubtLiveAttempts(): Promise<void> {
    const live = await this.scheduler.db.attempt.findMany({ where: { endedAt: null }, select: { id: true } });
    await this.inParts(live, ROWS_AT_ONCE, async (store, part) => {
      const slice = this.newSlice();
      slice.add(await store.load({ attempts: part.map(({ id }) => id) }));
      for (const attempt of [...slice.attempts.values()]) doubtAttempt(slice, attempt);
      store.write(slice.takeChanges());
    });
  }

  /** Runs that were put back may be the inputs of others. */
  async supplyRuns(): Promise<void> {
    const waiting = await this.scheduler.db.run.findMany({ where: { hold: 'inputs' }, select: { id: true } });
    await this.inParts(waiting, ROWS_AT_ONCE, async (store, part) => {
      const slice = this.newSlice();
      const runs = await store.findSupplied(
        part.map(({ id }) => id),
        [],
        slice.world.now,
      );
      slice.add(await store.load({ runs }));
      for (const runId of runs) supply(slice, slice.runOf({ runId }));
      store.write(slice.takeChanges());
    });
  }

  private async putBackOne(store: Store, { lost, request }: PlannedRun): Promise<void> {
    const slice = this.newSlice();
    const key = { pipeline: lost.pipeline, key: partitionKey(lost.params) };
    slice.add(await store.load({ wholeRuns: [lost.id], partitions: [key] }));
    const latestRunId = slice.findPartition(key)?.latestRunId;
    const stored = slice.runs.get(lost.id);
    // Another caller has put it back, or retention has pruned it.
    if (stored ? request || stored.sequence > lost.sequence : !request || latestRunId === lost.id) return;
    if (request && latestRunId) slice.add(await store.load({ wholeRuns: [latestRunId] }));
    replayRun(slice, lost, request);
    store.write(slice.takeChanges());
    if (slice.followUps.succeededRuns.length > 0) store.markStale(slice.followUps.succeededRuns);
  }

  private newSlice(): Slice {
    const { clock, settings } = this.scheduler.service;
    // An attempt that is put back has no claim on record, and so counts as one without the kit.
    return new Slice({
      now: clock.now(),
      newId: () => v7(),
      reportGraceMs: settings.FLINTWHEEL_REPORT_GRACE,
      runners: withoutRoom(this.scheduler.engine.runners),
    });
  }

  private async inParts<Item>(
    items: Item[],
    size: number,
    work: (store: Store, part: Item[]) => Promise<void>,
  ): Promise<void> {
    for (let start = 0; start < items.length; start += size) {
      await this.connection.transaction((tx) => {
        const store = postgresStore(tx, this.scheduler.definitions);
        store.lock({});
        return work(store, items.slice(start, start + size));
      });
    }
  }
}
