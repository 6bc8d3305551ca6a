/** What the services' probes know of the servers that a job depends on. */
import { findReplicas, type Job, type Queryable } from '@flintwheel/database';
import type { Outage } from '@flintwheel/service';

const METASTORE = 'Hive Metastore';

export const describeOutage = ({ since, hangs }: Outage): string =>
  `${hangs ? 'has not answered' : 'has been out of reach'} since ${since.replace(/\.\d+Z$/, 'Z')}`;

async function findOutages(db: Queryable): Promise<Map<string, Outage>> {
  const live = (await findReplicas(db)).filter(({ silent }) => !silent);
  const outages = live.flatMap(({ readiness }) => Object.entries(readiness.outages ?? {}));
  // Of those that name one server, the earliest stays.
  return new Map(outages.sort(([, a], [, b]) => b.since.localeCompare(a.since)));
}

/** For jobs that run or are being checked: a clause that names the server that is ill, if one is. */
export function outageClauses(db: Queryable): (job: Job) => Promise<string | undefined> {
  let found: Promise<Map<string, Outage>> | undefined;
  return async ({ executor }) => {
    const outages = await (found ??= findOutages(db));
    const cluster = executor.slice(executor.indexOf(':') + 1);
    const livy = outages.get(`Livy (${cluster})`);
    if (livy) return `Livy of the cluster ${cluster} ${describeOutage(livy)}`;
    const metastore = outages.get(METASTORE);
    return metastore && `the ${METASTORE} ${describeOutage(metastore)}`;
  };
}
