import { cancelStatement, getStatement, type StatementView, submitStatement } from '@flintwheel/api';
import type { Statement } from '@flintwheel/database';
import { type QueryResult, SparkError, type SparkSessions } from '@flintwheel/livy-sql';
import { StatementFollower, StatementQueue } from '@flintwheel/livy-sql/keeping';
import { Refusal } from '@flintwheel/service';
import { prepareScript, SqlTextError } from '@flintwheel/sql';
import type { Keeper } from '../keeper';

const CLOSE_PATIENCE_MS = 30_000;
const NO_ROWS: QueryResult = { columns: [], rows: [], truncated: false };

export function serveStatements(keeper: Keeper, spark: SparkSessions): void {
  const { service, db, routes } = keeper;
  const queue = new StatementQueue(db);
  const runner = new StatementFollower(service, db, spark, queue);

  const view = ({ id, state, result, error }: Statement): StatementView => ({
    id,
    state,
    ...(result === null ? NO_ROWS : (JSON.parse(result) as QueryResult)),
    error: error && service.secrets.mask(error),
  });

  routes.session(submitStatement, async ({ body: { sql, params, maxRows } }, { handle, cluster }) => {
    try {
      spark.clusters.livy(cluster);
      const { id, state } = await queue.add(handle, prepareScript(sql, params), maxRows);
      runner.follow(handle);
      return { id, state };
    } catch (error) {
      throw error instanceof SqlTextError || error instanceof SparkError
        ? new Refusal('invalid', error.message)
        : error;
    }
  });

  routes.session(getStatement, async ({ params: { id } }, { handle }) => view(await queue.get(handle, id)));

  routes.session(cancelStatement, async ({ params: { id } }, { handle }) => {
    await queue.requestCancel((await queue.get(handle, id)).id);
    return { id, state: (await queue.get(handle, id)).state };
  });

  keeper.describers.push(async ({ handle }) => {
    const seat = await db.seat.findFirst({ where: { handle, releasedAt: null } });
    // Null if Spark cannot be asked now. What the session holds in Hive is still worth giving.
    return { jars: seat ? await spark.steps.jarsOf(seat.id).catch(() => null) : [] };
  });

  keeper.sparkReleases.push(async ({ handle }) => {
    await queue.forget(handle);
    for (const { id } of await db.seat.findMany({ where: { handle }, select: { id: true } })) {
      const patience = AbortSignal.timeout(CLOSE_PATIENCE_MS);
      await spark.steps.close(id, patience).catch((error: unknown) => {
        // The seat is released, so the context's next visit finishes this.
        if (!(error instanceof SparkError) && !patience.aborted) throw error;
      });
    }
  });
}
