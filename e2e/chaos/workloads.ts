import type { JobPlan } from '@flintwheel/testing/history';
import { ALWAYS, dueStates, type Fate, type Pipeline, planRun, type Workload } from './plan';
import { between, oneOf, seeded } from './random';
import { FAR } from './world';

const ETL: Pipeline = {
  name: 'etl',
  jobs: {
    extract: { needs: [], pool: 'wide', retries: 2 },
    left: { needs: ['extract'], pool: 'wide' },
    right: { needs: ['extract'], pool: 'wide', retries: 1 },
    join: { needs: ['left', 'right'], pool: 'wide' },
    publish: { needs: ['join'], pool: 'wide', retries: 1 },
    alarm: { needs: ['join'], pool: 'wide', when: 'failed' },
    tidy: { needs: ['publish'], pool: 'wide', when: 'always' },
  },
};

const LEDGER: Pipeline = {
  name: 'ledger',
  jobs: {
    post: { needs: [], pool: 'narrow', mutex: 'books', retries: 1 },
    audit: { needs: [], pool: 'narrow' },
    close: { needs: ['post', 'audit'], pool: 'wide', mutex: 'books' },
  },
};

const FEED: Pipeline = {
  name: 'feed',
  jobs: {
    pull: { needs: [], pool: 'narrow', cluster: FAR, retries: 1 },
    store: { needs: ['pull'], pool: 'wide' },
  },
};

const DIGEST: Pipeline = {
  name: 'digest',
  waitsFor: 'feed',
  jobs: {
    sum: { needs: [], pool: 'wide', mayRepeat: true },
    send: { needs: ['sum'], pool: 'wide' },
  },
};

export function scriptedWorkload(seed: string): Workload {
  return {
    pipelines: [ETL, LEDGER, FEED, DIGEST],
    poolSizes: { wide: 300, narrow: 6 },
    runsOf(n) {
      const random = seeded(seed, `run ${n}`);
      const chance = (percent: number) => random(100) < percent;
      const fateOf = ({ pool, mutex, retries = 0, mayRepeat }: JobPlan): Fate => {
        // Few of these run at once, so long ones would set the pace of the whole trial.
        const isScarce = pool === 'narrow' || mutex !== undefined;
        const durationMs = between(random, isScarce ? [0, 300] : chance(3) ? [3000, 8000] : [0, 1000]);
        if (mayRepeat) return { durationMs, failures: 0 };
        const failures = chance(2) ? ALWAYS : retries > 0 && chance(12) ? between(random, [1, retries]) : 0;
        return { durationMs, failures, diesSilently: !isScarce && chance(10) };
      };
      const via = chance(25) ? 'kafka' : 'api';
      if (chance(85)) {
        const cancel = { afterMs: random(3000), onceStarted: chance(50) };
        const isCancelled = via === 'api' && chance(10);
        return [planRun(chance(3) ? LEDGER : ETL, n, via, fateOf, isCancelled ? cancel : undefined)];
      }
      const feed = planRun(FEED, n, via, fateOf);
      // The reader of a failed input must never start, so it is not in the plan.
      if (Object.values(dueStates(feed)).includes('failed')) return [feed];
      return [planRun(DIGEST, n, oneOf(random, ['api', 'inputs'] as const), fateOf), feed];
    },
  };
}

// A fault that breaks the download of the kit fails an attempt before its code starts, and costs a retry.
const onSpark = (job: Partial<JobPlan> = {}): JobPlan => ({ needs: [], pool: 'spark', retries: 2, ...job });

const GATED: Pipeline = {
  name: 'gated',
  jobs: { load: onSpark({ gated: true }), publish: onSpark({ needs: ['load'], mutex: 'books' }) },
};
const SLOW: Pipeline = { name: 'slow', jobs: { wait: onSpark(), never: onSpark({ needs: ['wait'] }) } };
const SOURCE: Pipeline = { name: 'source', jobs: { pull: onSpark({ mutex: 'books' }) } };
const READER: Pipeline = { name: 'reader', waitsFor: 'source', jobs: { sum: onSpark() } };

/** So few runs that each case comes in turn, not by chance. */
export function realWorkload(seed: string): Workload {
  return {
    pipelines: [GATED, SLOW, SOURCE, READER],
    poolSizes: { spark: 2 },
    runsOf(n) {
      const random = seeded(seed, `run ${n}`);
      const fate = (more?: Partial<Fate>) => () => ({
        durationMs: between(random, [2000, 6000]),
        failures: 0,
        ...more,
      });
      switch (n % 4) {
        case 0:
          return [planRun(GATED, n, 'api', fate({ badData: true }))];
        case 1:
          return [
            planRun(SLOW, n, 'api', fate({ durationMs: 25_000 }), { afterMs: 1000, onceStarted: true }),
          ];
        case 2:
          return [planRun(GATED, n, 'kafka', fate())];
        default:
          return [planRun(READER, n, 'inputs', fate()), planRun(SOURCE, n, 'api', fate({ failures: 1 }))];
      }
    },
  };
}
