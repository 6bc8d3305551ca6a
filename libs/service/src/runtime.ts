import { type Clock, systemClock } from './clock';
import type { Environment } from './environment';
import { Health } from './health';
import { describeError, type Logger } from './logger';
import { Loop, type Round } from './loop';
import { Metrics } from './metrics';
import { Secrets } from './secrets';

/** What every part of a service is given. */
export interface Runtime {
  log: Logger;
  health: Health;
  clock: Clock;
  metrics: Metrics;
  secrets: Secrets;
  /** Starts a loop, which stops with the service. */
  loop(name: string, intervalMs: number, round: Round): Loop;
  /** Steps run in reverse order of registration, so a part stops before those that it uses. */
  onStop(step: () => Promise<void> | void): void;
  /** Stops the service for good, because going on could do harm. The reason gives the remedy. */
  halt(reason: string): void;
}

export function createRuntime(
  log: Logger,
  environment: Environment = {},
  clock = systemClock,
  patienceMs?: number,
): Runtime & { halted: Promise<string>; stop(): Promise<void> } {
  const health = new Health(log, patienceMs);
  const steps: (() => Promise<void> | void)[] = [];
  let halt: Runtime['halt'];
  const halted = new Promise<string>((resolve) => (halt = resolve));
  return {
    halted,
    halt: (reason) => halt(reason),
    log,
    health,
    clock,
    metrics: new Metrics(),
    secrets: new Secrets(environment),
    loop(name, intervalMs, round) {
      const loop = new Loop(name, intervalMs, round, { log, health });
      steps.push(() => loop.stop());
      return loop;
    },
    onStop: (step) => void steps.push(step),
    async stop() {
      for (let step = steps.pop(); step; step = steps.pop()) {
        try {
          await step();
        } catch (error) {
          if (!health.blame(error))
            log.warn('a step of the shutdown failed', { cause: describeError(error) });
        }
      }
    },
  };
}
