import type { Database } from '@flintwheel/database';
import type { Beater } from '@flintwheel/hive/keeping';
import type { Metrics, Runtime } from '@flintwheel/service';
import type { Keeper } from './keeper';

const LIVE_CONTEXT_STATES = ['requested', 'starting', 'ready'];

export function countLosses({ service, holdings, settlements }: Keeper): void {
  const lost = service.metrics.counter(
    'flintwheel_hive_transactions_lost_total',
    'Transactions that this replica found aborted under a live session, or left open by a job that succeeded.',
    ['fate'],
  );
  for (const fate of ['aborted', 'left open']) lost.add({ fate }, 0);
  holdings.onLoss = settlements.onLoss = (fate, count) => lost.add({ fate }, count);
}

/** From memory, like the beats themselves, so these are there while Postgres is down. */
export function sampleHeartbeats({ metrics, health, clock }: Runtime, beater: Beater): void {
  metrics.sample('heartbeats', () => beater.census(), {
    flintwheel_hive_holdings: {
      help: 'The transactions, and the locks that have none, which this replica beats.',
      labels: ['kind'],
      of: ({ txns, locks }) => [
        [{ kind: 'txn' }, txns],
        [{ kind: 'lock' }, locks],
      ],
    },
    flintwheel_hive_heartbeat_age_seconds: {
      help: 'The longest that one of them has gone without a beat from this replica. Absent if it has none.',
      of: ({ oldestBeatAt }) => oldestBeatAt && (clock.now().getTime() - oldestBeatAt.getTime()) / 1000,
    },
    flintwheel_hive_txn_timeout_seconds: {
      help: 'After how long without a beat the metastore aborts. Absent until the metastore has answered.',
      of() {
        const pace = health.details.heartbeats as { txnTimeoutMs: number } | undefined;
        return pace && pace.txnTimeoutMs / 1000;
      },
    },
  });
}

async function readSessions(db: Database) {
  const contexts = await db.$queryRaw<
    { cluster: string; state: string; count: number; ageSeconds: number }[]
  >`
    SELECT cluster, state::text, count(*)::int,
      extract(epoch FROM clock_timestamp() - min(requested_at))::float8 AS "ageSeconds"
    FROM contexts WHERE deleted_at IS NULL AND state::text = ANY (${LIVE_CONTEXT_STATES}::text[])
    GROUP BY cluster, state`;
  const [counts] = await db.$queryRaw<[{ seats: number; live: number; unreleasedSeconds: number | null }]>`
    SELECT (SELECT count(*)::int FROM seats WHERE released_at IS NULL) AS seats,
      (SELECT count(*)::int FROM sessions WHERE ended_at IS NULL) AS live,
      (SELECT max(extract(epoch FROM clock_timestamp() - ended_at))::float8 FROM sessions
        WHERE ended_at IS NOT NULL AND (hive_released_at IS NULL OR spark_released_at IS NULL))
        AS "unreleasedSeconds"`;
  return { contexts, ...counts };
}

/** From Postgres: every replica gives the same figures. */
export function sampleSessions(metrics: Metrics, db: Database, clusters: string[]): void {
  metrics.sample('sessions', () => readSessions(db), {
    flintwheel_contexts: {
      help: 'Warm SparkContexts.',
      labels: ['spark_cluster', 'state'],
      of: ({ contexts }) =>
        [
          ...clusters.flatMap((cluster) =>
            LIVE_CONTEXT_STATES.map((state) => ({ cluster, state, count: 0 })),
          ),
          ...contexts,
        ].map(({ cluster, state, count }) => [{ spark_cluster: cluster, state }, count]),
    },
    flintwheel_context_start_wait_seconds: {
      help: 'How long ago the oldest context that is not ready was asked for.',
      labels: ['spark_cluster'],
      of: ({ contexts }) =>
        clusters.map((name) => {
          const unready = contexts.filter(({ cluster, state }) => cluster === name && state !== 'ready');
          return [{ spark_cluster: name }, Math.max(0, ...unready.map(({ ageSeconds }) => ageSeconds))];
        }),
    },
    flintwheel_context_seats: { help: 'Spark sessions on all contexts.', of: ({ seats }) => seats },
    flintwheel_sessions: { help: 'Live sessions.', of: ({ live }) => live },
    flintwheel_session_release_wait_seconds: {
      help: 'How long ago the oldest session ended that still holds something in Hive or Spark.',
      of: ({ unreleasedSeconds }) => Math.max(0, unreleasedSeconds ?? 0),
    },
  });
}
