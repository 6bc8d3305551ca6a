/** Which of a job's settings hold secrets, and which of those Spark needs before the job kit can set them. */
import type { Definition, Job } from './definition';
import { FILE_LISTS } from './local-files';
import { reachOf } from './templates/reach';

/** spark-submit or the cluster manager reads these to start the driver. */
const READ_AT_SUBMIT = new RegExp(
  String.raw`^spark\.((yarn|kubernetes|mesos|standalone|kerberos|security|ssl|kafka\.clusters)\.|authenticate\.secret$|` +
    String.raw`(driver|executor)\.(memory|cores|resource\.)|hadoop\.(yarn|hadoop\.security|fs\.defaultFS)(\.|$))`,
);
/** As `SparkConf.isExecutorStartupConf` has it. */
const ON_EXECUTORS_COMMAND_LINE = /^spark\.(auth|rpc|network|port\.)|\.port$/;
/** Beside the job's own lists, spark-submit reads from or writes to what these name. */
const PLACES_AT_SUBMIT =
  /^spark\.(jars|files|archives|submit\.pyFiles|yarn\.(dist\.\w+|jars|archive|stagingDir)|kubernetes\.file\.upload\.path)$/;
/** The file systems whose settings are not named after their scheme. */
const SCHEMES: Record<string, string[]> = {
  azure: ['abfs', 'abfss', 'wasb', 'wasbs'],
  s3a: ['s3a', 's3'],
  swift: ['swift', 'swift2d'],
};

export function secretKeysOf(def: Definition, job: Job): string[] {
  return Object.entries(job.conf)
    .filter(([, template]) => reachOf(def, template).secrets.size > 0)
    .map(([key]) => key);
}

/** Why the driver is too late a place to set this key, as the end of a sentence. Undefined if it is not. */
export function whyNeededEarly(
  key: string,
  batch: Pick<Job, 'conf'> & Partial<Record<(typeof FILE_LISTS)[number], string[]>>,
): string | undefined {
  if (READ_AT_SUBMIT.test(key)) return 'Spark reads that setting before the job kit runs';
  if (ON_EXECUTORS_COMMAND_LINE.test(key)) return "Spark puts that setting on its executors' command line";
  const places = [
    ...FILE_LISTS.flatMap((list) => batch[list] ?? []),
    ...Object.entries(batch.conf).flatMap(([name, value]) =>
      PLACES_AT_SUBMIT.test(name) ? value.split(',') : [],
    ),
  ];
  const place = places.find((candidate) => configuresStoreOf(key, candidate.trim()));
  return place && `spark-submit needs it for ${place} before the job kit runs`;
}

function configuresStoreOf(key: string, place: string): boolean {
  const [, store = '', rest = ''] =
    /^spark\.hadoop\.fs\.(\w+)\.(.*)/.exec(key.replace('.google.cloud.', '.fs.gs.')) ?? [];
  const [, scheme = '', host = ''] = /^(\w+):\/\/(?:[^/@]*@)?([^/:]*)/.exec(place) ?? [];
  if (!store || !(SCHEMES[store] ?? [store]).includes(scheme.toLowerCase())) return false;
  const isForOneHost = rest.startsWith('bucket.') || /\.(dfs|blob)\./.test(rest);
  return !isForOneHost || `${rest}.`.includes(`.${host}.`);
}
