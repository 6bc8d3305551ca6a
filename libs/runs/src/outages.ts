/** What the services' probes know of the servers that a job depends on, as the job's reason. */
import { findReplicas, type Job, type Queryable } from '@flintwheel/database';
import type { Outage } from '@flintwheel/service';

const METASTORE = 'Hive Metastore';

const clusterOf = ({ executor }: Job) => executor.slice(executor.indexOf(':') + 1);
const causeOf = ({ cause, since }: Outage) => `${cause.replace(/\.$/, '')} (since ${since.slice(0, 19)}Z)`;

/** For the jobs of one run. It reads only what it is asked for, and that once. */
export class Outages {
  private outages?: Promise<Map<string, Outage>>;
  private unconfirmed?: Promise<Set<string>>;

  constructor(private readonly db: Queryable) {}

  async ofQueued(job: Job): Promise<string | undefined> {
    const cluster = await this.ofCluster(job);
    return cluster && `is queued until its cluster takes it: ${cluster}`;
  }

  /** `doing` is what the job was last known to do, such as "is running". */
  async ofStarted(job: Job, doing: string): Promise<string | undefined> {
    const cluster = await this.ofCluster(job);
    if (cluster && job.state === 'running' && (await this.isUnconfirmed(job)))
      return `is in doubt, as its launch has not been confirmed and ${cluster}`;
    if (cluster) return `${doing}, but ${cluster}`;
    const metastore = await this.find(METASTORE);
    // A batch's report, Livy's word on it and the verdicts of checks all go by Kafka.
    const kafka =
      (job.state === 'checking' || job.executor.startsWith('batch:')) && (await this.find('Kafka'));
    const clauses = [
      metastore && `the ${METASTORE} does not answer: ${causeOf(metastore)}`,
      kafka && `its end may be heard of late, as Kafka does not answer: ${causeOf(kafka)}`,
    ].filter(Boolean);
    return clauses.length > 0 ? `${doing}, but ${clauses.join(', and ')}` : undefined;
  }

  private async ofCluster(job: Job): Promise<string | undefined> {
    const livy = await this.find(`Livy (${clusterOf(job)})`);
    return livy && `the cluster ${clusterOf(job)} does not answer: ${causeOf(livy)}`;
  }

  private async find(dependency: string): Promise<Outage | undefined> {
    this.outages ??= findReplicas(this.db).then((replicas) => {
      const live = replicas.filter(({ silent }) => !silent);
      const outages = live.flatMap(({ readiness }) => Object.entries(readiness.outages ?? {}));
      // Of those that name one server, the earliest stays.
      return new Map(outages.sort(([, a], [, b]) => b.since.localeCompare(a.since)));
    });
    return (await this.outages).get(dependency);
  }

  private async isUnconfirmed({ runId, name }: Job): Promise<boolean> {
    this.unconfirmed ??= this.db.$queryRaw<{ job: string }[]>`
      SELECT job FROM attempts
      WHERE run_id = ${runId}::uuid AND ended_at IS NULL AND kind = 'batch' AND accepted_at IS NULL AND claimant IS NULL
        AND NOT EXISTS (SELECT FROM batch_observations WHERE attempt_id = attempts.id AND seen)`.then(
      (attempts) => new Set(attempts.map(({ job }) => job)),
    );
    return (await this.unconfirmed).has(name);
  }
}
