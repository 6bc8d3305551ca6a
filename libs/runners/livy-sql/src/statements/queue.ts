// A session's statements in Postgres. They run one after the other, and any keeper can take one up.
import { randomUUID } from 'node:crypto';
import { type Database, type Statement, storableText } from '@flintwheel/database';
import { Refusal } from '@flintwheel/service';
import type { ScriptStatement } from '@flintwheel/sql';
import type { QueryResult } from '../types';

const MAX_WAITING = 1000;
const RESULTS_KEPT = 1000;

export type Outcome = { result: QueryResult } | { error: string; losesSeat?: boolean };

export class StatementQueue {
  constructor(private readonly db: Database) {}

  add(handle: string, script: ScriptStatement[], maxRows: number): Promise<Statement> {
    return this.db.$transaction(async (tx) => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('flintwheel statements'), hashtext(${handle}))`;
      if ((await tx.statement.count({ where: { handle, state: 'running' } })) >= MAX_WAITING)
        throw new Refusal(
          'conflict',
          `The session has ${MAX_WAITING} statements waiting. Let some finish first.`,
        );
      const newestFirst = {
        where: { handle },
        orderBy: { firstStep: 'desc' },
        select: { lastStep: true },
      } as const;
      const firstStep = ((await tx.statement.findFirst(newestFirst))?.lastStep ?? -1) + 1;
      const oldest = await tx.statement.findFirst({ ...newestFirst, skip: RESULTS_KEPT });
      if (oldest)
        await tx.statement.deleteMany({
          where: { handle, state: { not: 'running' }, lastStep: { lte: oldest.lastStep } },
        });
      const lastStep = firstStep + script.length - 1;
      return tx.statement.create({
        data: {
          id: randomUUID(),
          handle,
          firstStep,
          lastStep,
          maxRows,
          script: JSON.stringify(script),
          state: 'running',
        },
      });
    });
  }

  async get(handle: string, id: string): Promise<Statement> {
    const isUuid = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(id);
    const statement = isUuid && (await this.db.statement.findUnique({ where: { id, handle } }));
    if (statement) return statement;
    throw new Refusal(
      'not-found',
      `Session ${handle} has no statement ${JSON.stringify(id)}. It keeps its latest ${RESULTS_KEPT}.`,
    );
  }

  async sessionsWithWork(): Promise<string[]> {
    const groups = await this.db.statement.groupBy({ by: ['handle'], where: { state: 'running' } });
    return groups.map(({ handle }) => handle);
  }

  /** The oldest that has not ended, tied for good to the session's seat or to a new one. */
  async next(handle: string): Promise<(Statement & { seatId: string }) | undefined> {
    await this.db.$executeRaw`
      UPDATE statements SET seat_id = coalesce(
        (SELECT id FROM seats WHERE handle = ${handle}::uuid AND released_at IS NULL LIMIT 1), id)
      WHERE seat_id IS NULL AND id = (
        SELECT id FROM statements WHERE handle = ${handle}::uuid AND state = 'running' ORDER BY first_step LIMIT 1)`;
    const statement = await this.db.statement.findFirst({
      where: { handle, state: 'running', seatId: { not: null } },
    });
    return statement?.seatId ? { ...statement, seatId: statement.seatId } : undefined;
  }

  /** The first outcome stands. */
  async finish({ id, seatId }: Statement, outcome: Outcome): Promise<void> {
    const ending =
      'result' in outcome
        ? ({ state: 'succeeded', result: JSON.stringify(outcome.result) } as const)
        : ({ state: 'failed', error: storableText(outcome.error) } as const);
    await this.db.$transaction(async (tx) => {
      const { count } = await tx.statement.updateMany({
        where: { id, state: 'running' },
        data: { ...ending, script: '[]' },
      });
      if (count === 1 && 'error' in outcome && outcome.losesSeat)
        await tx.$executeRaw`UPDATE seats SET released_at = now(), carried = NULL WHERE id = ${seatId}::uuid`;
    });
  }

  /** One that has not had its turn ends at once. */
  async requestCancel(id: string): Promise<void> {
    await this.db.statement.updateMany({
      where: { id, state: 'running', seatId: null },
      data: { state: 'failed', error: CANCELLED, script: '[]' },
    });
    await this.db.statement.updateMany({ where: { id, state: 'running' }, data: { cancelled: true } });
  }

  async isCancelled(id: string): Promise<boolean> {
    return (await this.db.statement.count({ where: { id, cancelled: true } })) > 0;
  }

  async forget(handle: string): Promise<void> {
    await this.db.statement.deleteMany({ where: { handle } });
  }
}

export const CANCELLED = 'The statement was cancelled.';
