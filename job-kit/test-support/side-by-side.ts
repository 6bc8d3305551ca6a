/** Runs cases of side_by_side.py in one driver, under the kit. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { testSettings } from '@flintwheel/testing';

export const failedOnPurpose = expect.stringContaining('on purpose');

/** The copies of old rows are no staging: they stay for a grace, which e2e/lake tests. */
export const stagingIn = (folder) =>
  readdirSync(folder, { recursive: true }).filter((name) =>
    /(^|\/)(\.flintwheel-(?!copy-|retired)|_temporary|\.spark-staging|\.hive-staging)/.test(name),
  );

/** Gives each case's outcomes and rows, and the staging that is left once the driver has gone. */
export async function runCases(kit, cases: string[], conf = {}) {
  const job = await kit.run({
    file: kit.serve('side_by_side.py', readFileSync(join(__dirname, 'side_by_side.py'))),
    args: [join(kit.directory, 'tables'), ...cases],
    conf: {
      'spark.master': 'local[4]',
      'spark.hadoop.hive.metastore.uris': testSettings().HIVE_METASTORE_URI,
      'spark.hadoop.hive.exec.scratchdir': join(kit.directory, 'hive'),
      ...conf,
    },
  });
  if (job.code !== 0) throw new Error(job.log);
  const results = [...job.log.matchAll(/^result (.*)$/gm)].map(([, json]) => JSON.parse(json));
  return Object.fromEntries(
    results.map(({ case: name, home, ...result }) => [name, { ...result, staging: home && stagingIn(home) }]),
  );
}

/** Each day has one old row. Day a then gets 10 rows and day b 20, and the write of day c fails. */
export const afterThreeWriters = (name: string) => ({
  outcomes: ['succeeded', 'succeeded', failedOnPurpose],
  rows: name.includes('append') ? { a: 11, b: 21, c: 1 } : { a: 10, b: 20, c: 1 },
  staging: [],
});
