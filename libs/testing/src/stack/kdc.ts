// An MIT Kerberos realm of its own on loopback. It reads no file of the machine's, and asks no DNS.
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import {
  acceptsConnections,
  type ComponentOptions,
  type Daemon,
  ensurePackages,
  freePort,
  keptSecret,
  LOOPBACK,
  type Program,
  run,
  startDaemon,
} from '@flintwheel/local-stack';
import { KERBEROS } from './packages';

const REALM = 'FLINTWHEEL.TEST';

export type Kdc = Daemon & {
  realm: string;
  port: number;
  /** A krb5.conf for clients and servers. */
  configFile: string;
  /** Runs one command of kadmin, such as `addprinc -randkey etl`. */
  admin(...command: string[]): Promise<string>;
  /** Gives the principal a new key, which goes to the keytab. */
  exportKey(principal: string, keytab: string): Promise<string>;
};

export async function startKdc(options: ComponentOptions): Promise<Kdc> {
  await ensurePackages([KERBEROS], options);
  const home = join(options.dir, 'kdc');
  const port = options.port ?? (await freePort());
  const configFile = join(home, 'krb5.conf');
  const program = (command: string, ...args: string[]): Program => ({
    command,
    args,
    env: {
      PATH: [process.env.PATH, '/usr/sbin'].join(delimiter),
      KRB5_CONFIG: configFile,
      KRB5_KDC_PROFILE: join(home, 'kdc.conf'),
    },
    cwd: home,
  });

  const daemon = await startDaemon({
    name: 'kdc',
    dir: options.dir,
    signal: options.signal,
    async prepare(signal) {
      await mkdir(home, { recursive: true, mode: 0o700 });
      await writeFile(configFile, clientConfig(port));
      await writeFile(join(home, 'kdc.conf'), serverConfig(home, port));
      if (!existsSync(join(home, 'stash'))) {
        const password = await keptSecret(join(home, 'password'));
        await run(program('kdb5_util', '-P', password, 'create', '-s'), signal);
      }
      return program('krb5kdc', '-n');
    },
    isReady: () => acceptsConnections(port),
  });
  const admin = (...command: string[]) => run(program('kadmin.local', '-p', 'admin', ...command));
  const exportKey = (principal: string, keytab: string) =>
    admin('ktadd', '-k', keytab, principal).then(() => keytab);
  return Object.assign(daemon, { realm: REALM, port, configFile, admin, exportKey });
}

const clientConfig = (port: number) => `[libdefaults]
  default_realm = ${REALM}
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_uri_lookup = false
  dns_canonicalize_hostname = false
  qualify_shortname = ""
  rdns = false
  udp_preference_limit = 1
[realms]
  ${REALM} = {
    kdc = ${LOOPBACK}:${port}
  }
`;

const serverConfig = (home: string, port: number) => `[kdcdefaults]
  kdc_listen = ${LOOPBACK}:${port}
  kdc_tcp_listen = ${LOOPBACK}:${port}
[realms]
  ${REALM} = {
    database_name = "${join(home, 'principals')}"
    key_stash_file = "${join(home, 'stash')}"
    default_principal_flags = +preauth
    max_renewable_life = 7d
  }
[logging]
  kdc = STDERR
`;
