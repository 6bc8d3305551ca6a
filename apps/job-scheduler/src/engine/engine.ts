/**
 * The only writer of runs, jobs and attempts. Whatever events are waiting go into one transaction;
 * launches and stops come after its commit.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { isDatabaseOutage } from '@flintwheel/database';
import type { JobStateEvent } from '@flintwheel/events';
import { describeError, Refusal, type Runtime } from '@flintwheel/service';
import { v7 } from 'uuid';
import type { Executors, Launch, Tell } from '../executors/executor';
import { countOutcomes } from '../metrics/outcomes';
import { advance, type Advanced } from './advance';
import { roomOf } from './decide/dispatch';
import type { EngineEvent, Reply } from './events';
import type { World } from './slice';
import type { Transact } from './store';

/** In jobs: a request weighs as many as it would make, and any other event one. */
const MAX_BATCH_WEIGHT = 1000;
const RETELL_PAUSE_MS = 500;

interface Waiting {
  event: EngineEvent;
  resolve(reply: unknown): void;
  reject(error: unknown): void;
}

export interface EngineOptions {
  transact: Transact;
  reportGraceMs: number;
  newId?: World['newId'];
  createExecutors(tell: Tell): Executors;
  /** Called after a commit that set a timer. */
  onTimerSet(): void;
}

export class Engine {
  private readonly executors: Executors;
  private readonly waiting: Waiting[] = [];
  /** Launches and tellings, which a graceful stop finishes. */
  private readonly unfinished = new Set<Promise<void>>();
  private working?: Promise<void>;
  private starved: string[] = [];
  /** Attempts that may have been committed, were never sent, and are not yet withdrawn. */
  private unsent = 0;
  private stopping = false;

  constructor(
    private readonly runtime: Runtime,
    private readonly options: EngineOptions,
  ) {
    runtime.onStop(() => this.finish());
    this.executors = options.createExecutors(this.tell);
    // Registered after the executors' own steps, so that launches are finished while they still work.
    runtime.onStop(() => this.finish());
  }

  /** Resolves once the event's effect is committed. After an error, it may or may not have had one. */
  submit<Event extends EngineEvent>(event: Event): Promise<Reply<Event>> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ event, resolve, reject });
      // Not at once, so that events which arrive together share a transaction.
      this.working ??= Promise.resolve().then(() => this.work());
    });
  }

  private readonly tell: Tell = async (event) => {
    for (;;) {
      try {
        return await this.submit(event);
      } catch (error) {
        if (this.stopping || !this.runtime.health.blame(error)) throw error;
        await sleep(RETELL_PAUSE_MS);
      }
    }
  };

  private async finish(): Promise<void> {
    this.stopping = true;
    while (this.working || this.unfinished.size > 0) await Promise.all([this.working, ...this.unfinished]);
  }

  private async work(): Promise<void> {
    while (this.waiting.length > 0) {
      let weight = 0;
      const end = this.waiting.findIndex(({ event }, index) => {
        weight += event.type === 'request' ? event.pipeline.definition.jobs.length + event.inputs.length : 1;
        return index > 0 && weight > MAX_BATCH_WEIGHT;
      });
      await this.settle(this.waiting.splice(0, end === -1 ? this.waiting.length : end));
    }
    this.working = undefined;
  }

  private async settle(batch: Waiting[]): Promise<void> {
    try {
      const { replies } = await this.commit(batch.map(({ event }) => event));
      batch.forEach((waiting, index) => {
        const reply = replies[index];
        if (reply instanceof Refusal) waiting.reject(reply);
        else waiting.resolve(reply);
      });
    } catch (error) {
      if (isDatabaseOutage(error))
        for (const waiting of [...batch, ...this.waiting.splice(0)]) waiting.reject(error);
      else if (batch.length === 1) batch[0]?.reject(error);
      // One bad event must not fail the others.
      else for (const waiting of batch) await this.settle([waiting]);
    }
  }

  private async commit(events: EngineEvent[]): Promise<Advanced> {
    const { transact, reportGraceMs, newId = () => v7() } = this.options;
    const closed = { room: () => 0, usesKit: () => false };
    // A crash would leave the unsent in doubt, so no more are added to them.
    const executors = this.stopping || this.unsent > 0 ? { batch: closed, sql: closed } : this.executors;
    const fullExecutors = this.starved.filter((executor) => roomOf({ executors }, executor) <= 0);
    const hasRoomAgain = fullExecutors.length < this.starved.length;
    const all: EngineEvent[] = hasRoomAgain ? [...events, { type: 'nudge' }] : events;
    let decided: Advanced | undefined;
    try {
      const advanced = await transact(async (store) => {
        const world = { now: this.runtime.clock.now(), newId, reportGraceMs, executors, fullExecutors };
        return (decided = await advance(store, all, world));
      }, all);
      this.actOn(advanced);
      return advanced;
    } catch (error) {
      // The commit may have gone through. These batches were never posted, and only this replica knows.
      // A SQL attempt is different: once it is committed, any replica may have begun it.
      for (const { attempt } of decided?.launches ?? []) {
        if (attempt.kind === 'batch') this.track(attempt.id, this.withdraw(attempt.id));
      }
      throw error;
    }
  }

  private async withdraw(attemptId: string): Promise<void> {
    this.unsent++;
    try {
      await this.tell({
        type: 'refused',
        attemptId,
        reason: 'the database connection broke before the launch',
      });
    } finally {
      this.unsent--;
    }
  }

  private actOn({ launches, stops, written, starved }: Advanced): void {
    this.starved = starved ?? this.starved;
    for (const launch of launches) this.track(launch.attempt.id, this.launch(launch));
    for (const { id, kind } of stops)
      this.track(
        id,
        Promise.resolve().then(() => this.executors[kind].stop?.(id)),
      );
    if (written.some(({ timers }) => [...timers.values()].some(Boolean))) this.options.onTimerSet();
    // Later, so that the launches leave first.
    setImmediate(() => {
      countOutcomes(this.runtime.metrics, written);
      for (const { topic, event } of written.flatMap(({ outbox }) => outbox)) {
        if (topic === 'job-states') this.log((event as JobStateEvent).data);
      }
    });
  }

  private async launch(launch: Launch): Promise<void> {
    await this.executors[launch.attempt.kind].launch(launch);
  }

  private track(attempt: string, work: Promise<void>): void {
    const tracked = work
      .catch((error: unknown) => {
        if (this.runtime.health.blame(error)) return;
        this.runtime.log.error('handing over an attempt failed', { attempt, cause: describeError(error) });
      })
      .finally(() => this.unfinished.delete(tracked));
    this.unfinished.add(tracked);
  }

  private log(change: JobStateEvent['data']): void {
    const { runId: run, pipeline, state, reason } = change;
    const job =
      'job' in change ? { job: change.job, attempt: change.attemptId, appId: change.appId } : undefined;
    const level = state === 'waiting' || state === 'queued' ? 'debug' : 'info';
    if (!this.runtime.log.isLevelEnabled(level)) return;
    this.runtime.log.log(level, `${job ? 'job' : 'run'} ${state}`, { run, pipeline, ...job, reason });
  }
}
