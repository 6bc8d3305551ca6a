import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Router } from 'express';
import type { z } from 'zod';
import { createApp } from './app';
import { Authenticator } from './authenticator';
import { Catalog } from './catalog';
import { type Clock, systemClock } from './clock';
import { commonSettings } from './common-settings';
import type { Environment } from './environment';
import { createLogger, type Logger } from './logger';
import { serveMetrics } from './metrics';
import { createRuntime, type Runtime } from './runtime';
import { Secrets } from './secrets';
import { readSettings, type SettingsOf } from './settings';
import { SettingsError } from './settings-error';

/** In the order of their default ports. */
export const SERVICE_NAMES = [
  'job-scheduler',
  'data-quality',
  'state-reconciler',
  'heartbeat-keeper',
] as const;
export type ServiceName = (typeof SERVICE_NAMES)[number];

const DEFAULT_FIRST_PORT = 4100;
const REQUEST_DRAIN_MS = 5000;
/** With the URL. An OIDC token that lists many groups can pass Node's own limit. */
const MAX_HEADER_BYTES = 2 ** 16;

export interface Service<Shape extends z.ZodRawShape> extends Runtime {
  settings: SettingsOf<typeof commonSettings> & SettingsOf<Shape>;
  environment: Environment;
  /** Routes that need no token, or check a credential of their own, such as a signature. */
  selfGuarded: Router;
  /** Routes behind the authenticator. Whatever is not served with `route` must be a GET, and is open to viewers. */
  api: Router;
  authenticator: Authenticator;
}

export interface ServiceDefinition<Shape extends z.ZodRawShape> {
  name: ServiceName;
  settings: Shape;
  /** Must not wait for anything outside: a service starts while Postgres, Kafka or Livy is down. */
  start(service: Service<Shape>): void;
}

export interface RunningService {
  url: string;
  log: Logger;
  /** Gives the reason, if the service ever stops by itself. */
  halted: Promise<string>;
  stop(): Promise<void>;
}

export async function startService<Shape extends z.ZodRawShape>(
  definition: ServiceDefinition<Shape>,
  environment: Environment,
  clock: Clock = systemClock,
): Promise<RunningService> {
  const settings = readSettings(
    { ...commonSettings, ...definition.settings },
    environment,
  ) as Service<Shape>['settings'];
  const common: SettingsOf<typeof commonSettings> = settings;
  const runtime = createRuntime(
    createLogger(definition.name, common.FLINTWHEEL_LOG_LEVEL, new Secrets(environment)),
    environment,
    clock,
    common.FLINTWHEEL_HEALTH_TIMEOUT,
  );
  const [open, guarded] = [new Catalog(), new Catalog()];
  const authenticator = new Authenticator(common.FLINTWHEEL_TOKEN, guarded);
  const service = {
    ...runtime,
    settings,
    environment,
    selfGuarded: open.router,
    api: guarded.router,
    authenticator,
  };
  try {
    serveMetrics(service);
    definition.start(service);
    const { host, port } = listenAddress(definition.name, common);
    const app = createApp(definition.name, service, { open, guarded });
    const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, app).listen(port, host);
    // Longer than the idle limit of common load balancers, so that they never reuse a closed socket.
    server.keepAliveTimeout = 75_000;
    await once(server, 'listening').catch(refuseAddress);
    runtime.onStop(() => drain(server));
    let stopped: Promise<void> | undefined;
    const stop = () => (stopped ??= runtime.stop());
    void runtime.halted.then(stop);
    return {
      url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      log: runtime.log,
      halted: runtime.halted,
      stop,
    };
  } catch (error) {
    await runtime.stop();
    throw error;
  }
}

/** A deployment whose own URL is on loopback is not exposed to the network. */
function listenAddress(name: ServiceName, settings: SettingsOf<typeof commonSettings>) {
  const url = settings.FLINTWHEEL_URL ? new URL(settings.FLINTWHEEL_URL) : undefined;
  const local = url?.hostname === '127.0.0.1' || url?.hostname === 'localhost';
  const firstPort = local && url.port ? Number(url.port) : DEFAULT_FIRST_PORT;
  return {
    host: settings.FLINTWHEEL_HOST ?? (local ? '127.0.0.1' : '0.0.0.0'),
    port: settings.PORT ?? firstPort + SERVICE_NAMES.indexOf(name),
  };
}

function refuseAddress({ code, port }: NodeJS.ErrnoException & { port?: number }): never {
  throw new SettingsError([
    code === 'EADDRINUSE' || code === 'EACCES'
      ? `PORT ${port} is taken, or not open to this user (${code}). Choose another.`
      : `FLINTWHEEL_HOST is no address of this machine (${code}). Unset it to listen on all.`,
  ]);
}

async function drain(server: Server): Promise<void> {
  const closed = once(server.close(), 'close');
  const sweep = setInterval(() => server.closeIdleConnections(), 50);
  const deadline = setTimeout(() => server.closeAllConnections(), REQUEST_DRAIN_MS);
  await closed;
  clearInterval(sweep);
  clearTimeout(deadline);
}
