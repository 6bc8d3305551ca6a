import { createHash, randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { projectRoot } from '@flintwheel/service';
import { Client } from 'pg';
import { startConnection } from './connection-start';
import { clientConfig, COMMON_SETTINGS } from './pg-config';
import { APPLIED_MIGRATIONS, refuseNewerSchema } from './schema-check';

// The lock and the table are those of `prisma migrate deploy`, so either tool can follow the other.
const PRISMA_MIGRATION_LOCK = 72707369;
const CREATE_HISTORY = `CREATE TABLE IF NOT EXISTS _prisma_migrations (
  id varchar(36) PRIMARY KEY, checksum varchar(64) NOT NULL, finished_at timestamptz,
  migration_name varchar(255) NOT NULL, logs text, rolled_back_at timestamptz,
  started_at timestamptz NOT NULL DEFAULT now(), applied_steps_count integer NOT NULL DEFAULT 0)`;

const LOCK_WAIT_MS = 1000;
const LOCK_TRIES = 150;
/** A lock timeout, and a deadlock. */
const LOCK_FAILURES = ['55P03', '40P01'];

export interface Migration {
  name: string;
  sql: string;
}

const checksumOf = (sql: string) => createHash('sha256').update(sql).digest('hex');

export function readMigrations(): Migration[] {
  const folder = join(projectRoot(), 'prisma', 'migrations');
  return readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => name)
    .sort()
    .map((name) => ({ name, sql: readFileSync(join(folder, name, 'migration.sql'), 'utf8') }));
}

/** A pooler that shares sessions shows that only to a second client, and would keep the lock for ever. */
async function connect(databaseUrl: string, isSecond = false): Promise<Client> {
  const client = new Client(clientConfig(databaseUrl));
  await client.connect();
  try {
    const { isPooled } = await startConnection(client, COMMON_SETTINGS);
    if (isPooled && !isSecond) await (await connect(databaseUrl, true)).end();
    return client;
  } catch (error) {
    await client.end();
    throw error;
  }
}

/** Applies what is pending, each file in one transaction, and returns their names. Racing callers take turns. */
export async function migrate(databaseUrl: string, migrations = readMigrations()): Promise<string[]> {
  const client = await connect(databaseUrl);
  try {
    await client.query('SELECT pg_advisory_lock($1)', [PRISMA_MIGRATION_LOCK]);
    await client.query(CREATE_HISTORY);
    const history = await client.query<{ name: string; checksum: string }>(APPLIED_MIGRATIONS);
    const applied = history.rows.map(({ name }) => name);
    refuseNewerSchema(
      applied,
      migrations.map(({ name }) => name),
    );

    const altered = migrations.find(({ name, sql }) =>
      history.rows.some((row) => row.name === name && row.checksum !== checksumOf(sql)),
    );
    if (altered)
      throw new Error(
        `The migration ${altered.name} differs from the one that this database applied. Restore its file.`,
      );

    const pending = migrations.filter(({ name }) => !applied.includes(name));
    for (const migration of pending) await apply(client, migration);
    return pending.map(({ name }) => name);
  } finally {
    await client.end();
  }
}

/** Services may be running, and their queries queue behind a migration that waits for a table. So it gives way. */
async function apply(client: Client, { name, sql }: Migration): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      await client.query(`BEGIN; SET LOCAL lock_timeout = ${LOCK_WAIT_MS}`);
      await client.query(sql);
      await client.query(
        `INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
         VALUES ($1, $2, $3, now(), 1)`,
        [randomUUID(), checksumOf(sql), name],
      );
      await client.query('COMMIT');
      return;
    } catch (error) {
      if (!LOCK_FAILURES.includes((error as { code?: string }).code ?? '')) throw error;
      if (tries === LOCK_TRIES)
        throw new Error(
          `The migration ${name} could not lock its tables in ${LOCK_TRIES} tries. End the long transaction that pg_stat_activity shows, and migrate again.`,
          { cause: error },
        );
      await client.query('ROLLBACK');
      await sleep(LOCK_WAIT_MS);
    }
  }
}
