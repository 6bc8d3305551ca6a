import { describeError, type Logger } from './logger';

const DEFAULT_PATIENCE_MS = 10_000;
const TELL_SLOWNESS_EVERY_MS = 60_000;
const HANDOVER_LIMIT_MS = 15_000;
/** Longer than a loop pauses after a failure. */
const BETWEEN_HANDOVERS_MS = 10_000;

export interface DependencyOptions {
  /** The service is not ready while this is down. Without it the service is only degraded. */
  vital?: boolean;
  /** Recognises the errors that an outage of this dependency causes anywhere in the service. */
  causes?: (error: unknown) => boolean;
  /** Those of them that one slow call causes too. They are retried, and only the probe finds an outage. */
  slowness?: (error: unknown) => boolean;
  /** Those that a healthy cluster gives while a duty moves between its servers. They count once they last. */
  handover?: (error: unknown) => boolean;
  /** Its errors are written for users, and are the detail of a 503. */
  explains?: boolean;
}

/** A dependency whose probe fails. */
export interface Outage {
  since: string;
  /** It keeps its callers waiting, where another would refuse them. */
  hangs: boolean;
  /** It may name hosts, so /readyz leaves it out. */
  cause: string;
}

/** Something outside that the service needs. An outage is logged once, and so is its end. */
export class Dependency {
  state: 'starting' | 'up' | 'down' = 'starting';
  outage?: Outage;
  /** Asks for a probe out of turn. */
  onDoubt?: () => void;
  private failedAtMs = -Infinity;
  private toldSlownessAtMs = -Infinity;
  private handover = { sinceMs: -Infinity, lastMs: -Infinity };

  constructor(
    readonly name: string,
    readonly options: DependencyOptions,
    private readonly health: Pick<Health, 'log' | 'patienceMs' | 'changed'>,
  ) {}

  down(error: unknown): void {
    this.failedAtMs = performance.now();
    if (this.state === 'down') return;
    this.state = 'down';
    this.health.log.error(`${this.name} is unavailable; retrying`, {
      dependency: this.name,
      cause: describeError(error),
    });
    this.health.changed();
    this.onDoubt?.();
  }

  up(): void {
    if (this.state === 'up') return;
    if (this.state === 'down')
      this.health.log.info(`${this.name} is available again`, { dependency: this.name });
    this.state = 'up';
    this.outage = undefined;
    this.health.changed();
  }

  slow(error: unknown): void {
    if (this.state === 'down' || performance.now() - this.toldSlownessAtMs < TELL_SLOWNESS_EVERY_MS) return;
    this.toldSlownessAtMs = performance.now();
    this.health.log.warn(`a call to ${this.name} took too long, and was given up`, {
      cause: describeError(error),
    });
  }

  handingOver(error: unknown): void {
    const now = performance.now();
    const isAnother = now - this.handover.lastMs > BETWEEN_HANDOVERS_MS;
    this.handover = { sinceMs: isAnother ? now : this.handover.sinceMs, lastMs: now };
    if (now - this.handover.sinceMs >= HANDOVER_LIMIT_MS) this.down(error);
  }

  probeFailed(outage: Outage): void {
    const isNews = this.outage?.hangs !== outage.hangs;
    this.outage = { ...outage, since: this.outage?.since ?? outage.since };
    this.down(outage.cause);
    if (isNews) this.health.changed();
  }

  /**
   * A server may answer a probe and refuse the real work, so a failure of that stands for a while. Not so
   * with a vital one: one cut connection must not take the service out of its load balancer.
   */
  probeAnswered(): void {
    const isWorkFailing = performance.now() - this.failedAtMs < this.health.patienceMs;
    if (this.outage || this.options.vital || !isWorkFailing) this.up();
  }
}

export interface Readiness {
  status: 'ok' | 'degraded' | 'unavailable';
  dependencies: Record<string, Dependency['state']>;
  /** By dependency. Absent while there is none. */
  outages?: Record<string, Outage>;
  details: Record<string, unknown>;
}

export class Health {
  private readonly dependencies = new Map<string, Dependency>();
  private readonly listeners: (() => void)[] = [];
  /** Figures for /readyz, such as a consumer's lag. It needs no token, so nothing private goes here. */
  readonly details: Record<string, unknown> = {};

  constructor(
    readonly log: Logger,
    /** How long a server may keep a probe waiting. */
    readonly patienceMs = DEFAULT_PATIENCE_MS,
  ) {}

  dependency(name: string, options: DependencyOptions = {}): Dependency {
    const dependency = this.dependencies.get(name) ?? new Dependency(name, options, this);
    this.dependencies.set(name, dependency);
    return dependency;
  }

  /** Of any dependency's state. */
  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  changed(): void {
    for (const listener of this.listeners) listener();
  }

  culpritOf(error: unknown): Dependency | undefined {
    return [...this.dependencies.values()].find(({ options }) => options.causes?.(error));
  }

  /** Holds the error against the dependency that caused it. False if none did, so trying again is of no use. */
  blame(error: unknown): boolean {
    const culprit = this.culpritOf(error);
    if (culprit?.options.slowness?.(error)) culprit.slow(error);
    else if (culprit?.options.handover?.(error)) culprit.handingOver(error);
    else culprit?.down(error);
    return culprit !== undefined;
  }

  /** Logs a failure, unless a dependency is to blame or the cause is the one `told` last. Gives the cause. */
  report(error: unknown, message: string, fields: object = {}, told?: string): string {
    const cause = describeError(error);
    if (!this.blame(error) && cause !== told) this.log.error(message, { ...fields, cause });
    return cause;
  }

  /** A vital dependency that hangs. */
  findHung(): Dependency | undefined {
    return [...this.dependencies.values()].find(({ options, outage }) => options.vital && outage?.hangs);
  }

  readiness(): Readiness {
    const all = [...this.dependencies.values()];
    const unavailable = all.some(({ state, options }) => options.vital && state !== 'up');
    const degraded = all.some(({ state }) => state === 'down');
    const outages = all.flatMap(({ name, outage }) => (outage ? [[name, outage] as const] : []));
    return {
      status: unavailable ? 'unavailable' : degraded ? 'degraded' : 'ok',
      dependencies: Object.fromEntries(all.map(({ name, state }) => [name, state])),
      ...(outages.length > 0 && { outages: Object.fromEntries(outages) }),
      details: this.details,
    };
  }
}
