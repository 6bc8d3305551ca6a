/** The people and scripts that ask for runs, cancel them, and see to those that need a person. */
import { partitionKey } from '@flintwheel/pipeline';
import type { AcceptedRun } from '@flintwheel/testing/history';
import { ask, publish } from './messages';
import { sleep, type World } from './world';

export class Users {
  readonly runs: Record<string, AcceptedRun> = {};
  private readonly ids = new Map<string, string>();

  constructor(private readonly world: World) {}

  request({ plans, stored }, n: string): void {
    const { world } = this;
    const { random } = world;
    const key = `${stored.definition.name}-${n}`;
    const params = { n };
    const inputs = stored.definition.waitsFor.map(({ pipeline }) => ({
      pipeline,
      partitionKey: partitionKey(params),
      params,
      readRunId: null,
    }));
    const lane = random.pick(['live', 'live', 'backfill']);
    const request = {
      type: 'request',
      pipeline: stored,
      params,
      inputs,
      paths: [],
      trigger: 'manual',
      lane,
      once: { scope: 'manual', key },
    };
    const jobs = Object.entries(plans).map(([job, plan]) => {
      const takesTurns = !world.kit && !plan.concurrent;
      return [
        job,
        { ...plan, mutex: plan.mutex ?? (takesTurns ? `${stored.definition.name} ${job}` : undefined) },
      ];
    });
    this.runs[key] = {
      jobs: Object.fromEntries(jobs),
      pipeline: stored.definition.name,
      lane,
      inputs: inputs.map(({ pipeline }) => `${pipeline}-${n}`),
    };
    world.inBackground(async () => {
      await sleep(random.between(0, 6000));
      this.ids.set(key, (await ask(world, request)).reply.runId);
      publish(world, request);
      if (random.chance(0.2)) await sleep(random.between(0, 8000)).then(() => this.cancel(key));
    });
  }

  /** Once nothing is under way, a person can find out what really happened. */
  async attend(): Promise<void> {
    const { world } = this;
    for (const { runId, name: job, state, blocked, attemptId } of [...world.tables.jobs.values()]) {
      if (!blocked) continue;
      const run = world.keyOf(runId);
      if (state === 'unknown') {
        const succeeded = world.entries.some(
          (entry) => entry.attempt === attemptId && entry.outcome === 'succeeded',
        );
        const outcome = succeeded ? 'succeeded' : world.random.pick(['retry', 'failed']);
        world.record({ type: 'resolved', run, job, outcome });
        return void (await ask(world, { type: 'resolve', runId, job, outcome }));
      }
      const waives = world.random.chance(0.5);
      if (waives) world.record({ type: 'gate-opened', run, job });
      return void (await ask(world, {
        type: waives ? 'waive' : 'recheck',
        runId,
        job,
        reason: 'known',
        version: 1,
      }));
    }
    const stateOf = (key) => world.tables.runs.get(this.ids.get(key)).state;
    for (const [key, { inputs }] of Object.entries(this.runs)) {
      const waitsInVain = inputs.some((input) => ['failed', 'cancelled'].includes(stateOf(input)));
      if (waitsInVain && stateOf(key) === 'waiting') await this.cancel(key);
    }
  }

  noteFinalStates(): void {
    const { runs, jobs } = this.world.tables;
    for (const [key, id] of this.ids) {
      const own = [...jobs.values()].filter(({ runId }) => runId === id);
      this.runs[key].age = [...runs.keys()].indexOf(id);
      this.runs[key].final = runs.has(id)
        ? { state: runs.get(id).state, jobs: Object.fromEntries(own.map(({ name, state }) => [name, state])) }
        : undefined;
    }
  }

  private async cancel(run: string): Promise<void> {
    this.world.record({ type: 'cancel-asked', run });
    await ask(this.world, { type: 'cancel', runId: this.ids.get(run) });
  }
}
