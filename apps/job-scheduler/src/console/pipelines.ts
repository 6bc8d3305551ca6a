import { type Activity, getOutline, listActivity } from '@flintwheel/api';
import { timeParamOf } from '@flintwheel/pipeline';
import { route } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';

const RECENT_RUNS = 12;
const MAX_VERSIONS = 500;

type ActivityRow = Omit<Activity, 'lastRunAt' | 'nextTickAt'> &
  Record<'lastRunAt' | 'nextTickAt', Date | null>;

export function serveOutlines({ service, db, definitions }: Scheduler): void {
  route(service.api, listActivity, async () => {
    const rows = await db.$queryRaw<ActivityRow[]>`
      WITH unsettled AS (
        SELECT pipeline, count(*) FILTER (WHERE state = 'waiting') AS waiting,
          count(*) FILTER (WHERE state = 'running') AS running, count(*) FILTER (WHERE state = 'blocked') AS blocked
        FROM runs WHERE ended_at IS NULL GROUP BY 1
      ), failures AS (SELECT pipeline, count(*) AS failed FROM troubles WHERE run_ended GROUP BY 1),
        outdated AS (SELECT pipeline, count(*) AS stale FROM partitions WHERE stale GROUP BY 1)
      SELECT name, coalesce(last.states, '[]') AS recent, last.at AS "lastRunAt",
        (SELECT due_at FROM timers WHERE key = 'tick ' || name AND NOT paused) AS "nextTickAt",
        coalesce(waiting, 0)::int AS waiting, coalesce(running, 0)::int AS running, coalesce(blocked, 0)::int AS blocked,
        coalesce(failed, 0)::int AS failed, coalesce(stale, 0)::int AS stale
      FROM pipelines
        LEFT JOIN unsettled ON unsettled.pipeline = name
        LEFT JOIN failures ON failures.pipeline = name
        LEFT JOIN outdated ON outdated.pipeline = name,
        LATERAL (
          SELECT json_agg(state ORDER BY id) AS states, max(created_at) AS at
          FROM (SELECT id, state, created_at FROM runs WHERE pipeline = name ORDER BY id DESC LIMIT ${RECENT_RUNS}) newest) last
      WHERE deleted_at IS NULL ORDER BY name`;
    return {
      items: rows.map((row) => ({
        ...row,
        lastRunAt: row.lastRunAt?.toISOString() ?? null,
        nextTickAt: row.nextTickAt?.toISOString() ?? null,
      })),
    };
  });

  route(service.api, getOutline, async ({ params: { name } }) => {
    const { version, definition } = await definitions.latest(name);
    const readers = await db.pipeline.findMany({
      where: { deletedAt: null, inputs: { has: name }, name: { not: name } },
      select: { name: true },
      orderBy: { name: 'asc' },
    });
    const versions = await db.pipelineVersion.findMany({
      where: { pipeline: name },
      select: { version: true, createdAt: true },
      orderBy: { version: 'desc' },
      take: MAX_VERSIONS,
    });
    return {
      name,
      version,
      description: definition.description ?? null,
      external: definition.external ?? false,
      params: definition.params,
      timeParam: timeParamOf(definition)?.name ?? null,
      jobs: definition.jobs.map((job) => job.name),
      readers: readers.map((reader) => reader.name),
      versions: versions.map((one) => ({ version: one.version, appliedAt: one.createdAt.toISOString() })),
    };
  });
}
