// Livy or the metastore alone, as a container of docker-compose.yml runs it.
import { resolve } from 'node:path';
import { startLivy } from '../components/livy';
import { startMetastore } from '../components/metastore';
import type { InstallOptions } from '../install/cache';
import { installComponents } from '../install/install';
import type { Daemon } from '../process/daemon';
import { spawnGroup } from '../process/group';
import { freePort, LOOPBACK } from '../process/ports';
import { StackRefusal } from '../refusal';
import { prepareDataFolder } from './data-folder';

const USUAL_PORTS = { livy: 8998, metastore: 9083 };

export type SparkServerName = keyof typeof USUAL_PORTS;

export interface SparkServerOptions extends InstallOptions {
  /** Livy and its metastore must see one folder under one path, since it holds the tables. */
  dataDir: string;
  port?: number;
  /** Lets in whoever reaches the port. By default they listen on loopback, for this process's user only. */
  allInterfaces?: boolean;
  /** The metastore of Livy's jobs. */
  metastoreUri?: string;
}

/** The server's log is copied to this process's output. */
export async function startSparkServer(
  name: SparkServerName,
  { dataDir, port = USUAL_PORTS[name], allInterfaces, metastoreUri, ...options }: SparkServerOptions,
): Promise<Pick<Daemon, 'exited' | 'stop'>> {
  const dir = resolve(dataDir);
  await prepareDataFolder(dir);
  // Another server's answer on this port would pass for this one's being ready.
  await freePort(port).catch(({ code }: NodeJS.ErrnoException) => {
    throw new StackRefusal(`${name} cannot have port ${port} (${code}). Set PORT to a free one.`);
  });
  await installComponents([name], options);
  const host = allInterfaces ? '0.0.0.0' : LOOPBACK;
  const access = allInterfaces ? 'anyone' : 'owner';
  const server =
    name === 'livy'
      ? await startLivy({ ...options, dir, port, metastoreUri, access, conf: { 'livy.server.host': host } })
      : await startMetastore({ ...options, dir, port, host });
  const follower = await spawnGroup({ command: 'tail', args: ['-F', server.logFile] }, [
    process.stdout.fd,
    process.stderr.fd,
  ]);
  return { exited: server.exited, stop: () => server.stop().finally(() => follower.end()) };
}
