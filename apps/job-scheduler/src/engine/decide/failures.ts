/** Reads the cause of a failure from a traceback or the end of a log. */

export type FailureClass = 'out-of-memory' | 'lost-node' | 'lost-track' | 'user-error';

export interface Failure {
  /** A predicate whose subject is the job. */
  reason: string;
  error?: string | null;
  failureClass?: FailureClass | null;
}

const MAX_HEADLINE_LENGTH = 300;

/** In order: a container that was killed for its memory is also reported as a lost executor. */
const SIGNS: [FailureClass, RegExp][] = [
  [
    'out-of-memory',
    /OutOfMemoryError|^[\w.]*MemoryError\b|OOMKilled|GC overhead limit|exceeding (physical |virtual )?memory limits|beyond (the ')?(physical|virtual)'? memory limit|exit (code|status)(:| is)? (52|137|-104)\b/im,
  ],
  [
    'lost-node',
    /was preempted|preempted by|on a \*lost\* node|exit status: -10[02]\b|Executor decommission|ExecutorLostFailure|FetchFailedException|Executor heartbeat timed out|Reason: Evicted|\bNodeLost\b/i,
  ],
  ['lost-track', /No (YARN|Kubernetes) application is found with tag/],
  ['user-error', /^Traceback \(most recent call last\)|^[ \t]*at [\w$.]+\(|^\w*(Error|Exception)\b/m],
];

const WORDING: Record<FailureClass, string> = {
  'out-of-memory': 'ran out of memory',
  'lost-node': 'lost a node or was pre-empted',
  'lost-track': 'was lost by Livy, and may have run on the cluster',
  'user-error': 'failed',
};

const PYTHON_FRAME = /^ {2}(File "| {2})/;
const EXCEPTION_LINE =
  /^(?:Exception in thread "[^"]*" |Caused by: |: )?((?:[\w$]+\.)*[\w$]*(?:Error|Exception|Exit|Interrupt)\b.*)/;

/** Python names the error at the end of a traceback; in a JVM's trace, the last "Caused by" is the root. */
function headlineOf(text: string, sign: RegExp | undefined): string | undefined {
  // Cut first, so that no pattern meets a line of megabytes.
  const lines = text.split('\n').map((line) => line.slice(0, 10 * MAX_HEADLINE_LENGTH).trimEnd());
  const endsTraceback = (line: string, index: number) =>
    /^[\w.]+(: |$)/.test(line) && PYTHON_FRAME.test(lines[index - 1] ?? '');
  const line =
    (sign && lines.findLast((candidate) => sign.test(candidate))) ??
    lines.findLast((candidate, index) => EXCEPTION_LINE.test(candidate) || endsTraceback(candidate, index));
  return line && (EXCEPTION_LINE.exec(line)?.[1] ?? line.trim());
}

function shorten(line: string): string {
  return line.length > MAX_HEADLINE_LENGTH ? `${line.slice(0, MAX_HEADLINE_LENGTH)}…` : line;
}

function describe(evidence: string, otherwise: string): Omit<Failure, 'error'> {
  const [failureClass = null, sign] = SIGNS.find(([, pattern]) => pattern.test(evidence)) ?? [];
  const headline = headlineOf(evidence, failureClass === 'user-error' ? undefined : sign) ?? otherwise;
  return { reason: `${WORDING[failureClass ?? 'user-error']}: ${shorten(headline)}`, failureClass };
}

/** From the job's own traceback. Whatever has no other cause is the job's own error. */
export function reportedFailure(error: string | null | undefined): Failure {
  const firstLine = error?.trim().split('\n', 1)[0];
  const { reason, failureClass } = describe(error ?? '', firstLine || 'it gave no cause');
  return { reason, error, failureClass: failureClass ?? 'user-error' };
}

/** From the end of Livy's log, for a job that sent no report. */
export function loggedFailure(state: string, logTail: string | null): Failure {
  // Spark warns of lost executors that it then replaces, and those did not end the job.
  const evidence = (logTail ?? '').replace(/^.{0,40}\b(WARN|INFO)\b.*$/gm, '');
  return { ...describe(evidence, `Livy reports its batch as ${state}`), error: logTail };
}

/**
 * In YARN's cluster mode the kit's own words stay in the container's log. Livy shows only the exit code:
 * the kit's 75, or Spark's 13 for a driver that made no SparkContext.
 */
export function unclaimedFailure(state: string, logTail: string | null): Failure {
  if (!/AM Container for \S+ exited with +exitCode: (13|75)\b/.test(logTail ?? ''))
    return loggedFailure(state, logTail);
  return {
    reason:
      'failed on YARN before it claimed its attempt: `yarn logs` has the cause, such as a FLINTWHEEL_PUBLIC_URL that the nodes cannot reach',
    error: logTail,
  };
}

/** Spark or the job kit could not reach the scheduler, as happens while it restarts. */
export const foundNoScheduler = (logTail: string | null): boolean =>
  /not running the job: .* could not be (reached|fetched)/.test(logTail ?? '') ||
  (/doFetchFile|downloadFile|AbstractHttpFileSystem/.test(logTail ?? '') &&
    /ConnectException|SocketException|SocketTimeoutException|Premature EOF|HTTP response code: 50[234]/.test(
      logTail ?? '',
    ));
