/** The signs by which Livy's log tells why a batch ended. */
import { type Failure, readSparkLog } from '@flintwheel/runner';

/**
 * In YARN's cluster mode the kit's own words stay in the container's log. Livy shows only the exit code:
 * the kit's 75, or Spark's 13 for a driver that made no SparkContext.
 */
const UNCLAIMED_ON_YARN = /AM Container for \S+ exited with +exitCode: (13|75)\b/;

/** Spark or the job kit could not reach the scheduler, as happens while it restarts. */
const foundNoScheduler = (log: string): boolean =>
  /not running the job: .* could not be (reached|fetched)/.test(log) ||
  (/doFetchFile|downloadFile|AbstractHttpFileSystem/.test(log) &&
    /ConnectException|SocketException|SocketTimeoutException|Premature EOF|HTTP response code: 50[234]/.test(
      log,
    ));

export function readLog(state: string, logTail: string | null, isUnclaimed: boolean) {
  const failure: Failure =
    isUnclaimed && UNCLAIMED_ON_YARN.test(logTail ?? '')
      ? { reason: { code: 'failed-unclaimed-on-yarn' }, error: logTail }
      : readSparkLog(logTail, `Livy reports its batch as ${state}`);
  return { ...failure, missedScheduler: isUnclaimed && foundNoScheduler(logTail ?? '') };
}
