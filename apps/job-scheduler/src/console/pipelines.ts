import { type Activity, getOutline, listActivity } from '@flintwheel/api';
import { type Definition, ticksAfter, timeParamOf } from '@flintwheel/pipeline';
import { route } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';
import { startsByInputs } from '../triggers/inputs/awaited';

const RECENT_RUNS = 12;
const MAX_VERSIONS = 500;
const TICKS_SHOWN = 3;

type ActivityRow = Omit<Activity, 'lastRunAt' | 'nextTickAt'> &
  Record<'lastRunAt' | 'nextTickAt', Date | null> & { version: number; paused: boolean };

function nextTicks(definition: Definition, now: Date, count: number): string[] {
  const ticks: string[] = [];
  for (const { at } of ticksAfter(definition, now)) if (ticks.push(at.toISOString()) >= count) break;
  return ticks;
}

export function serveOutlines({ service, db, definitions }: Scheduler): void {
  route(service.api, listActivity, async () => {
    const rows = await db.$queryRaw<ActivityRow[]>`
      WITH unsettled AS (
        SELECT pipeline, count(*) FILTER (WHERE state = 'waiting') AS waiting,
          count(*) FILTER (WHERE state = 'running') AS running, count(*) FILTER (WHERE state = 'blocked') AS blocked
        FROM runs WHERE ended_at IS NULL GROUP BY 1
      ), failures AS (SELECT pipeline, count(*) AS failed FROM troubles WHERE run_ended GROUP BY 1),
        outdated AS (SELECT pipeline, count(*) AS stale FROM partitions WHERE stale GROUP BY 1)
      SELECT name, latest_version AS version, paused, coalesce(last.states, '[]') AS recent, last.at AS "lastRunAt",
        (SELECT due_at FROM timers WHERE key = 'tick ' || name AND NOT paused) AS "nextTickAt",
        coalesce(waiting, 0)::int AS waiting, coalesce(running, 0)::int AS running, coalesce(blocked, 0)::int AS blocked,
        coalesce(failed, 0)::int AS failed, coalesce(stale, 0)::int AS stale
      FROM pipelines
        LEFT JOIN unsettled ON unsettled.pipeline = name
        LEFT JOIN failures ON failures.pipeline = name
        LEFT JOIN outdated ON outdated.pipeline = name,
        LATERAL (
          SELECT json_agg(CASE WHEN waived AND state = 'succeeded' THEN 'waived' ELSE state::text END ORDER BY id) AS states, max(created_at) AS at
          FROM (SELECT id, state, waived, created_at FROM runs WHERE pipeline = name ORDER BY id DESC LIMIT ${RECENT_RUNS}) newest) last
      WHERE deleted_at IS NULL ORDER BY name`;
    const items: Activity[] = [];
    for (const { version, paused, ...row } of rows) {
      const definition = paused ? (await definitions.get(row.name, version)).definition : undefined;
      // A paused pipeline has no timer to tell it.
      const [pausedTick] = definition ? nextTicks(definition, service.clock.now(), 1) : [];
      items.push({
        ...row,
        lastRunAt: row.lastRunAt?.toISOString() ?? null,
        nextTickAt: pausedTick ?? row.nextTickAt?.toISOString() ?? null,
      });
    }
    return { items };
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
      timezone: definition.timezone ?? 'UTC',
      nextTicks: nextTicks(definition, service.clock.now(), TICKS_SHOWN),
      startedBy: [
        ...(definition.schedule ? (['its schedule'] as const) : []),
        ...(startsByInputs(definition) ? (['its inputs'] as const) : []),
        ...(definition.triggers.length > 0 ? (['messages'] as const) : []),
      ],
      jobs: definition.jobs.map((job) => job.name),
      readers: readers.map((reader) => reader.name),
      versions: versions.map((one) => ({ version: one.version, appliedAt: one.createdAt.toISOString() })),
    };
  });
}
