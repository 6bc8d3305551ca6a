// Publishes an attempt's tables one by one, in the order in which they were first written. Each publish is
// atomic and safe to repeat, so a try goes on from what is stored, whoever made the last one.
import type { Database, HeldTable } from '@flintwheel/database';
import type { Round } from '../assignments';
import { type Ending, endPublication, mayPublish } from './publications';
import { type HeldContext, type Settle, tablesOf } from './sessions';

/** Undefined if the round is no longer this try's to end. */
async function publishTables(db: Database, round: Round, settle: Settle): Promise<Ending | undefined> {
  const { attemptId } = round;
  const begunRounds = await db.publication.findMany({ where: { attemptId, begun: true } });
  const tables = await tablesOf(db, attemptId);
  const left = tables.filter(({ published }) => !published);

  async function stopAt(verb: 'vet' | 'publish', table: HeldTable): Promise<Ending | undefined> {
    const settled = await settle(verb, table);
    if (settled.outcome === 'done') return undefined;
    // A table may be published without the record of it, but only the first that is left.
    const isUntouched = table === tables[0] || (verb === 'vet' && begunRounds.length === 0);
    const published = tables.filter((one) => one.published).map(({ name }) => name);
    return {
      outcome: settled.outcome === 'conflict' && isUntouched ? 'conflict' : 'failed',
      failure: { table: table.name, cause: settled.cause, published },
      begun: verb === 'publish',
    };
  }

  const hasBegun = begunRounds.some((begun) => begun.round === round.round);
  for (const table of left.length > 1 && !hasBegun ? left : []) {
    const ending = await stopAt('vet', table);
    if (ending) return ending;
  }
  for (const table of left) {
    if (!(await mayPublish(db, round))) return undefined;
    const ending = await stopAt('publish', table);
    if (ending) return ending;
    table.published = true;
    await db.heldTable.updateMany({
      where: { attemptId, position: table.position },
      data: { published: true },
    });
  }
  return { outcome: 'published', begun: true };
}

export function publish(
  { runtime, db, sessions }: HeldContext,
  round: Round,
  signal: AbortSignal,
): Promise<void> {
  return sessions.use(round, signal, async (settle) => {
    const ending = await publishTables(db, round, settle);
    // Before the session closes, which nobody need wait for.
    if (ending) await endPublication(runtime, db, round, ending);
  });
}
