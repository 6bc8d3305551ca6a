// One product, and so one Spark context at a time, for all the tests of SQL jobs.
import { startProduct } from '../../harness';
import { connectTo, define, PATIENCE_MS, startForSql, uniqueName } from '../../harness/warm-sql';

export let product, lib;

export function useProduct(): void {
  beforeAll(async () => {
    product = await startProduct({
      services: { 'job-scheduler': 2, 'heartbeat-keeper': 1 },
      kit: false,
      start: false,
    });
    await startForSql(product.service('job-scheduler'), product.service('heartbeat-keeper'));
    lib = connectTo(product);
    await lib.query('SELECT 1');
  });
  afterAll(() => lib.close());
}

/** Stores a pipeline, and gives a way to start it. */
export async function pipeline(definition, files?) {
  const name = uniqueName('sql');
  if (files) await product.apply(JSON.stringify({ name, ...definition }), files);
  else await define(product, { name, ...definition });
  return async (params = {}) => (await product.run(name, params)).id;
}
export const start = async (jobs) => (await pipeline({ jobs }))();
const jobsOf = (run) => Object.fromEntries(run.jobs.map((job) => [job.name, job]));
export const ended = async (id, state) => jobsOf(await product.waitForRun(id, state, PATIENCE_MS));
export const rowsOf = async (sql) => (await lib.query(sql)).rows;

/** Runs statements in one new session, and gives the rows of each. */
export const inSession = (statements: string[]) =>
  lib.spark.withSession({ cluster: 'default' }, async (session) => {
    const results = [];
    for (const statement of statements) results.push((await session.query(statement)).rows);
    return results;
  });
