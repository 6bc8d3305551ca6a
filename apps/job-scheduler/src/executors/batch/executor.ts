/**
 * Posts each attempt to Livy at most once. Where the outcome of the POST is in doubt it says nothing:
 * the reconciler looks the name up.
 */
import type { BatchRequest, LivyClient, SubmitResult } from '@flintwheel/livy';
import { type Job, RenderError } from '@flintwheel/pipeline';
import { describeError } from '@flintwheel/service';
import type { Executor, Launch, Tell } from '../executor';
import { LaunchWindow } from '../launch-window';
import { type BatchContext, batchRequest } from './batch-request';
import { canWrap } from './job-kit';

interface Cluster {
  livy: LivyClient;
  window: LaunchWindow;
}

export class BatchExecutor implements Executor {
  private readonly clusters = new Map<string, Cluster>();

  constructor(
    private readonly context: BatchContext,
    clusters: ReadonlyMap<string, LivyClient>,
    private readonly tell: Tell,
  ) {
    for (const [name, livy] of clusters)
      this.clusters.set(name, { livy, window: new LaunchWindow(context.service, name, livy, tell) });
  }

  /** The jobs of a cluster that is no longer configured are taken, to fail with that reason. */
  room(cluster: string): number {
    return this.clusters.get(cluster)?.window.room() ?? Infinity;
  }

  usesKit(job: Job): boolean {
    const isOn = this.context.service.settings.FLINTWHEEL_PUBLIC_URL !== undefined;
    return isOn && job.kind === 'batch' && canWrap({ name: job.name, file: job.file });
  }

  async launch(launch: Launch): Promise<void> {
    const { service } = this.context;
    const { id: attemptId, cluster: name, runId, job } = launch.attempt;
    const cluster = this.clusters.get(name);
    if (!cluster) {
      const reason = `The cluster ${name} is not configured. Add it to FLINTWHEEL_CLUSTERS.`;
      return this.tell({ type: 'rejected', attemptId, reason });
    }
    const result = await cluster.window.during(async () => {
      const posted = await this.post(cluster, launch);
      // Until this is stored, a crash would leave the attempt in doubt, so it still counts.
      if (posted.kind === 'refused' || posted.kind === 'rejected')
        await this.tell({ type: posted.kind, attemptId, reason: posted.reason });
      return posted;
    });
    if (result.kind === 'accepted')
      return this.tell({ type: 'accepted', attemptId, appId: result.batch.appId });

    if (result.kind !== 'uncertain') return this.tell({ type: 'nudge' });

    const { reason } = result;
    service.log.warn('a launch is in doubt; its batch will be looked up', {
      run: runId,
      job,
      attempt: attemptId,
      reason,
    });
  }

  private async post({ livy, window }: Cluster, launch: Launch): Promise<SubmitResult> {
    const { service } = this.context;
    const { attempt, job } = launch;
    let request: BatchRequest;
    try {
      if (job.kind !== 'batch') throw new RenderError('It is no batch job.');
      request = await batchRequest(this.context, launch, job);
    } catch (error) {
      return { kind: service.health.blame(error) ? 'refused' : 'rejected', reason: describeError(error) };
    }
    const fitted = await livy.fitBatch(request);
    // After a long pause the reconciler may already have given the batch up for missing.
    const ageMs = service.clock.now().getTime() - attempt.postedAt.getTime();
    if (fitted.kind === 'fitted' && ageMs > service.settings.FLINTWHEEL_LAUNCH_GRACE / 2) {
      return { kind: 'refused', reason: 'The scheduler was paused before the launch.' };
    }

    // Livy's complaints quote the request. A new attempt's credentials are masked by their shape.
    const mask = (text: string) => service.secrets.mask(text);
    const result = fitted.kind === 'fitted' ? await livy.submitBatch(fitted.request, mask) : fitted;
    if (result.kind === 'accepted') window.widen();
    else if (result.kind === 'uncertain' && !attempt.kit) window.close(request.name);
    else if (result.kind !== 'rejected') window.close();
    return result;
  }
}
