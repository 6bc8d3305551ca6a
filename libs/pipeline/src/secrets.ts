/** Where a secret may go, and how Spark is told to hide it. */

const REDACTION_KEY = 'spark.redaction.regex';
const SPARK_DEFAULT_REDACTION = '(?i)secret|password|token|access[.]?key';
const ALWAYS_REDACTED = /secret|password|token/i;
const PASSED_ON_PREFIX = /^spark\.(hadoop|executorEnv|yarn\.appMasterEnv|kubernetes\.driverEnv)\./;

/** Settings whose values reach command lines, application lists or logs whatever Spark redacts. */
const SHOWN_SETTINGS = new RegExp(
  String.raw`JavaOptions$|(Class|Library)Path$|\.(label|annotation)\.|^spark\.(app\.name|master|jars|files|archives|` +
    String.raw`submit|pyspark|redaction|yarn\.(tags|queue|dist|jars|archive)|job\.description)(\.|$)`,
);

/** A SQL job's session also takes Hadoop's settings, which have no prefix. */
export const canHoldSecret = (key: string, isSql: boolean): boolean =>
  (isSql || key.startsWith('spark.')) && !SHOWN_SETTINGS.test(key);

/**
 * Spark hides a setting if its pattern is found in the key or the value. Ours has no anchors, so it also
 * hides the driver's command line. It is set only when needed, as it must be joined to the cluster's own.
 */
export function withRedaction(conf: Record<string, string>, secretKeys: string[]): Record<string, string> {
  const exposed = secretKeys.filter((key) => !ALWAYS_REDACTED.test(key));
  const authors = conf[REDACTION_KEY];
  if (exposed.length === 0 && authors === undefined) return conf;
  // YARN logs a container's environment under the variables' own names, and Spark shows Hadoop's so too.
  const names = exposed.map((key) => key.replace(PASSED_ON_PREFIX, '').replace(/[^\w-]/g, '\\$&')).sort();
  const patterns = [SPARK_DEFAULT_REDACTION, ...names, ...(authors ? [authors] : [])];
  return { ...conf, [REDACTION_KEY]: patterns.join('|') };
}
