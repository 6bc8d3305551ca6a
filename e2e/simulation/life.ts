/** One life of a service's process. It meets the outside only in steps, at each of which it may die or pause. */
import { isDatabaseOutage } from '@flintwheel/database';
import { createRuntime } from '@flintwheel/service';
import { LATEST_MS, sleep, type World } from './world';

/** Polls far outnumber the steps that change something, and would draw nearly all faults. */
export const POLL = 0.05;

const outage = () => new Error('Connection terminated');

const readOnly = () =>
  new Error('cannot execute INSERT in a read-only transaction', { cause: { originalCode: '25006' } });

export class Life {
  readonly runtime;
  isServing = true;
  private isDead = false;
  private pausedUntilMs = 0;
  private readonly requests = new Set<(error: Error) => void>();

  constructor(
    private readonly world: World,
    readonly name: string,
    private readonly startNext: () => void,
  ) {
    const quiet = () => undefined;
    const error = (message, fields) => {
      if (!fields.dependency) world.accidents.push(`${name}: ${message}: ${fields.cause}`);
    };
    this.runtime = createRuntime(
      { error, warn: quiet, info: quiet, isLevelEnabled: () => false },
      {},
      { now: () => new Date() },
    );
    this.runtime.health.dependency('Postgres', { causes: isDatabaseOutage });
  }

  /** Never resolves once the process is dead. */
  step(what: string, weight = 1): Promise<void> {
    const { world } = this;
    return new Promise((resolve) => {
      if (this.isDead) return;
      const where = world.trace ? `${this.name} ${what}` : '';
      if (world.strikes('crash', where, weight)) return this.die();
      if (this.isServing && world.strikes('graceful stop', where, weight)) {
        this.isServing = false;
        void this.runtime.stop().then(() => this.die());
      }
      if (world.strikes('pause', where, weight)) this.pause(world.random.between(100, LATEST_MS));
      const proceed = () => {
        if (this.isDead) return;
        if (Date.now() < this.pausedUntilMs) setTimeout(proceed, this.pausedUntilMs - Date.now());
        else resolve();
      };
      setTimeout(proceed, world.random.between(1, 30));
    });
  }

  /** A read of Postgres, whose answer is old by the time it is used. */
  async read<Result>(what: string, query: () => Result): Promise<Result> {
    const { untilMs, canRead } = this.world.failover;
    const isCut = !canRead && Date.now() < untilMs;
    const result = query();
    await this.step(what, POLL);
    if (isCut) throw outage();
    return result;
  }

  /** One transaction, which commits or not whatever its caller hears. */
  async commit<Result>(
    what: string,
    work: (commits: boolean) => Result,
    weight = 1,
  ): Promise<Awaited<Result>> {
    await this.step(`before ${what}`, weight);
    const { failover } = this.world;
    if (Date.now() < failover.untilMs) throw failover.canRead ? readOnly() : outage();
    const commits = !this.world.strikes('commit fails', what, weight);
    const result = await work(commits);
    await this.step(`after ${what}`, weight);
    // The old server may have taken the reply with it.
    const isInDoubt = this.world.failover !== failover;
    if (!commits || isInDoubt || this.world.strikes('commit reply lost', what, weight)) throw outage();
    return result;
  }

  /** A request from outside, whose connection breaks when the process dies. */
  serve<Result>(handle: () => Promise<Result>): Promise<Result> {
    if (!this.isServing) return sleep(1).then(() => Promise.reject(outage()));
    return new Promise((resolve, reject) => {
      this.requests.add(reject);
      handle()
        .then(resolve, reject)
        .finally(() => this.requests.delete(reject));
    });
  }

  private pause(ms: number): void {
    this.pausedUntilMs = Math.max(this.pausedUntilMs, Date.now() + ms);
    // It may hold a POST, so until it has gone on nobody can know what will run.
    this.world.inBackground(() => sleep(ms + 1000));
  }

  private die(): void {
    if (this.isDead) return;
    this.isDead = true;
    this.isServing = false;
    for (const reject of this.requests) reject(outage());
    setTimeout(this.startNext, this.world.random.between(100, 8000));
  }
}
