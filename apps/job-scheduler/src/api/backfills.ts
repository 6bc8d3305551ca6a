import { type BackfillRequest, cancelBackfill, getBackfill, listBackfills } from '@flintwheel/api';
import { MAX_UNCONFIRMED_PARTITIONS, planBackfill, startBackfill } from '@flintwheel/api';
import type { Backfill } from '@flintwheel/database';
import { type Loop, Refusal, route } from '@flintwheel/service';
import { noteAction } from '../history';
import type { Scheduler } from '../scheduler';
import { rangeOf, waitsForOwnPast } from '../triggers/backfills/plan';
import { previewBackfill } from '../triggers/backfills/preview';
import { viewBackfill } from '../triggers/backfills/view';
import { warnOfFarTime } from '../triggers/far-times';
import { planOf, refuseIfChanged } from '../triggers/plans';
import { prepareRequest } from '../triggers/run-requests';
import { serveAction } from './actions';

const subjectOf = ({ id, pipeline, from, to }: Pick<Backfill, 'id' | 'pipeline' | 'from' | 'to'>) => ({
  pipeline,
  backfillId: id,
  detail: `${from} to ${to}`,
});

export function serveBackfills(scheduler: Scheduler, feeder: Loop): void {
  const { service, db, definitions } = scheduler;
  const { api } = service;

  async function plan({ pipeline, filter, order, onlyMissing, ...ends }: BackfillRequest) {
    const [from, to] = [ends.from.trim(), ends.to.trim()];
    const stored = await definitions.latest(pipeline);
    const newestFirst = order === 'newest' && !waitsForOwnPast(stored.definition);
    const row = { pipeline, version: stored.version, from, to, filter, newestFirst, onlyMissing };
    const range = rangeOf(stored.definition, row);
    const [first] = range;
    if (!first)
      throw new Refusal(
        'invalid',
        `The schedule of ${pipeline} has no tick from ${from} to ${to}. Widen the range.`,
      );
    // Whatever would refuse every run is told now.
    await prepareRequest(definitions, stored, first, { trigger: 'backfill' });
    return { stored, row, range };
  }

  async function view(id: string) {
    const backfill = await db.backfill.findUnique({ where: { id } });
    if (backfill) return viewBackfill(db, definitions, backfill);
    throw new Refusal('not-found', `There is no backfill ${id}. List them with \`flintwheel backfills\`.`);
  }

  route(api, planBackfill, async ({ body }) => {
    const { stored, row, range } = await plan(body);
    const order = row.newestFirst ? ('newest' as const) : ('oldest' as const);
    const { premises, warnings, ...preview } = await previewBackfill(
      scheduler,
      stored,
      range,
      row.onlyMissing,
    );
    const [last] = range.from(range.count - 1);
    const ends = [preview.items[0]?.params ?? {}, last ?? {}];
    warnings.push(...ends.flatMap((params) => warnOfFarTime(stored.definition, params, service.clock.now())));
    if (order !== body.order)
      warnings.push(`${body.pipeline} waits for its own past, so the oldest runs first.`);
    return {
      ...preview,
      total: range.count,
      order,
      plan: planOf(premises),
      warnings: [...new Set(warnings)],
    };
  });

  serveAction(scheduler, startBackfill, async ({ body }, author) => {
    const id = author.callId;
    const { stored, row, range } = await plan(body);
    const preview =
      body.plan === undefined ? undefined : await previewBackfill(scheduler, stored, range, row.onlyMissing);
    // Only after the preview, which may have seen the backfill that this same call made, on any replica.
    if ((await db.backfill.count({ where: { id } })) > 0) return view(id);
    if (body.plan !== undefined && preview) refuseIfChanged(body.plan, preview.premises);
    if (range.count > MAX_UNCONFIRMED_PARTITIONS && !body.confirmed) {
      const detail = `The range has ${range.count} partitions, over ${MAX_UNCONFIRMED_PARTITIONS}.`;
      throw new Refusal('unprocessable', `${detail} Send "confirmed": true to run them.`, {
        total: range.count,
      });
    }
    const at = service.clock.now();
    await db.$transaction(async (tx) => {
      const data = { ...row, id, total: range.count, createdAt: at };
      const { count } = await tx.backfill.createMany({ data, skipDuplicates: true });
      if (count > 0) await noteAction(tx, author, { at, kind: 'backfill', ...subjectOf(data) });
    });
    const started = await view(id);
    feeder.wake();
    return started;
  });

  route(api, listBackfills, async ({ query: { pipeline, after, limit } }) => {
    const where = { pipeline, id: { lt: after } };
    const found = await db.backfill.findMany({ where, orderBy: { id: 'desc' }, take: limit + 1 });
    const items = [];
    for (const backfill of found.slice(0, limit)) items.push(await viewBackfill(db, definitions, backfill));
    return { items, next: found.length > limit ? (items.at(-1)?.id ?? null) : null };
  });

  route(api, getBackfill, ({ params }) => view(params.id));

  serveAction(scheduler, cancelBackfill, async ({ params: { id } }, author) => {
    await db.$transaction(async (tx) => {
      const where = { id, endedAt: null, cancelled: false };
      const [backfill] = await tx.backfill.updateManyAndReturn({ where, data: { cancelled: true } });
      if (backfill)
        await noteAction(tx, author, {
          at: service.clock.now(),
          kind: 'cancel-backfill',
          ...subjectOf(backfill),
        });
    });
    const cancelled = await view(id);
    feeder.wake();
    return cancelled;
  });
}
