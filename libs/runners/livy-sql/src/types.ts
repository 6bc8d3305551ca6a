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
  /** Each verb is safe to repeat, also beside itself. Throws SparkError. */
  settleHeld(verb: HeldVerb, attemptId: string, table: HeldTable): Promise<HeldOutcome>;
}

/** A table to which an attempt has written rows that no reader sees yet. */
export interface HeldTable {
  /** In full, and quoted where SQL needs that. */
  name: string;
  format: 'iceberg' | 'hive';
}

/** `vet` changes nothing, and gives what `publish` would give now. */
export type HeldVerb = 'vet' | 'publish' | 'discard';

export type HeldOutcome =
  | { outcome: 'done' }
  /** Another writer has since changed what these rows replace, or the rows are no longer there. */
  | { outcome: 'conflict' | 'gone'; cause: string };

/** A path that could not be looked at has an `error`, and does not exist. */
export interface PathFinding {
  path: string;
  exists: boolean;
  error?: string;
}
