import { type BackfillView, RUN_STATES } from '@flintwheel/api';
import type { Backfill, Prisma, Queryable } from '@flintwheel/database';
import { Causes, type Definitions } from '@flintwheel/runs';

type Counts = BackfillView['runs'];

export async function countRuns(db: Queryable, backfillId: string): Promise<Counts> {
  const groups = await db.run.groupBy({ by: 'state', where: { backfillId }, _count: true });
  const countOf = new Map(groups.map(({ state, _count }) => [state, _count]));
  return Object.fromEntries(RUN_STATES.map((state) => [state, countOf.get(state) ?? 0])) as Counts;
}

function stateOf(
  { endedAt, cancelled, problem, position, total }: Backfill,
  runs: Counts,
): BackfillView['state'] {
  if (!endedAt) return 'running';
  // A cancel that came after its last run had ended has changed nothing.
  if (cancelled && (position < total || runs.cancelled > 0)) return 'cancelled';
  return problem === null && runs.failed + runs.cancelled === 0 ? 'succeeded' : 'failed';
}

/** While nothing of it runs: what its next run waits for, or else, if none is ready, its oldest. */
async function holdUpOf(db: Queryable, definitions: Definitions, backfillId: string) {
  const oldest = (where: Prisma.RunWhereInput) =>
    db.run.findFirst({ where: { backfillId, ...where }, orderBy: { id: 'asc' } });
  const run =
    (await oldest({ state: 'waiting', OR: [{ hold: null }, { hold: 'admission' }] })) ??
    (await oldest({ state: { in: ['waiting', 'blocked'] } }));
  return run && { runId: run.id, ...(await new Causes(db, definitions).ofRun(run)) };
}

export async function viewBackfill(
  db: Queryable,
  definitions: Definitions,
  backfill: Backfill,
): Promise<BackfillView> {
  const { id, pipeline, from, to, onlyMissing, problem, endedAt } = backfill;
  const runs = endedAt ? (backfill.finalCounts as Counts) : await countRuns(db, id);
  const made = Object.values(runs).reduce((sum, count) => sum + count);
  // Runs are committed before the position that counts them.
  const reached = Math.max(made, Number(backfill.position));
  return {
    id,
    pipeline,
    from,
    to,
    filter: backfill.filter as Record<string, string[]>,
    order: backfill.newestFirst ? 'newest' : 'oldest',
    onlyMissing,
    state: stateOf(backfill, runs),
    cancelling:
      backfill.cancelled &&
      !endedAt &&
      (reached < backfill.total || runs.waiting + runs.running + runs.blocked > 0),
    total: Number(backfill.total),
    pending: Number(backfill.total) - reached,
    passedOver: reached - made,
    runs,
    problem,
    heldUp: endedAt || runs.running > 0 ? null : await holdUpOf(db, definitions, id),
    createdAt: backfill.createdAt.toISOString(),
    endedAt: endedAt?.toISOString() ?? null,
  };
}
