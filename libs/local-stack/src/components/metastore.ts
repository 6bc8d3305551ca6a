// Hive's metastore, from Spark's own jars, on a Derby database.
import { existsSync } from 'node:fs';
import { cp, mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { fetchAddOnJars } from '../add-ons/install';
import { NO_CLOUD_METADATA, type S3Access, s3aSettings } from '../add-ons/s3-access';
import { assetPath, writeCoreSite, type Properties } from '../files';
import { buildGuard, buildLaunchers, fetchSpark } from '../install/artifacts';
import { cached, type InstallOptions } from '../install/cache';
import { buildClassArchive } from '../install/class-archive';
import { javaProgram, OPEN_MODULES } from '../java';
import { startDaemon, type Daemon } from '../process/daemon';
import type { Program } from '../process/group';
import { acceptsConnections, freePort, LOOPBACK } from '../process/ports';
import { run } from '../process/run';
import { type ComponentOptions, guestsOption } from './options';
import { warehouseDir } from './spark';

const HIVE_TXN_TIMEOUT_MS = 300_000;
const DATABASE = 'derby';

export interface MetastoreOptions extends ComponentOptions {
  /** A transaction that is silent for this long is aborted. By default Hive's 300 s. */
  txnTimeoutMs?: number;
  /** The address to listen on. By default loopback, and only there are other users kept out. */
  host?: string;
  /** The metastore makes and deletes the folders of tables and partitions itself, also on S3. */
  s3?: S3Access;
}

export type Metastore = Daemon & { uri: string; port: number; sparkHome: string };

export async function startMetastore(options: MetastoreOptions): Promise<Metastore> {
  const { dir, s3, txnTimeoutMs = HIVE_TXN_TIMEOUT_MS } = options;
  const emptyDatabase = await buildEmptyMetastore(options);
  const home = join(dir, 'metastore');
  const confDir = join(home, 'conf');
  const jvmOptions = [...(await buildClassArchive(options)), guestsOption(options)];
  const hive = await hiveProgram(
    options,
    jvmOptions,
    s3 && [...(await fetchAddOnJars(['s3'], options)), confDir],
  );
  const port = options.port ?? (await freePort());

  const daemon = await startDaemon({
    name: 'metastore',
    dir,
    signal: options.signal,
    async prepare() {
      await mkdir(warehouseDir(dir), { recursive: true });
      if (!existsSync(home)) {
        await rm(`${home}.partial`, { recursive: true, force: true });
        await cp(emptyDatabase, join(`${home}.partial`, DATABASE), { recursive: true });
        await rename(`${home}.partial`, home);
      }
      if (s3) {
        await mkdir(confDir, { recursive: true });
        await writeCoreSite(confDir, s3aSettings(s3, home));
      }
      const program = hive(
        home,
        ['dev.flintwheel.local.MetastoreLauncher', String(port), options.host ?? LOOPBACK],
        {
          'hive.metastore.warehouse.dir': warehouseDir(dir),
          'hive.txn.manager': 'org.apache.hadoop.hive.ql.lockmgr.DbTxnManager',
          'hive.support.concurrency': true,
          'hive.txn.timeout': `${txnTimeoutMs}ms`,
          // After a restart, clients get one timeout to renew what they hold.
          'hive.timedout.txn.reaper.start': `${txnTimeoutMs}ms`,
          'hive.timedout.txn.reaper.interval': `${Math.ceil(txnTimeoutMs / 10)}ms`,
          // Hive retries a call that lost a deadlock; Derby would take 20 s to notice one.
          'derby.locks.deadlockTimeout': 1,
          ...(options.throwaway && { 'derby.system.durability': 'test' }),
        },
      );
      return { ...program, env: { ...program.env, ...(s3 && NO_CLOUD_METADATA) } };
    },
    isReady: () => acceptsConnections(port),
  });
  return Object.assign(daemon, { uri: metastoreUri(port), port, sparkHome: await fetchSpark(options) });
}

export function metastoreUri(port: number): string {
  return `thrift://${LOOPBACK}:${port}`;
}

/** Gives the folder of a database that has Hive's tables and no rows. */
export async function buildEmptyMetastore(options: InstallOptions): Promise<string> {
  const hive = await hiveProgram(options, []);
  const build = async (dir: string): Promise<void> => {
    const program = hive(dir, ['dev.flintwheel.local.MetastoreSchema'], {
      'datanucleus.schema.autoCreateAll': true,
    });
    await run(program, options.signal);
  };
  const entry = {
    name: 'metastore',
    activity: "Creating the metastore's schema",
    sources: [assetPath('java', 'dev', 'flintwheel', 'local', 'MetastoreSchema.java')],
    dependsOn: [await fetchSpark(options)],
    build,
  };
  return join(await cached(entry, options), DATABASE);
}

async function hiveProgram(options: InstallOptions, jvmOptions: string[], moreClasses: string[] = []) {
  const launchers = await buildLaunchers(options);
  const classpath = [
    join(await fetchSpark(options), 'jars', '*'),
    launchers,
    await buildGuard(options),
    ...moreClasses,
  ];
  return (cwd: string, main: string[], settings: Properties): Program => {
    const properties = Object.entries({
      'log4j2.configurationFile': pathToFileURL(assetPath('spark', 'log4j2.properties')).href,
      'javax.jdo.option.ConnectionURL': `jdbc:derby:${DATABASE};create=true`,
      'datanucleus.connectionPoolingType': 'HikariCP',
      'hive.metastore.schema.verification': false,
      ...settings,
    }).map(([name, value]) => `-D${name}=${value}`);
    return javaProgram(cwd, [...jvmOptions, ...OPEN_MODULES, '-Xms64m', ...properties], classpath, main);
  };
}
