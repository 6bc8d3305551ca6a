/**
 * Follows one cluster's batches: a request for each page of Livy's list, and requests of its own only
 * for a batch that ends, is stopped or goes missing. A failed request says nothing about any job.
 */
import { type Batch, type LivyClient, LivyError } from '@flintwheel/livy';
import { describeError, type Service } from '@flintwheel/service';
import type { reconcilerSettings } from '../settings';
import { Errands } from './errands';
import type { Ledger } from './ledger';
import type { Observation } from './observations';
import { nextStep, type Step, type Watch } from './steps';

export function followBatches(
  service: Service<typeof reconcilerSettings>,
  ledger: Ledger,
  cluster: string,
  livy: LivyClient,
): void {
  const { settings, clock } = service;
  const limits = {
    launchGraceMs: settings.FLINTWHEEL_LAUNCH_GRACE,
    startLimitMs: settings.FLINTWHEEL_START_LIMIT,
  };
  const health = service.health.dependency(`Livy (${cluster})`);
  const errands = new Errands(service);
  const store = (observation: Observation) => ledger.store([observation]);

  async function readLog(watch: Watch): Promise<string | undefined> {
    const { attemptId, batchName } = watch;
    // A log that cannot be read must not hide a job's end, nor keep it from being stopped.
    const lines = await livy.getBatchLog(batchName).catch((error: unknown) => {
      if (!(error instanceof LivyError) || errands.failuresOf(attemptId) < 2) throw error;
      return [`The log could not be read: ${describeError(error)}`];
    });
    return lines && ledger.safeLog(watch, lines);
  }

  async function kill(watch: Watch): Promise<void> {
    const { attemptId, batchName } = watch;
    const log = await readLog(watch);
    // It may have ended by itself since the list, and then that outcome counts.
    const at = clock.now();
    const batch = await livy.getBatch(batchName);
    const step = nextStep(watch, batch, at.getTime(), limits);
    if (step.kind !== 'kill') return carryOut(watch, step, batch, at);
    await store({ attemptId, state: watch.stop === 'never_started' ? 'stuck' : 'alive', batch, log, at });
    if ((await livy.deleteBatch(batchName)) !== 'deleted') return;
    await store({ attemptId, state: 'killed', batch, at: clock.now() });
    service.log.info('stopped a batch', {
      run: watch.runId,
      attempt: attemptId,
      appId: batch?.appId,
      cause: watch.stop,
    });
  }

  async function carryOut(watch: Watch, step: Step, batch: Batch | undefined, askedAt: Date): Promise<void> {
    const { attemptId, batchName } = watch;
    // An end is dated after Livy's answer, so that no true one seems older than its job's last check-in.
    const at = step.kind === 'collect' ? clock.now() : askedAt;
    if (step.kind === 'kill') return kill(watch);
    if (step.kind === 'note') return store({ attemptId, state: step.state, batch, at });
    if (step.kind === 'collect')
      return store({ attemptId, state: step.state, batch, log: await readLog(watch), at });
    if (step.kind === 'delete') await livy.deleteBatch(batchName);
    if (step.kind !== 'none') await ledger.unwatch(attemptId);
  }

  /** Livy's list takes no lock, so only a lookup by name shows that a batch is missing. */
  async function confirmMissing(watch: Watch): Promise<void> {
    const at = clock.now();
    const batch = await livy.getBatch(watch.batchName);
    await carryOut(watch, nextStep(watch, batch, at.getTime(), limits), batch, at);
  }

  async function poll(): Promise<void> {
    const busy = errands.underWay();
    // Read before the list, so that a batch which is known to exist is on it.
    const watches = (await ledger.findWatches()).filter(({ attemptId }) => !busy.has(attemptId));
    if (watches.length === 0) return;
    const at = clock.now();
    const listed = new Map((await livy.listBatches()).map((batch) => [batch.name, batch]));
    health.up();

    const notes: Observation[] = [];
    for (const watch of watches) {
      const { attemptId } = watch;
      const batch = listed.get(watch.batchName);
      const step = nextStep(watch, batch, at.getTime(), limits);
      if (step.kind === 'none') continue;
      if (step.kind === 'note' && batch) notes.push({ attemptId, state: step.state, batch, at });
      else {
        const errand =
          step.kind === 'note' ? () => confirmMissing(watch) : () => carryOut(watch, step, batch, at);
        const isAwaited = watch.endedAtMs === null && (step.kind === 'note' || step.kind === 'collect');
        errands.start(
          attemptId,
          step.kind === 'kill' ? 'stopping' : isAwaited ? 'awaited' : 'tidying',
          errand,
        );
      }
    }
    await ledger.store(notes);
  }

  ledger.lead(settings.FLINTWHEEL_POLL_INTERVAL, async () => {
    await poll().catch((error: unknown) => {
      if (!(error instanceof LivyError)) throw error;
      health.down(error);
    });
  });
}
