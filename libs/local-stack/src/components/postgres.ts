// The machine's own PostgreSQL, on a private data folder, reachable only by password on loopback.
import { execFileSync } from 'node:child_process';
import { closeSync, existsSync, openSync } from 'node:fs';
import { chown, mkdir, readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Client } from 'pg';
import { keptSecret, writePrivateFile } from '../files';
import { missingPackageError } from '../install/packages';
import { findPostgres } from '../install/system';
import { startDaemon, type Daemon } from '../process/daemon';
import { SHARED_FD, type Program } from '../process/group';
import { freePort, LOOPBACK } from '../process/ports';
import { run } from '../process/run';
import type { ComponentOptions } from './options';

const ROLE = 'flintwheel';
const DATABASE = 'flintwheel';

export interface PostgresOptions extends ComponentOptions {
  /** Only TLS is then accepted. The certificate must be for the loopback address. */
  tls?: { caFile: string; certFile: string; keyFile: string };
  /** The URL of a server, which this one starts as a copy of, and follows as a streaming standby. */
  standbyOf?: string;
}

/** `bin` is the folder of its programs, such as `pg_dump`. */
export type Postgres = Daemon & { url: string; port: number; bin: string };

export async function startPostgres(options: PostgresOptions): Promise<Postgres> {
  const { tls, standbyOf } = options;
  const home = join(options.dir, 'postgres');
  await mkdir(home, { recursive: true, mode: 0o700 });
  if (standbyOf) await writePrivateFile(join(home, 'password'), new URL(standbyOf).password);
  const password = await keptSecret(join(home, 'password'));
  const port = options.port ?? (await freePort());
  const server = `postgresql://${ROLE}:${password}@${LOOPBACK}:${port}`;
  const query = tls ? `?sslmode=verify-full&sslrootcert=${encodeURIComponent(tls.caFile)}` : '';
  const bin = await binariesFor(join(home, 'data'));

  // Postgres refuses to run as root, and its own user may be barred from the folders above the
  // data. A descriptor that root opened leads there without passing through them.
  const user = process.getuid?.() === 0 ? unprivilegedUser() : undefined;
  const reachableHome = user ? `/proc/self/fd/${SHARED_FD}` : home;
  let sharedFd: number | undefined;
  const program = (name: string, args: string[]): Program => ({
    command: join(bin, name),
    args,
    env: { PATH: process.env.PATH, LC_ALL: 'C' },
    cwd: '/',
    user,
    sharedFd,
    stopSignal: 'SIGINT',
  });

  const initialise = async (signal?: AbortSignal): Promise<void> => {
    await rm(join(home, 'data.partial'), { recursive: true, force: true });
    if (user) for (const path of [home, join(home, 'password')]) await chown(path, user.uid, user.gid);
    const access = [`--username=${ROLE}`, `--pwfile=${reachableHome}/password`, '--auth=scram-sha-256'];
    const pgdata = `--pgdata=${reachableHome}/data.partial`;
    const copy = [pgdata, '--write-recovery-conf', '--checkpoint=fast', '--no-sync', `--dbname=${standbyOf}`];
    const fresh = [pgdata, '--encoding=UTF8', '--locale=C', ...access];
    await run(standbyOf ? program('pg_basebackup', copy) : program('initdb', fresh), signal);
    await rename(join(home, 'data.partial'), join(home, 'data'));
  };

  const requireTls = async (certFile: string, keyFile: string): Promise<void> => {
    const files = {
      'server.crt': await readFile(certFile, 'utf8'),
      'server.key': await readFile(keyFile, 'utf8'),
      'pg_hba.conf': `hostssl all all ${LOOPBACK}/32 scram-sha-256\n`,
    };
    for (const [name, text] of Object.entries(files)) {
      await writePrivateFile(join(home, 'data', name), text);
      if (user) await chown(join(home, 'data', name), user.uid, user.gid);
    }
  };

  const settings = {
    ...(tls && { ssl: 'on' }),
    ...(options.throwaway && { fsync: 'off' }),
    port,
    listen_addresses: LOOPBACK,
    unix_socket_directories: '',
    wal_level: 'logical',
    max_connections: 500,
    max_wal_senders: 40,
    max_replication_slots: 40,
    timezone: 'UTC',
    log_checkpoints: 'off',
  };
  const daemon = await startDaemon({
    name: 'postgres',
    dir: options.dir,
    signal: options.signal,
    async prepare(signal) {
      if (user) sharedFd ??= openSync(home, 'r');
      if (!existsSync(join(home, 'data'))) await initialise(signal);
      if (tls) await requireTls(tls.certFile, tls.keyFile);
      const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
      return program('postgres', ['-D', `${reachableHome}/data`, ...flags]);
    },
    async isReady() {
      if (sharedFd !== undefined) closeSync(sharedFd);
      sharedFd = undefined;
      await ensureDatabase(`${server}/postgres${query}`);
      return true;
    },
  });
  return Object.assign(daemon, { url: `${server}/${DATABASE}${query}`, port, bin });
}

async function binariesFor(dataDir: string): Promise<string> {
  const versionFile = join(dataDir, 'PG_VERSION');
  const major = existsSync(versionFile) ? Number(await readFile(versionFile, 'utf8')) : undefined;
  const bin = findPostgres(major);
  if (bin) return bin;
  if (major === undefined) throw missingPackageError('postgres');
  throw new Error(
    `PostgreSQL ${major} wrote ${dataDir}, and is not installed. Install it, or use another data folder.`,
  );
}

export function unprivilegedUser(): { uid: number; gid: number } {
  const id = (flag: string): number =>
    Number(
      execFileSync('/bin/sh', ['-c', `id ${flag} postgres 2>/dev/null || id ${flag} nobody`], {
        encoding: 'utf8',
      }),
    );
  return { uid: id('-u'), gid: id('-g') };
}

async function ensureDatabase(adminUrl: string): Promise<void> {
  const client = new Client({ connectionString: adminUrl, connectionTimeoutMillis: 5000 });
  await client.connect();
  try {
    const { rowCount } = await client.query('SELECT FROM pg_database WHERE datname = $1', [DATABASE]);
    if (rowCount === 0) await client.query(`CREATE DATABASE ${DATABASE}`);
  } finally {
    await client.end();
  }
}
