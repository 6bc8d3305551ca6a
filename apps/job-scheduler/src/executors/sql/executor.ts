/**
 * Follows SQL attempts to their end. The replica that launched one begins at once, and the leader
 * joins in on those that last, in case that replica dies. Following twice runs nothing twice.
 */
import { type Attempt, Lease, loopWhileWork, Prisma } from '@flintwheel/database';
import { describeError } from '@flintwheel/service';
import { SparkError } from '@flintwheel/spark-sessions';
import type { Executor, Launch, Tell } from '../executor';
import { LaunchWindow } from '../launch-window';
import { runAttempt, type SqlContext, stopAttempt } from './attempt';

const ADOPT_AFTER_MS = 2000;
const PAUSE_AFTER_REFUSAL_MS = 2000;
const CLOSE_PATIENCE_MS = 10_000;

interface Follower {
  stops: boolean;
  leave: AbortController;
}

export class SqlExecutor implements Executor {
  private readonly followers = new Map<string, Follower>();
  private readonly refusedAtMs = new Map<string, number>();
  private readonly windows = new Map<string, LaunchWindow>();
  private readonly sweep;
  private hasStopped = false;

  constructor(
    private readonly context: SqlContext,
    private readonly tell: Tell,
    private readonly mayAdopt: () => Promise<boolean> = () => Promise.resolve(true),
  ) {
    const { service, db, spark } = context;
    for (const name of service.settings.clusters.keys())
      this.windows.set(name, new LaunchWindow(service, name, spark.clusters.livy(name), tell));
    const lease = new Lease(service, db, 'sql attempts');
    service.onStop(() => {
      this.hasStopped = true;
      for (const { leave } of this.followers.values()) leave.abort();
    });
    this.sweep = loopWhileWork(
      service,
      db,
      {
        name: 'following SQL attempts',
        intervalMs: service.settings.FLINTWHEEL_POLL_INTERVAL,
        work: () => Prisma.sql`SELECT FROM attempts WHERE kind = 'sql' AND ended_at IS NULL`,
      },
      async () => {
        const attempts = await db.attempt.findMany({
          where: {
            kind: 'sql',
            endedAt: null,
            OR: [{ state: 'running' }, { state: 'unknown', stop: 'cancel' }],
          },
        });
        if (attempts.length === 0 || !(await this.mayAdopt())) return;
        const leads = await lease.hold();
        const nowMs = service.clock.now().getTime();
        for (const attempt of attempts) {
          // It lies in the future after the clock was set back.
          const lasts = Math.abs(nowMs - attempt.postedAt.getTime()) > ADOPT_AFTER_MS;
          if (attempt.stop || (leads && lasts)) this.follow(attempt);
        }
      },
    );
  }

  room(cluster: string): number {
    const sinceMs = performance.now() - (this.refusedAtMs.get(cluster) ?? -Infinity);
    return sinceMs < PAUSE_AFTER_REFUSAL_MS ? 0 : (this.windows.get(cluster)?.room() ?? Infinity);
  }

  usesKit(): boolean {
    return false;
  }

  /** The committed attempt is the hand-over: any replica can carry it on from there. */
  launch({ attempt }: Launch): Promise<void> {
    this.follow(attempt);
    void this.windows.get(attempt.cluster)?.confirmByRead();
    return Promise.resolve();
  }

  stop(): void {
    this.sweep.wake();
  }

  private follow(attempt: Attempt): void {
    const follower = { stops: attempt.stop !== null, leave: new AbortController() };
    const current = this.followers.get(attempt.id);
    if (this.hasStopped || (current && (current.stops || !follower.stops))) return;
    current?.leave.abort();
    this.followers.set(attempt.id, follower);
    void this.carry(attempt, follower)
      .catch((error: unknown) => follower.leave.signal.aborted || this.report(attempt, error))
      .finally(() => this.followers.get(attempt.id) === follower && this.followers.delete(attempt.id));
  }

  private async carry(attempt: Attempt, { stops, leave }: Follower): Promise<void> {
    const event = await (stops ? stopAttempt : runAttempt)(this.context, attempt, leave.signal);
    if (!event) return;
    if (event.type === 'refused') this.refusedAtMs.set(attempt.cluster, performance.now());
    await this.tell(event);
    // Only now may the runtime forget the outcome. If this fails, a keeper closes the session.
    if (event.type === 'report') {
      await this.context.spark.steps
        .close(attempt.id, AbortSignal.timeout(CLOSE_PATIENCE_MS))
        .catch(() => undefined);
    }
  }

  /** The sweep takes the attempt up again. */
  private report({ id, runId, job }: Attempt, error: unknown): void {
    const { log, health } = this.context.service;
    if (health.blame(error)) return;
    const fields = { run: runId, job, attempt: id, cause: describeError(error) };
    log.log(
      error instanceof SparkError ? 'debug' : 'error',
      'following a SQL attempt failed; retrying',
      fields,
    );
  }
}
