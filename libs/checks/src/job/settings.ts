// Sorts a job's settings. Its checks take those that say where data is and how it is stored. They take none
// that says what SQL means, such as ANSI mode, and none of a batch job that holds a secret.
import { ownStoreClients } from '@flintwheel/sql';
import { SESSION_SETTINGS } from '../spark';
import { listSome } from '../wording';
import { CLOSED_CATALOG, type JobView, type Settings } from './view';

const SQL_SETTINGS_OF_DATA = new RegExp(
  String.raw`^spark\.sql\.((catalog|parquet|orc|avro|iceberg|delta|hudi|paimon|legacy\.(parquet|avro))\.|` +
    String.raw`hive\.convertMetastore|sources\.partitionColumnTypeInference|` +
    String.raw`(defaultCatalog|session\.timeZone|caseSensitive|shuffle\.partitions)$)`,
);
/** They belong to an application, and Spark would hand some on to the context's scheduler. */
const APPLICATION_SETTINGS = new RegExp(
  String.raw`^spark\.(app|master|submit|driver|executor|executorEnv|yarn|kubernetes|standalone|jars|files|archives|` +
    String.raw`pyspark|python|job|jobGroup|scheduler|task|dynamicAllocation|memory|shuffle|redaction|flintwheel|openlineage)(\.|$)`,
);
const METASTORE_SETTINGS = [
  'spark.sql.catalogImplementation',
  'spark.sql.catalog.spark_catalog.defaultDatabase',
  'hive.metastore.uris',
  'hive.metastore.client.factory.class',
  'hive.metastore.glue.catalogid',
  'metastore.catalog.default',
  'javax.jdo.option.ConnectionURL',
];
const CATALOG = /^spark\.sql\.catalog\.([^.]+)/;
const STORE = /^fs\.([^.]+)\./;
const CREDENTIAL = /secret|password|token|credential|key|user|auth|sas/i;
const LOCATES_DATA = /^(spark\.(sql|wap)\.|fs\.defaultFS$|fs\.s3a\.(bucket\..+\.)?endpoint$)/;

const isOfData = (key: string) =>
  key.startsWith('spark.sql.') ? SQL_SETTINGS_OF_DATA.test(key) : !APPLICATION_SETTINGS.test(key);

/** The catalog or the file system that a setting is of. */
const groupOf = (key: string) => (CATALOG.exec(key) ?? STORE.exec(key))?.[0];
const isCredential = (key: string) => CREDENTIAL.test(key.slice(groupOf(key)?.length ?? 0));

/** As a batch job's own session has them. spark-submit drops a key outside `spark.`. */
export function sessionSettingsOf(batchConf: Settings): Settings {
  return Object.fromEntries(
    Object.entries(batchConf)
      .filter(([key]) => key.startsWith('spark.'))
      .map(([key, value]) => [key.replace(/^spark\.(hadoop\.|(?=hive\.))/, ''), value]),
  );
}

export const catalogsIn = (conf: Settings): string[] => [
  ...new Set(Object.keys(conf).flatMap((key) => CATALOG.exec(key)?.[1] ?? [])),
];

/** `secretKeys` are those whose values hold a secret. Only a batch job can have its own metastore. */
export function viewOfSettings(
  settings: Settings,
  { secretKeys = [], isBatch = false }: { secretKeys?: string[]; isBatch?: boolean } = {},
): JobView {
  const withheld = secretKeys.filter((key) => isOfData(key) && groupOf(key) && isCredential(key));
  // Half a login of the job's would spoil a whole one of the context's.
  const isWithheld = (key: string) =>
    secretKeys.includes(key) || (isCredential(key) && withheld.some((it) => groupOf(it) === groupOf(key)));
  const ownMetastore = isBatch ? METASTORE_SETTINGS.filter((key) => key in settings) : [];
  const taken = Object.entries(settings).filter(
    ([key]) => isOfData(key) && !isWithheld(key) && !ownMetastore.includes(key),
  );
  const view: JobView = {
    conf: {
      // Spark refuses those of its own application settings that the pattern above does not name.
      'spark.sql.legacy.setCommandRejectsSparkCoreConfs': 'false',
      ...Object.fromEntries(taken),
      ...ownStoreClients(taken.map(([key]) => key)),
      ...SESSION_SETTINGS,
    },
    statements: [],
    metastore: Object.fromEntries(
      ownMetastore.map((key) => [key, secretKeys.includes(key) ? '' : (settings[key] ?? '')]),
    ),
    closedCatalogs: {},
    blindSpots: [],
    hints: [],
  };

  if (withheld.length > 0) {
    view.hints.push(
      `checks are not given the secret in ${listSome(withheld, 3)}, so set that in contextConf or FLINTWHEEL_CONTEXT_CONF`,
    );
  }
  for (const key of secretKeys.filter((it) => isOfData(it) && LOCATES_DATA.test(it) && !isCredential(it))) {
    const reason =
      `the job's ${key} holds a secret, which checks are not given, so they cannot find its data;` +
      ' keep only the login secret, in a setting of its own, and give contexts one in contextConf or FLINTWHEEL_CONTEXT_CONF';
    const catalog = CATALOG.exec(key);
    if (catalog?.[1]) {
      view.closedCatalogs[catalog[1]] = reason;
      view.conf[catalog[0]] = `${CLOSED_CATALOG}.${catalog[1]}`;
    } else view.refusal = reason;
  }
  if (settings['spark.wap.id']) {
    view.blindSpots.push({
      plan: /\bRelationV2\b/,
      reason:
        "the job's spark.wap.id stages rows that no query sees; write to a branch with spark.wap.branch",
    });
  }
  if (isBatch && settings['spark.sql.extensions']) {
    view.hints.push(
      "if it needs the job's spark.sql.extensions, set them and their jars in contextConf or FLINTWHEEL_CONTEXT_CONF",
    );
  }
  return view;
}
