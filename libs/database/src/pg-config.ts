import type { ClientConfig } from 'pg';

export const CONNECT_TIMEOUT_MS = 5000;
export const QUERY_TIMEOUT_MS = 30_000;

export type SessionSettings = Record<string, string | number>;

/** What our statements and the driver take for granted, whatever the server, the role or the URL sets. */
export const COMMON_SETTINGS: SessionSettings = {
  // Prisma sends instants without a zone.
  TimeZone: 'UTC',
  // The driver reads values in these forms alone.
  DateStyle: 'ISO,MDY',
  IntervalStyle: 'postgres',
  bytea_output: 'hex',
  // Below 1, floats are rounded.
  extra_float_digits: 1,
  standard_conforming_strings: 'on',
  array_nulls: 'on',
  // A statement that follows a lock must see what the lock's last holder wrote.
  default_transaction_isolation: 'read committed',
  // JIT costs more than any of our queries takes.
  jit: 'off',
};

export const SERVICE_SETTINGS: SessionSettings = {
  ...COMMON_SETTINGS,
  // A paused process loses its transaction, and the locks in it, after this long.
  idle_in_transaction_session_timeout: 10_000,
  // Before the client gives up, so that no statement runs on with nobody waiting for it.
  statement_timeout: QUERY_TIMEOUT_MS - 5000,
};

export const clientConfig = (url: string): ClientConfig => ({
  connectionString: url,
  connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
});

/** For a service, which must not wait for ever. */
export const serviceConfig = (url: string): ClientConfig => ({
  ...clientConfig(url),
  keepAlive: true,
  query_timeout: QUERY_TIMEOUT_MS,
});
