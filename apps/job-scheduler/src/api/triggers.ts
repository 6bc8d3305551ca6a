/** What has not run and why, what is stale, and its repair. */
import { type AwaitedPartition, explainPartition, listAwaited, listSkippedTicks } from '@flintwheel/api';
import { type DataState, listStale, startRepair } from '@flintwheel/api';
import { type Params, parseParams, partitionKey } from '@flintwheel/pipeline';
import { Causes, dataState, requiredInputs, standingRunId } from '@flintwheel/runs';
import { route } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';
import { warnOfFarTime } from '../triggers/far-times';
import { findLacks } from '../triggers/inputs/awaited';
import * as repairs from '../triggers/repair/repair';
import { refusingBadParams } from '../triggers/run-requests';
import { serveAction } from './actions';

const MAX_LACKS_TOLD = 5;

export function serveTriggers(scheduler: Scheduler): void {
  const { service, db, definitions, views } = scheduler;
  const { api } = service;

  route(api, listSkippedTicks, async ({ params: { name: pipeline }, query: { after, limit } }) => {
    await definitions.latest(pipeline);
    const where = { pipeline, id: { lt: after === undefined ? undefined : BigInt(after) } };
    const found = await db.skippedTicks.findMany({ where, orderBy: { id: 'desc' }, take: limit + 1 });
    const held = await db.heldRequest.findMany({
      where: { pipeline },
      orderBy: { dueAt: 'asc' },
      take: limit,
    });
    return {
      items: found.slice(0, limit).map(({ firstAt, lastAt, count, params, reason, remedy }) => ({
        firstAt: firstAt.toISOString(),
        lastAt: lastAt.toISOString(),
        count,
        params: params as Params | null,
        reason,
        remedy,
      })),
      next: found.length > limit ? String(found[limit - 1]?.id) : null,
      held: held.map(({ scope, dueAt, params }) => ({
        dueAt: dueAt.toISOString(),
        params: params as Params,
        trigger: scope === 'tick' ? ('schedule' as const) : ('kafka' as const),
      })),
    };
  });

  route(api, listAwaited, async ({ query: { pipeline, limit } }) => {
    if (pipeline !== undefined) await definitions.latest(pipeline);
    const rows = await db.$queryRaw<
      { pipeline: string; params: Params; since: Date; paused: boolean; total: number }[]
    >`
      SELECT pipeline, params, since, (SELECT paused FROM pipelines WHERE name = pipeline), (count(*) OVER ())::int AS total FROM awaited_partitions a
      WHERE pipeline = coalesce(${pipeline ?? null}, pipeline)
        AND NOT EXISTS (SELECT FROM partitions WHERE pipeline = a.pipeline AND key = a.key)
      ORDER BY since, pipeline, key LIMIT ${limit}`;
    const items: AwaitedPartition[] = [];
    for (const { pipeline, params, since, paused } of rows) {
      const stored = await definitions.findLatest(pipeline);
      const inputs = stored ? await requiredInputs(definitions, stored.definition, params) : [];
      const found = await findLacks(db, inputs, MAX_LACKS_TOLD);
      const lacks = found.map((lack) => ({ pipeline: lack.pipeline, params: lack.params }));
      items.push({
        pipeline,
        params,
        since: since.toISOString(),
        paused,
        lacks,
        lackCount: found[0]?.count ?? 0,
      });
    }
    return { items, total: rows[0]?.total ?? 0 };
  });

  route(api, explainPartition, async ({ body: { pipeline, params: given } }) => {
    const { definition } = await definitions.latest(pipeline);
    const params = refusingBadParams(() => parseParams(definition, given));
    const [partition] = await db.$queryRaw<{ runId: string; data: DataState; intact: boolean }[]>`
      SELECT ${standingRunId} AS "runId", ${dataState} AS data, intact FROM partitions p
      WHERE pipeline = ${pipeline} AND key = ${partitionKey(params)}`;
    const facts = {
      params,
      data: partition?.data ?? 'missing',
      warnings: warnOfFarTime(definition, params, service.clock.now()),
    };
    if (!partition) {
      const cause = await new Causes(db, definitions).ofUnstarted(pipeline, params);
      return { ...facts, id: null, state: 'waiting' as const, ...cause, jobs: [] };
    }
    if (await db.run.count({ where: { id: partition.runId } }))
      return { ...facts, ...(await views.explain(partition.runId)) };
    const state = partition.intact ? ('succeeded' as const) : ('failed' as const);
    return {
      ...facts,
      id: null,
      state,
      reason: 'ran too long ago for its run to be kept',
      remedy: null,
      jobs: [],
    };
  });

  route(api, listStale, ({ query }) => repairs.listStale(scheduler, query, query.limit));
  serveAction(scheduler, startRepair, ({ body }, author) => repairs.repair(scheduler, body, author));
}
