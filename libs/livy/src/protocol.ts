// What Livy takes and gives. Fields that Flintwheel does not use are dropped from replies.
import { z } from 'zod';

const FINAL_STATES = ['success', 'dead', 'killed', 'error'] as const;

/** Open-ended, so that one batch in a vendor's own state cannot make a whole list unreadable. */
export type LivyState =
  | 'not_started'
  | 'starting'
  | 'recovering'
  | 'idle'
  | 'running'
  | 'busy'
  | 'shutting_down'
  | (typeof FINAL_STATES)[number]
  | (string & {});

export function isFinalState(state: LivyState): boolean {
  return FINAL_STATES.some((final) => final === state);
}

interface SparkApplicationRequest {
  name: string;
  proxyUser?: string;
  jars?: readonly string[];
  pyFiles?: readonly string[];
  files?: readonly string[];
  archives?: readonly string[];
  driverMemory?: string;
  driverCores?: number;
  executorMemory?: string;
  executorCores?: number;
  numExecutors?: number;
  queue?: string;
  conf?: Record<string, string>;
}

export interface BatchRequest extends SparkApplicationRequest {
  file: string;
  className?: string;
  args?: readonly string[];
}

type CodeKind = 'spark' | 'pyspark' | 'sparkr' | 'sql';

export interface SessionRequest extends SparkApplicationRequest {
  /** Without one, each statement names its own. */
  kind?: CodeKind;
  heartbeatTimeoutInSecond?: number;
}

export interface StatementRequest {
  code: string;
  kind?: CodeKind;
}

export interface Batch {
  id: number;
  name: string;
  state: LivyState;
  appId: string | null;
  sparkUiUrl: string | null;
  /** Whom it runs as, if not as Livy itself. Some hosted services do not say. */
  proxyUser?: string | null;
}

/** Livy describes an interactive session as it does a batch. */
export type Session = Batch;

export const entryReply = z
  .object({
    id: z.int(),
    name: z.string().nullish(),
    state: z.string(),
    proxyUser: z.string().nullish(),
    appId: z.string().nullish(),
    appInfo: z.object({ sparkUiUrl: z.string().nullish() }).nullish(),
  })
  .transform(({ id, name, state, proxyUser, appId, appInfo }): Batch => ({
    id,
    // Livy refuses the empty name, so it can stand for "unnamed".
    name: name ?? '',
    state,
    appId: appId ?? null,
    sparkUiUrl: appInfo?.sparkUiUrl ?? null,
    proxyUser,
  }));

export const pageReply = z.object({ total: z.int().min(0), sessions: z.array(entryReply) });

export const logReply = z.object({ log: z.array(z.string()) });

export const deletedReply = z.object({ msg: z.literal('deleted') });

export const statementReply = z.object({
  id: z.int(),
  state: z.enum(['waiting', 'running', 'available', 'cancelling', 'cancelled']),
  output: z
    .discriminatedUnion('status', [
      z.object({ status: z.literal('ok'), data: z.record(z.string(), z.unknown()) }),
      z.object({
        status: z.literal('error'),
        ename: z.string().nullish(),
        evalue: z.string().nullish(),
        traceback: z.array(z.string()).nullish(),
      }),
    ])
    .nullable()
    .default(null),
});

/** A statement that failed is `available`, with `output.status` of `error`. */
export type Statement = z.infer<typeof statementReply>;

const errorReply = z.union([z.string(), z.object({ msg: z.string() }).transform(({ msg }) => msg)]);

/** Livy words an error as `{msg}` or as a bare JSON string. Anything else comes from a filter or gateway. */
export function livyMessage(body: unknown): string | undefined {
  return errorReply.safeParse(body).data;
}

/** Livy takes digits for an id, and the other names here would reach a different path than their own. */
export function nameProblem(name: string): string | undefined {
  if (!/^\d*$|^\.+$|[/\\?#%;\p{Cc}\p{Cs}]/u.test(name)) return undefined;
  return `Livy cannot look up the name ${JSON.stringify(name)}: use more than digits or dots, and none of / \\ ? # % ;.`;
}
