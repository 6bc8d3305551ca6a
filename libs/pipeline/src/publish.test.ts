import { complaints, read, withJob } from './test-support/definitions';

const CHECKS = 'checks: [{ table: t, rules: [{ notNull: id }] }]';

it.each(['sql: SELECT 1', 'file: /a.py'])('is stored for a job with %s only where it is written', (work) => {
  expect(read(withJob(`${work}, ${CHECKS}, publish: afterChecks`)).jobs[0].publish).toBe('afterChecks');
  expect(Object.keys(read(withJob(`${work}, ${CHECKS}`)).jobs[0])).not.toContain('publish');
});

it.each([
  ['sql: SELECT 1, publish: afterChecks', 'has none. Add "checks", or remove "publish".'],
  [`http: { url: "https://a.test" }, ${CHECKS}, publish: afterChecks`, 'put it on the SQL or batch job'],
  [`sql: SELECT 1, ${CHECKS}, publish: now`, 'Write one of: afterChecks.'],
  ['file: /a.py, conf: { spark.flintwheel.hold: false }', 'Flintwheel sets spark.flintwheel.* itself.'],
  ['sql: SELECT 1, conf: { spark.flintwheel.held: x }', 'Flintwheel sets spark.flintwheel.* itself.'],
])('refuses %s', (fields, complaint) => {
  expect(complaints(withJob(fields))).toEqual([expect.stringContaining(complaint)]);
});
