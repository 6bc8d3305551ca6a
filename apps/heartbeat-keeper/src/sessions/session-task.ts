import type { Runtime } from '@flintwheel/service';

/** More would only queue for the database's connections, ahead of the API's requests. */
const MAX_IN_BACKGROUND = 32;

/** Runs one task for many sessions, each apart, so that one that hangs delays no other. */
export class SessionTask<Session extends { handle: string } = { handle: string }> {
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly failures = new Map<string, { cause: string; count: number }>();

  constructor(
    private readonly runtime: Runtime,
    private readonly activity: string,
    private readonly task: (session: Session) => Promise<void>,
  ) {}

  /** Joins the session's task if one is under way. */
  run(session: Session): Promise<void> {
    const { handle } = session;
    const running =
      this.underWay.get(handle) ?? this.task(session).finally(() => this.underWay.delete(handle));
    this.underWay.set(handle, running);
    return running;
  }

  /** Takes all the sessions that are due. Those that have failed least go first. */
  runInBackground(due: Session[]): void {
    const handles = new Set(due.map(({ handle }) => handle));
    for (const handle of this.failures.keys()) if (!handles.has(handle)) this.failures.delete(handle);
    const failureCount = ({ handle }: Session) => this.failures.get(handle)?.count ?? 0;
    const waiting = due
      .filter(({ handle }) => !this.underWay.has(handle))
      .sort((a, b) => failureCount(a) - failureCount(b));
    const startNext = (): void => {
      const session = this.underWay.size < MAX_IN_BACKGROUND ? waiting.shift() : undefined;
      if (!session) return;
      this.run(session).then(startNext, (error: unknown) => this.report(session.handle, error));
    };
    for (let started = 0; started < MAX_IN_BACKGROUND; started++) startNext();
  }

  private report(handle: string, error: unknown): void {
    const last = this.failures.get(handle);
    const message = `${this.activity} failed; retrying`;
    const cause = this.runtime.health.report(error, message, { handle }, last?.cause);
    this.failures.set(handle, { cause, count: (last?.count ?? 0) + 1 });
  }
}
