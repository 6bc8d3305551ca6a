// The machine's own PgBouncer before one Postgres server. All but its address and its login are its defaults.
import { chown, mkdir, open } from 'node:fs/promises';
import { join } from 'node:path';
import {
  acceptsConnections,
  type ComponentOptions,
  type Daemon,
  freePort,
  LOOPBACK,
  SHARED_FD,
  startDaemon,
  unprivilegedUser,
  writePrivateFile,
} from '@flintwheel/local-stack';
import { ensurePackageInTurn, PGBOUNCER } from './packages';

export interface PgBouncerOptions extends ComponentOptions {
  /** Every database of this server is served, to the URL's user. */
  serverUrl: string;
  /** Further lines of `[pgbouncer]`. */
  settings?: Record<string, string | number>;
}

/** `route` gives the same URL, leading through PgBouncer. */
export type PgBouncer = Daemon & { port: number; route(url: string): string };

export async function startPgBouncer(options: PgBouncerOptions): Promise<PgBouncer> {
  await ensurePackageInTurn(PGBOUNCER, options);
  const home = join(options.dir, 'pgbouncer');
  const port = options.port ?? (await freePort());
  const server = new URL(options.serverUrl);
  // Like Postgres, it refuses to run as root.
  const user = process.getuid?.() === 0 ? unprivilegedUser() : undefined;
  const reachableHome = user ? `/proc/self/fd/${SHARED_FD}` : home;
  const settings = {
    listen_addr: LOOPBACK,
    listen_port: port,
    unix_socket_dir: '',
    auth_file: `${reachableHome}/users`,
    ...options.settings,
  };
  const files = {
    users: [`"${server.username}" "${server.password}"`],
    'pgbouncer.ini': [
      '[databases]',
      `* = host=${server.hostname} port=${server.port}`,
      '[pgbouncer]',
      ...Object.entries(settings).map(([name, value]) => `${name} = ${value}`),
    ],
  };
  await mkdir(home, { recursive: true, mode: 0o700 });
  for (const [name, lines] of Object.entries(files))
    await writePrivateFile(join(home, name), `${lines.join('\n')}\n`);
  if (user)
    for (const name of ['.', ...Object.keys(files)]) await chown(join(home, name), user.uid, user.gid);

  const folder = await open(home, 'r');
  const program = {
    command: PGBOUNCER.find() ?? 'pgbouncer',
    args: [`${reachableHome}/pgbouncer.ini`],
    cwd: '/',
    user,
    sharedFd: folder.fd,
    // Newer versions wait for their clients to leave.
    graceMs: 200,
  };
  const daemon = await startDaemon({
    name: 'pgbouncer',
    dir: options.dir,
    signal: options.signal,
    prepare: () => Promise.resolve(program),
    isReady: () => acceptsConnections(port),
  }).finally(() => folder.close());
  const route = (url: string) => Object.assign(new URL(url), { host: `${LOOPBACK}:${port}` }).href;
  return Object.assign(daemon, { port, route });
}
