import { HELD_SETTING } from '@flintwheel/api';
import {
  type CheckOptions,
  OutageError,
  type Query,
  type RanJob,
  type Refused,
  runChecksOf,
  Setback,
  type TableCheck,
  unrunnable,
  type Verdict,
  type WithSession,
} from '@flintwheel/checks';
import { storableText } from '@flintwheel/database';
import { SparkError, type SparkSession, type SparkSessions, type Target } from '@flintwheel/livy-sql';
import type { Runtime } from '@flintwheel/service';
import type { Secrecy } from '@flintwheel/sql';

/** The longest answer is a table's list of columns. */
const MAX_ROWS = 10_000;

export type Spark = Pick<SparkSessions, 'withSession'>;

export interface CheckRequest extends Omit<CheckOptions, 'now'> {
  checks: TableCheck[];
  target: Target;
  /** The job whose tables these are. Without one, they are read under the cluster's settings. */
  job?: RanJob;
  /** The secrets in that job's settings. */
  secrecy?: Secrecy;
  /** To be masked beside the service's secrets. */
  credentials?: string[];
  /** The attempt whose held rows are read as if they were published. */
  heldBy?: string;
  signal?: AbortSignal;
}

/** Throws on whatever is not Spark's refusal of the work. */
export function asRefused(error: unknown): Refused {
  if (error instanceof SparkError && error.kind === 'sql') return { error: error.message };
  throw error;
}

export const queryIn =
  (session: SparkSession): Query =>
  (sql) =>
    session
      .query(sql, { maxRows: MAX_ROWS })
      .then(
        ({ rows, truncated }) => (truncated ? { error: "Spark's answer is too large to read" } : { rows }),
        asRefused,
      );

/** Spark's errors and the samples can hold anything. */
function cleaned({ secrets }: Runtime, verdict: Verdict, credentials?: string[]): Verdict {
  const clean = (text: string) => storableText(secrets.mask(text, credentials));
  const rules = verdict.rules.map(({ samples, samplesError, ...rule }) => ({
    ...rule,
    message: clean(rule.message),
    ...(samplesError && { samplesError: clean(samplesError) }),
    ...(samples && {
      samples: { ...samples, rows: samples.rows.map((row) => row.map((cell) => cell && clean(cell))) },
    }),
  }));
  return { ...verdict, summary: clean(verdict.summary), rules };
}

/** Runs checks in fresh sessions, which see the files as they are now. Throws OutageError. */
export async function runOnSpark(runtime: Runtime, spark: Spark, request: CheckRequest): Promise<Verdict> {
  const { checks, target, job, secrecy, credentials, heldBy, signal, ...options } = request;
  const held = heldBy === undefined ? undefined : { [HELD_SETTING]: heldBy };
  const withSession: WithSession = (conf, use) =>
    spark.withSession({ ...target, conf: { ...conf, ...held }, secrecy, signal }, (session) =>
      use(queryIn(session)),
    );
  try {
    const verdict = await runChecksOf(job, checks, { ...options, withSession, now: runtime.clock.now() });
    return cleaned(runtime, verdict, credentials);
  } catch (error) {
    if (!(error instanceof SparkError)) throw error;
    if (error.kind === 'outage') throw new OutageError(error.message);
    // A scan can be what kills its context, and each try would then take other sessions with it.
    if (error.kind === 'context-lost' && !options.isLastTry) throw new Setback(error.message);
    return cleaned(runtime, unrunnable(error.message), credentials);
  }
}
