import type { Definition, Job } from '../definition';
import type { Shape } from '../reading/fields';
import type { JobKind } from '../reading/job-reader';
import { commonFields, ownFields } from '../reading/schema';
import { reachOf } from '../templates/reach';
import { batch } from './batch';
import { http } from './http';
import { sql } from './sql';

/** A stored definition may hold a kind that only a newer build knows. */
export const KINDS = { batch, sql, http } as unknown as Record<string, JobKind<Job, Shape>>;

export const defaultFields = { ...commonFields, ...batch.fields };
export const jobFields = {
  ...commonFields,
  ...(Object.assign({}, ...Object.values(KINDS).map(({ fields }) => fields)) as object),
  ...ownFields,
};

export const runsOnCluster = (job: Job): boolean => KINDS[job.kind]?.onCluster ?? true;

export function secretNames(def: Definition): string[] {
  const templates = new Set([
    def.alerts?.webhook ?? '',
    ...def.jobs.flatMap((job) => [
      ...Object.values(job.conf),
      ...(KINDS[job.kind]?.templatesOf?.(def, job) ?? []),
    ]),
  ]);
  return [...new Set([...templates].flatMap((template) => [...reachOf(def, template).secrets]))].sort();
}
