// The definitions that a release is given. Each later release reads them from the database.
export const loadScript = (version: number) => `print("load, version ${version}")\n`;

export const sales = (version: number) => `
name: sales
description: Version ${version}, für Umsätze
params: { date: { type: date } }
vars: { day: "{{ date | date: '%Y%m%d' }}" }
alerts: { webhook: "{{ secrets.HOOK }}" }
defaults: { timeout: 6h }
jobs:
  load:
    file: ./load.py
    args: ["{{ day }}"]
    conf: { spark.shop.password: "{{ secrets.SHOP }}" }
    deadline: 12h
  report:
    needs: [load]
    file: ./load.py
    args: [version-${version}, "{{ day }}"]
    conf: { spark.shop.password: "{{ secrets.SHOP }}" }
`;

const batch = { file: 'hdfs:///jobs/job.py' };
const byDate = { date: { type: 'date' } };

/** The view has as many rows below a date's day as that day's number. */
const totals = (name: string, pool: string) => ({
  name,
  params: byDate,
  jobs: {
    count: {
      cluster: 'spark',
      pool,
      sql: `CREATE VIEW IF NOT EXISTS upgrade_numbers AS SELECT id FROM range(100);
        SELECT count(*) AS n, :date AS day FROM upgrade_numbers WHERE id < day(:date)`,
      checks: [
        {
          table: 'upgrade_numbers',
          where: 'id < day(:date)',
          rules: [{ rowCount: { min: 5 } }, { change: 'rowCount', maxPercent: 900 }],
        },
      ],
    },
    publish: { ...batch, needs: ['count'], args: ['{{ jobs.count.output.n }}'] },
  },
});

export const others = (topic: string) => [
  totals('totals', 'sql'),
  // The job kit cannot run R, so these go by Livy's word alone.
  ...['plain', 'plain-observed', 'plain-in-outbox', 'plain-lost'].map((name) => ({
    name,
    jobs: { first: { file: 'hdfs:///jobs/job.R' }, second: { ...batch, needs: ['first'] } },
  })),
  { name: 'retrying', jobs: { job: { ...batch, retries: 1, retryDelay: '55s' } } },
  { name: 'history', params: byDate, maxActiveRuns: 2, jobs: { job: { ...batch, pool: 'narrow' } } },
  { name: 'rates', external: true, params: byDate },
  { name: 'priced', params: byDate, waitsFor: ['rates'], jobs: { job: batch } },
  { name: 'minutely', schedule: { cron: '* * * * *', catchUp: 'all' }, jobs: { job: batch } },
  { name: 'requested', params: { shop: {} }, jobs: { job: batch } },
  { name: 'paused', jobs: { job: batch } },
  { name: 'removed', jobs: { job: batch } },
  {
    name: 'landed',
    params: { shop: {} },
    triggers: [{ topic, params: { shop: '{{ event.shop }}' } }],
    jobs: { job: batch },
  },
];

export const runRequested = (id: string, pipeline: string, params = {}) =>
  JSON.stringify({
    specversion: '1.0',
    id,
    source: '/erp',
    type: 'flintwheel.run.requested',
    data: { pipeline, params },
  });
