/** A kit's check-ins, and the real listener that hears them in each scheduler. */
import { isDatabaseOutage } from '@flintwheel/database';
import { Listener } from '../../libs/engine/src/check-ins/listener';
import type { Engine } from '../../libs/engine/src/engine';
import { type Life, POLL } from './life';
import { LATEST_MS, LIMITS, type World } from './world';

function unlessOutage(error: unknown): undefined {
  if (!isDatabaseOutage(error)) throw error;
}

export function startListener(world: World, life: Life, engine: Engine): Listener {
  const { tables } = world;
  const listener = new Listener({
    clock: life.runtime.clock,
    intervalMs: LIMITS.checkInMs,
    pollMs: LIMITS.pollMs,
    review: (attemptId) => void engine.submit({ type: 'review', attemptId }).catch(unlessOutage),
    table: {
      store: (heard, marginMs) =>
        life.commit('hearing', (commits) => commits && tables.storeCheckIns(heard, marginMs), POLL),
      markSilent: (before) =>
        life.commit('noting silence', (commits) => commits && tables.markSilent(before), POLL),
    },
  });
  life.runtime.loop('noting silent jobs', LIMITS.pollMs, async () => {
    if ([...tables.checkIns.values()].some(({ state }) => state === 'running')) await listener.noteSilence();
  });
  return listener;
}

export class CheckIns {
  isToldToStop = false;
  private cutOffUntilMs = 0;
  private isHeard = false;
  private isOver = false;
  private onWord?: () => void;

  constructor(
    private readonly world: World,
    private readonly attemptId: string,
  ) {}

  /** Whether the job's code may start. */
  async begin(): Promise<boolean> {
    this.repeat();
    await this.until(() => this.isHeard || this.isOver);
    return !this.isToldToStop && !this.isOver;
  }

  /** Looks again at each answer, and at the end. */
  async until(holds: () => boolean): Promise<void> {
    while (!holds()) await new Promise<void>((resolve) => (this.onWord = resolve));
  }

  cutOff(): void {
    this.cutOffUntilMs = Date.now() + this.world.random.between(1000, LATEST_MS);
  }

  end({ signsOff = false } = {}): void {
    if (signsOff && !this.isOver) this.send('left');
    this.isOver = true;
    this.onWord?.();
  }

  private repeat(): void {
    if (this.isOver) return;
    this.send('running');
    setTimeout(
      () => this.repeat(),
      this.world.random.between(0.8 * LIMITS.checkInMs, 1.2 * LIMITS.checkInMs),
    );
  }

  /** To every replica, as a load balancer and the kit's retries together reach any that is up. */
  private send(state: 'running' | 'left'): void {
    const { world, attemptId } = this;
    if (Date.now() < this.cutOffUntilMs) return;
    for (const { life, listener } of world.schedulers) {
      world.inBackground(async () => {
        const mustStop = await life.serve(() => listener.hear(attemptId, state)).catch(unlessOutage);
        if (mustStop === undefined || world.strikes('reply lost', 'a check-in')) return;
        this.isHeard = true;
        this.isToldToStop ||= mustStop;
        this.onWord?.();
      });
    }
  }
}
