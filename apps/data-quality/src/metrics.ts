import type { Verdict } from '@flintwheel/checks';
import type { Database } from '@flintwheel/database';
import type { Metrics } from '@flintwheel/service';

const OUTCOMES: Verdict['outcome'][] = ['pass', 'warn', 'fail', 'error', 'no-data'];

const countersOf = (metrics: Metrics) => ({
  verdicts: metrics.counter('flintwheel_check_verdicts_total', 'Verdicts that this replica stored.', [
    'outcome',
  ]),
  rules: metrics.counter('flintwheel_check_rules_total', 'The results of the rules in them.', ['outcome']),
});

export function countVerdict(metrics: Metrics, verdict: Verdict): void {
  const { verdicts, rules } = countersOf(metrics);
  verdicts.add({ outcome: verdict.outcome });
  for (const { outcome } of verdict.rules) rules.add({ outcome });
}

const readRounds = (db: Database) => db.$queryRaw<[{ pending: number; interrupted: number }]>`
  SELECT count(*)::int AS pending, count(c.interruption)::int AS interrupted
  FROM jobs j LEFT JOIN check_claims c ON (c.attempt_id, c.round, c.duty) = (j.attempt_id, j.check_round, 'checks')
  WHERE j.state = 'checking' AND j.check_round >= 1 AND j.hold IS NULL AND NOT j.blocked`;

export function exposeMetrics(metrics: Metrics, db: Database): void {
  for (const counter of Object.values(countersOf(metrics)))
    for (const outcome of OUTCOMES) counter.add({ outcome }, 0);
  metrics.sample('checks', async () => (await readRounds(db))[0], {
    flintwheel_checks_pending: { help: 'Jobs that wait for a verdict.', of: ({ pending }) => pending },
    flintwheel_checks_interrupted: {
      help: 'Those of them whose checks broke off, and are tried again.',
      of: ({ interrupted }) => interrupted,
    },
  });
}
