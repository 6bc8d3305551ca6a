import type { Secrecy } from '@flintwheel/sql';

/** Contexts are pooled by these. */
export interface Target {
  cluster: string;
  proxyUser?: string;
  queue?: string;
}

export interface SessionOptions extends Target {
  /** Session settings, such as `spark.sql.session.timeZone`. */
  conf?: Record<string, string>;
  /** The secrets in `conf`. */
  secrecy?: Secrecy;
  /** Stops the session's Spark work; the pending call rejects with the signal's reason. */
  signal?: AbortSignal;
}

export interface Column {
  name: string;
  /** As Spark's DDL writes it: `bigint`, `decimal(10,2)`, `array<string>`. */
  type: string;
}

/**
 * 64-bit integers and decimals are strings, as are NaN and the infinities. Dates and timestamps are
 * ISO 8601, binary is base64, and structs and maps are objects.
 */
export interface QueryResult {
  columns: Column[];
  rows: unknown[][];
  truncated: boolean;
}

export interface SparkSession {
  /** Runs one statement as written, with no `${…}` expansion. Calls may overlap. Throws SparkError. */
  query(sql: string, options?: { maxRows?: number }): Promise<QueryResult>;
}

/** A path that could not be looked at has an `error`, and does not exist. */
export interface PathFinding {
  path: string;
  exists: boolean;
  error?: string;
}
