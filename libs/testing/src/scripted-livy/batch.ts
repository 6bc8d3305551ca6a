import { isFinalState, type BatchRequest, type LivyState } from '@flintwheel/livy';

const KEPT_LOG_LINES = 200;

/** How the server is set up. By default it has impersonation on, and a master that is not YARN. */
export interface LivySetup {
  yarn?: boolean;
  /** Whom a batch is said to run as. Undefined leaves the field out, as a hosted service may. */
  userFor?: (asked: string | undefined) => string | null | undefined;
}

/** A batch as Livy sees it, and the handle by which a test plays its job. */
export class ScriptedBatch {
  /** On the clock of `performance.now()`. */
  readonly launchedAtMs = performance.now();
  /** Empty for an unnamed batch. */
  readonly name: string;
  /** Null until a test sets it, as under a local or standalone master. */
  appId: string | null = null;
  sparkUiUrl: string | null = null;
  /** Whether a DELETE ended the job. An orphan, or a job whose kill failed, runs on. */
  killed = false;
  #state: LivyState = 'starting';
  #falseState: LivyState | undefined;
  readonly #exit = new AbortController();
  #output: string[] = [];
  #onEnd: (() => void) | undefined;

  constructor(
    readonly id: number,
    readonly request: BatchRequest,
    /** Aborted when the scripted Livy is closed for good. */
    readonly closed: AbortSignal,
    /** Absent for a ghost, which has no process. */
    private readonly process?: { onEnd: () => void },
    private readonly setup: LivySetup = {},
  ) {
    this.name = request.name ?? '';
    this.#onEnd = process?.onEnd;
  }

  get state(): LivyState {
    return this.#state;
  }

  set state(state: LivyState) {
    this.#state = state;
    if (!isFinalState(state)) return;
    this.#onEnd?.();
    this.#onEnd = undefined;
    this.#exit.abort();
  }

  /** Aborted when the job's process has ended. */
  get exited(): AbortSignal {
    return this.#exit.signal;
  }

  get isLive(): boolean {
    return this.#onEnd !== undefined;
  }

  get log(): string[] {
    const diagnostics = this.setup.yarn ? ['\nYARN Diagnostics: '] : [];
    return this.process ? ['stdout: ', ...this.#output, '\nstderr: ', ...diagnostics] : [];
  }

  print(lines: readonly string[]): void {
    this.#output = this.#output.concat(lines).slice(-KEPT_LOG_LINES);
  }

  /** Ends the job, unless it has ended already. */
  finish(
    state: 'success' | 'dead' | 'killed' = 'success',
    { log = [] }: { log?: readonly string[] } = {},
  ): void {
    if (isFinalState(this.#state)) return;
    this.print(log);
    this.state = state;
  }

  /** Livy shows this end from now on, as after an error while it polls YARN, and the job runs on. */
  misreport(state: 'success' | 'dead' | 'killed' = 'dead'): void {
    if (this.isLive) this.#falseState ??= state;
  }

  /** What Livy says, where `state` is what is true. */
  get shownState(): LivyState {
    return this.#falseState ?? this.#state;
  }

  view(): object {
    const asked = this.request.proxyUser;
    return {
      id: this.id,
      name: this.name || null,
      owner: null,
      proxyUser: this.setup.userFor ? this.setup.userFor(asked) : (asked ?? null),
      state: this.shownState,
      appId: this.appId,
      appInfo: { driverLogUrl: null, sparkUiUrl: this.sparkUiUrl },
      log: this.log.slice(-10),
    };
  }
}
