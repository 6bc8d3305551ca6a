import { ReadOnlyError, SharedSessionError } from './connection-start';
import { SchemaError } from './schema-check';

interface DatabaseErrorShape {
  code?: string;
  message?: string;
  clientVersion?: string;
  cause?: AdapterCause;
  meta?: { driverAdapterError?: { cause?: AdapterCause } };
}

interface AdapterCause {
  kind?: string;
  originalCode?: string;
}

/** Connection, authentication, missing database, read-only, resources, shutdown, and no tables yet. */
const OUTAGE_SQL_STATES = /^(08|28|3D|25006|25P03|53|57|58|42P01)/;
const OUTAGE_KINDS =
  /^(DatabaseNotReachable|ConnectionClosed|SocketTimeout|TlsConnectionError|TooManyConnections)$/;
const OUTAGE_PRISMA_CODES = /^(P10\d\d|P2024|P2028|E[A-Z_]+)$/;
/** The pg driver gives these no code. */
const OUTAGE_MESSAGES =
  /Connection terminated|Query read timeout|timeout exceeded when trying to connect|connection error and is not queryable/;

const shapeOf = (error: unknown) => Object(error) as DatabaseErrorShape;

function causeOf(error: unknown): AdapterCause {
  const { meta, cause } = shapeOf(error);
  return meta?.driverAdapterError?.cause ?? cause ?? {};
}

export function isDatabaseOutage(error: unknown): boolean {
  const { code = '', message = '', clientVersion } = shapeOf(error);
  const { kind = '', originalCode = '' } = causeOf(error);
  return (
    [SchemaError, ReadOnlyError, SharedSessionError].some((kind) => error instanceof kind) ||
    OUTAGE_SQL_STATES.test(originalCode) ||
    OUTAGE_KINDS.test(kind) ||
    (clientVersion !== undefined && OUTAGE_PRISMA_CODES.test(code)) ||
    OUTAGE_MESSAGES.test(message)
  );
}

/** The statement, its transaction or its wait for the pool ran out of time, which says nothing of the server. */
export function isSlowStatement(error: unknown): boolean {
  const { code = '', message = '' } = shapeOf(error);
  return (
    causeOf(error).originalCode === '57014' ||
    /^P202[48]$/.test(code) ||
    /Query read timeout|timeout exceeded when trying to connect/.test(message)
  );
}

/** Postgres refused a value itself, so sending it again can never work. */
export const isRefusedValue = (error: unknown): boolean => /^(22|54)/.test(causeOf(error).originalCode ?? '');

/** Postgres stores neither NUL nor half a surrogate pair, and logs and tracebacks can hold both. */
export const storableText = (text: string): string => Buffer.from(text).toString().replaceAll('\0', '\uFFFD');
