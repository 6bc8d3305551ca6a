import { setFlagsFromString } from 'node:v8';
import { type Runtime, watchDependency } from '@flintwheel/service';
import { PrismaPg } from '@prisma/adapter-pg';
import { Pool } from 'pg';
import { databaseUrlSetting } from './connection-settings';
import { SharedSessionError, startConnection } from './connection-start';
import { DirectConnection } from './direct';
import { isDatabaseOutage, isSlowStatement } from './errors';
import { type Prisma, PrismaClient } from './generated/client';
import { CONNECT_TIMEOUT_MS, QUERY_TIMEOUT_MS, SERVICE_SETTINGS, serviceConfig } from './pg-config';
import { checkSchemaOnConnect, SchemaError } from './schema-check';

// Prisma's query compiler is WebAssembly. Optimising it costs 85 MB and more time than it ever saves.
setFlagsFromString('--no-wasm-dynamic-tiering');
setFlagsFromString('--no-wasm-tier-up');

export type Database = PrismaClient & {
  openDirect(): DirectConnection;
  /** As of the pool's latest connection. It changes with a restart, a failover or a database made anew. */
  server: { identity: string };
};
/** The database, or a transaction on it. */
export type Queryable = Prisma.TransactionClient;

export const databaseSettings = {
  DATABASE_URL: databaseUrlSetting.describe('The URL of the Postgres primary, with its TLS options.'),
};

const IDLE_CONNECTION_MS = 60_000;
/** A pooler has few sessions for all services, 20 by PgBouncer's default, and another may be waiting for this one. */
const IDLE_POOLED_CONNECTION_MS = 500;

function createPool(url: string, latest: Database['server']): Pool {
  const pool: Pool = new Pool({
    ...serviceConfig(url),
    max: 10,
    idleTimeoutMillis: IDLE_CONNECTION_MS,
    // eslint-disable-next-line @typescript-eslint/no-misused-promises -- The pool awaits it, which its types do not say.
    async onConnect(client) {
      const { isPooled, server } = await startConnection(client, SERVICE_SETTINGS);
      latest.identity = server;
      pool.options.idleTimeoutMillis = isPooled ? IDLE_POOLED_CONNECTION_MS : IDLE_CONNECTION_MS;
      await checkSchemaOnConnect(client);
    },
  });
  return pool;
}

export function createDatabase(url: string): Database {
  const server = { identity: '' };
  const client = new PrismaClient({
    // Any other format reads the whole bundle for each error, to quote the calling line.
    errorFormat: 'minimal',
    adapter: new PrismaPg(createPool(url, server), { disposeExternalPool: true }),
    transactionOptions: { maxWait: 2 * CONNECT_TIMEOUT_MS, timeout: 2 * QUERY_TIMEOUT_MS },
  });
  return Object.assign(client, { server, openDirect: () => new DirectConnection(url) });
}

/** A service's database: it counts towards readiness, and closes with the service. */
export function openDatabase(runtime: Runtime, url: string): Database {
  const db = createDatabase(url);
  runtime.onStop(() => db.$disconnect());
  /** An older schema can be waited out, like any outage. These two cannot. */
  const haltIfLasting = (error: unknown): void => {
    if (error instanceof SharedSessionError || (error instanceof SchemaError && error.age === 'newer'))
      runtime.halt(error.message);
  };
  const postgres = runtime.health.dependency('Postgres', {
    vital: true,
    causes: (error) => (haltIfLasting(error), isDatabaseOutage(error)),
    slowness: isSlowStatement,
  });
  // Not of the pool, which slow queries can fill while Postgres is well.
  const probing = db.openDirect();
  const letGo = () => void probing.close();
  runtime.onStop(letGo);
  watchDependency(runtime, postgres, async (abandoned) => {
    abandoned.addEventListener('abort', letGo);
    await probing.checkSchema().catch((error: unknown) => {
      haltIfLasting(error);
      throw error;
    });
  });
  return db;
}
