import type { Runtime } from '@flintwheel/service';
import { Client, type ClientConfig, escapeIdentifier } from 'pg';
import { startConnection } from './connection-start';
import { SERVICE_SETTINGS, serviceConfig, type SessionSettings } from './pg-config';

/** A listener sends nothing by itself, and would never learn that its server is gone or demoted. */
const ASK_EVERY_MS = 15_000;

/** Calls `wake` on each NOTIFY. Some are lost with a connection, so the caller must also poll. */
export function listen(runtime: Runtime, databaseUrl: string, channel: string, wake: () => void): void {
  const statement = `LISTEN ${escapeIdentifier(channel)}`;
  runtime.loop(`listening on ${channel}`, 1000, async (stopping) => {
    await whileConnected(serviceConfig(databaseUrl), SERVICE_SETTINGS, stopping, async (client) => {
      await client.on('notification', wake).query(statement);
      wake();
      const ask = () => void client.query(statement).catch(() => client.connection.stream.destroy());
      const asking = setInterval(ask, ASK_EVERY_MS).unref();
      client.connection.stream.once('close', () => clearInterval(asking));
    }).catch((error: unknown) => runtime.health.blame(error));
  });
}

/** Ends with the connection, or when the signal aborts. */
export async function whileConnected(
  config: ClientConfig,
  settings: SessionSettings,
  stopping: AbortSignal,
  use: (client: Client) => Promise<void>,
): Promise<void> {
  const client = new Client(config);
  const ended = new Promise((resolve) => client.on('error', resolve).on('end', () => resolve(undefined)));
  const close = () => client.connection.stream.destroy();
  stopping.addEventListener('abort', close);
  try {
    await client.connect();
    await startConnection(client, settings);
    await use(client);
    await ended;
  } catch (error) {
    if (!stopping.aborted) throw error;
  } finally {
    stopping.removeEventListener('abort', close);
    close();
  }
}
