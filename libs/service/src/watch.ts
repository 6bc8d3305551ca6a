/** Probes a dependency, busy or idle, so that one that hangs shows within 1.5 times the health's patience. */
import { formatDuration } from '@flintwheel/duration';
import type { Dependency } from './health';
import { describeError } from './logger';
import { pause } from './loop';
import type { Runtime } from './runtime';

/** The wait is counted in steps, so that a pause of this process is not taken for the server's. */
const STEPS_OF_PATIENCE = 10;
/** Nothing works without a vital dependency, so its return is looked for more often. */
const VITAL_RETRY_MS = 500;

/** A cheap read. Once `abandoned` aborts, the next one must not use its connection. */
export type Probe = (abandoned: AbortSignal) => Promise<unknown>;

export function watchDependency(runtime: Runtime, dependency: Dependency, probe: Probe): void {
  const { patienceMs } = runtime.health;
  const intervalMs = patienceMs / 2;
  const loop = runtime.loop(`probing ${dependency.name}`, intervalMs, async (stopping) => {
    const since = runtime.clock.now().toISOString();
    const [ended, abandoned] = [new AbortController(), new AbortController()];
    const end = () => ended.abort();
    stopping.addEventListener('abort', end);
    let steps = 0;
    async function runOutOfPatience(): Promise<never> {
      while (steps < STEPS_OF_PATIENCE) {
        await pause(patienceMs / STEPS_OF_PATIENCE, ended.signal);
        if (ended.signal.aborted) break;
        steps++;
      }
      throw new Error(`${dependency.name} gave no answer within ${formatDuration(patienceMs)}.`);
    }
    try {
      await Promise.race([probe(abandoned.signal), runOutOfPatience()]);
      dependency.probeAnswered();
      return intervalMs;
    } catch (error) {
      abandoned.abort();
      // The client's own timeout may come before ours.
      const hangs = steps >= STEPS_OF_PATIENCE / 4;
      const cause = runtime.secrets.scrub(describeError(error));
      if (!stopping.aborted) dependency.probeFailed({ since, hangs, cause });
      return dependency.options.vital ? Math.min(VITAL_RETRY_MS, intervalMs) : intervalMs;
    } finally {
      stopping.removeEventListener('abort', end);
      end();
    }
  });
  dependency.onDoubt = () => void (dependency.outage || loop.wake());
}
