import { SparkSessions } from '@flintwheel/livy-sql';
import { ContextFleet } from '@flintwheel/livy-sql/keeping';
import { serveContexts } from './routes';
import type { Keeper } from '../keeper';
import { serveStatements } from '../sessions/statements';

/** The keeper's part in Spark: the contexts, and the SQL of its own sessions. */
export function keepContexts(keeper: Keeper): void {
  const { service, db } = keeper;
  const spark = new SparkSessions(service, db, service.settings.clusters);
  new ContextFleet(service, db, spark, service.settings);
  serveContexts(keeper);
  serveStatements(keeper, spark);
}
