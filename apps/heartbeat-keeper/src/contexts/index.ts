import { SparkSessions } from '@flintwheel/spark-sessions';
import type { Keeper } from '../keeper';
import { serveStatements } from '../statements/routes';
import { ContextPool } from './pool';
import { serveContexts } from './routes';

/** The keeper's part in Spark: the contexts, and the SQL of its own sessions. */
export function keepContexts(keeper: Keeper): void {
  const { service, db } = keeper;
  const spark = new SparkSessions(service, db, service.settings.clusters);
  new ContextPool(service, db, spark, service.settings);
  serveContexts(keeper);
  serveStatements(keeper, spark);
}
