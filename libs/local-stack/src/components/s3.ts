// An S3 server: SeaweedFS's master, volume server, filer and gateway, in one process on loopback.
import { randomBytes } from 'node:crypto';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fetchWeed } from '../add-ons/install';
import { NO_CLOUD_METADATA, type S3Access } from '../add-ons/s3-access';
import { putBucket } from '../add-ons/put-bucket';
import { keptSecret, writePrivateFile } from '../files';
import { startDaemon, type Daemon } from '../process/daemon';
import { freePort, LOOPBACK } from '../process/ports';
import type { ComponentOptions } from './options';

const BUCKET = 'lake';
const ALREADY_EXISTS = 409;
const PARTS = ['master', 'volume', 'filer', 's3'];

const FLAGS = {
  ip: LOOPBACK,
  'ip.bind': LOOPBACK,
  dir: 'volumes',
  // The master's and the filer's HTTP would serve anyone, and the gateway needs only their gRPC.
  disableHttp: true,
  'master.dir': 'master',
  'master.telemetry': false,
  'master.volumeSizeLimitMB': 1024,
  'volume.max': 1000,
  'volume.preStopSeconds': 0,
  filer: true,
  // By default the sockets are in /tmp. A relative path also stays within a socket's limit of length.
  'filer.localSocket': 'filer.sock',
  s3: true,
  's3.localSocket': 's3.sock',
  's3.config': 'identities.json',
  's3.iam': false,
  's3.port.iceberg': 0,
};

export type S3 = Daemon & { access: S3Access };

/** Resolves once the bucket `lake` exists. SeaweedFS may delay a write until it has run for 15 s. */
export async function startS3(options: Omit<ComponentOptions, 'port'>): Promise<S3> {
  const weed = await fetchWeed(options);
  const home = join(options.dir, 's3');
  await mkdir(join(home, FLAGS.dir), { recursive: true, mode: 0o700 });
  const ports: Record<string, number> = {};
  for (const part of PARTS)
    for (const flag of [`${part}.port`, `${part}.port.grpc`]) ports[flag] = await freePort();
  const access = {
    endpoint: `http://${LOOPBACK}:${ports['s3.port']}`,
    accessKey: await keptSecret(join(home, 'access-key')),
    secretKey: await keptSecret(join(home, 'secret-key')),
  };

  const daemon = await startDaemon({
    name: 's3',
    dir: options.dir,
    signal: options.signal,
    async prepare() {
      // The master's state names its old port. It learns all the rest from the volume server.
      await rm(join(home, FLAGS['master.dir']), { recursive: true, force: true });
      await mkdir(join(home, FLAGS['master.dir']));
      for (const [name, text] of Object.entries(configFiles(access)))
        await writePrivateFile(join(home, name), text);
      const flags = Object.entries({ ...FLAGS, ...ports }).map(([name, value]) => `-${name}=${value}`);
      return {
        command: weed,
        args: ['-logtostderr=true', 'server', ...flags],
        // The user's own AWS keys would become a second login.
        env: { PATH: process.env.PATH, HOME: home, ...NO_CLOUD_METADATA },
        cwd: home,
        // Its own stop takes 30 s, and what it has acknowledged survives a kill.
        graceMs: 1000,
      };
    },
    isReady: () => makeBucket(access),
  });
  const stopServer = daemon.stop.bind(daemon);
  const stop = async (): Promise<void> => {
    await stopServer();
    // No flag moves these sockets, and a server that is killed leaves them behind.
    for (const part of PARTS)
      await rm(`/tmp/seaweedfs-${part}-grpc-${ports[`${part}.port.grpc`]}.sock`).catch(() => undefined);
  };
  return Object.assign(daemon, { access, stop });
}

/** SeaweedFS reads these from its working folder, before any that the machine has. */
function configFiles({ accessKey, secretKey }: S3Access): Record<string, string> {
  const identity = { name: 'flintwheel', credentials: [{ accessKey, secretKey }], actions: ['Admin'] };
  // With these keys, the volume server and the filer want a token for each read and write over HTTP.
  const signing = ['signing', 'signing.read', 'filer_signing', 'filer_signing.read'].map(
    (name) => `[jwt.${name}]\nkey = "${randomBytes(24).toString('hex')}"\n`,
  );
  return {
    [FLAGS['s3.config']]: JSON.stringify({ identities: [identity] }),
    'security.toml': signing.join(''),
    'filer.toml': '[leveldb2]\nenabled = true\ndir = "filer"\n',
    'master.toml': '[master.volume_growth]\ncopy_1 = 1\n',
  };
}

async function makeBucket(access: S3Access): Promise<boolean> {
  const status = await putBucket(access, BUCKET);
  return status === 200 || status === ALREADY_EXISTS;
}
