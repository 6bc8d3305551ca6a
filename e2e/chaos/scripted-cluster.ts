/** The scripted Livy, with jobs that play their fates, and the job kit's part where they have it. */
import { setTimeout as sleep } from 'node:timers/promises';
import { playCheckIns, playKit, type ScriptedBatch, type ScriptedLivy } from '@flintwheel/testing';
import { KafkaReporter } from '@flintwheel/testing/product';
import type { Cluster } from './cluster';
import type { Journal } from './journal';
import type { PlannedRun } from './plan';

interface Lie {
  state: 'dead' | 'success';
  runsOnMs: number;
  told(): void;
}

export class ScriptedCluster implements Cluster {
  readonly reports = { kafka: 0, http: 0 };
  /** The batches whose POST a fault holds back. */
  readonly onTheirWay = new Set<string>();
  readonly #drivers = new Set<string>();
  readonly #runs = new Map<string, PlannedRun>();
  readonly #lies: Lie[] = [];
  readonly #reporter: KafkaReporter;

  constructor(
    readonly livy: ScriptedLivy,
    private readonly journal: Journal,
    brokers: string,
    onAccident: (error: unknown) => void,
  ) {
    this.#reporter = new KafkaReporter(brokers);
    livy.onLaunch((batch) => {
      this.#drivers.add(batch.name);
      this.#drive(batch)
        .catch(onAccident)
        .finally(() => this.#drivers.delete(batch.name));
    });
    livy.onKill(({ name: attempt }) => {
      if (journal.running.has(attempt)) journal.record({ type: 'ended', attempt, outcome: 'killed' });
    });
  }

  get url(): string {
    return this.livy.url;
  }

  fieldsOf(run: string, job: string): object {
    return { file: 'hdfs:///job.py', args: [run, job] };
  }

  expect(run: PlannedRun): void {
    this.#runs.set(run.key, run);
  }

  catchUp(): Promise<void> {
    return Promise.resolve();
  }

  mayRun(batchName: string): Promise<boolean> {
    return Promise.resolve(this.#drivers.has(batchName) || this.onTheirWay.has(batchName));
  }

  crashAndRestart(): Promise<void> {
    return Promise.resolve(this.livy.restart());
  }

  /** Livy shows this end for a job with the kit that has just begun, and the job runs on. */
  misreportNext(state: Lie['state'], runsOnMs: number): Promise<void> {
    return new Promise((told) => this.#lies.push({ state, runsOnMs, told }));
  }

  async close(): Promise<void> {
    await Promise.all([this.livy.close(), this.#reporter.close()]);
  }

  async #drive(batch: ScriptedBatch): Promise<void> {
    const { journal } = this;
    const { name: attempt, request } = batch;
    const kit = request.file.endsWith('/flintwheel_job.py') ? playKit(batch) : undefined;
    if (kit && !(await kit.claim())) return batch.finish('dead');
    const stopped = new AbortController();
    const onStop = () => {
      if (journal.running.has(attempt)) journal.record({ type: 'ended', attempt, outcome: 'killed' });
      stopped.abort();
    };
    const checkIns = kit && (await playCheckIns(batch, kit, { onStop }));
    if (batch.killed || checkIns?.wasToldToStop) return;

    const [run = '', job = ''] = request.args?.slice(-2) ?? [];
    journal.record({ type: 'started', run, job, attempt });
    const starts = journal.startsOf(run, job);
    // The checker speaks up about a job that nobody planned.
    const planned = this.#runs.get(run);
    const { durationMs = 0, failures = 0, diesSilently } = planned?.fates[job] ?? {};
    const plan = planned?.pipeline.jobs[job];
    // One with a retry, which a false death would start beside it, and with no scarce slot to hold up.
    const lie =
      kit && plan?.retries && plan.pool === 'wide' && !diesSilently ? this.#lies.shift() : undefined;
    const execution = journal.executions.get(attempt);
    if (lie && execution) execution.wasMisreported = true;
    if (lie) batch.misreport(lie.state);
    lie?.told();
    await sleep(lie?.runsOnMs ?? durationMs, undefined, { signal: stopped.signal }).catch(() => undefined);
    if (batch.killed || stopped.signal.aborted) return;
    checkIns?.end();

    const outcome = starts <= failures ? 'failed' : 'succeeded';
    journal.record({ type: 'ended', attempt, outcome });
    if (kit && execution && diesSilently && outcome === 'failed' && starts === 1) {
      execution.diedSilently = true;
    } else if (kit && request.conf?.['spark.flintwheel.reportTopic']) {
      this.reports[await this.#reporter.report(batch, outcome)]++;
    } else if (kit) {
      await kit.report(outcome);
      this.reports.http++;
    }
    batch.finish(outcome === 'succeeded' ? 'success' : 'dead');
  }
}
