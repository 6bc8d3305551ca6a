import type { ClientConfig } from 'pg';

export const CONNECT_TIMEOUT_MS = 5000;
export const QUERY_TIMEOUT_MS = 30_000;
/** A paused process loses its transaction, and the locks in it, after this long. */
const IDLE_TRANSACTION_TIMEOUT_MS = 10_000;

/** What our statements and the driver take for granted, whatever the server, the role or the URL sets. */
const SESSION_SETTINGS = [
  // Prisma sends instants without a zone.
  'TimeZone=UTC',
  // The driver reads values in these forms alone.
  'DateStyle=ISO,MDY',
  'IntervalStyle=postgres',
  'bytea_output=hex',
  // Below 1, floats are rounded.
  'extra_float_digits=1',
  'standard_conforming_strings=on',
  'array_nulls=on',
  // A statement that follows a lock must see what the lock's last holder wrote.
  'default_transaction_isolation=read\\ committed',
  // JIT costs more than any of our queries takes.
  'jit=off',
];

const URL_OPTIONS = /(?<=[?&])options=[^&#]*/g;

/** What every connection has, and its own further settings. */
export function sessionConfig(url: string, ...settings: string[]): ClientConfig {
  // The driver would take the URL's options in place of ours. Of two that name one setting, the later holds.
  const given = new URLSearchParams(url.match(URL_OPTIONS)?.join('&')).getAll('options');
  return {
    connectionString: url.replace(URL_OPTIONS, ''),
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    options: [...given, ...[...SESSION_SETTINGS, ...settings].map((setting) => `-c ${setting}`)].join(' '),
  };
}

/** For a service, which must not wait for ever. */
export const pgConfig = (url: string, ...settings: string[]): ClientConfig => ({
  ...sessionConfig(url, ...settings),
  keepAlive: true,
  query_timeout: QUERY_TIMEOUT_MS,
  idle_in_transaction_session_timeout: IDLE_TRANSACTION_TIMEOUT_MS,
});
