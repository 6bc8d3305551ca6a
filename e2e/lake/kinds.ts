// Each kind of table that the suites run on. All have the columns id, amount and day.
import { join } from 'node:path';
import { uniqueName } from '../harness/warm-sql';
import { inSession, lake, outsider } from './rig';

export interface Kind {
  title: string;
  format: 'parquet' | 'orc' | 'iceberg' | 'delta';
  store: 'disk' | 's3';
  isExternal?: boolean;
  /** It has no partitions. */
  isWhole?: boolean;
  /** Declared as Hive does it. */
  isStored?: boolean;
}

export function kindOf(title: string): Kind {
  const [format, store] = [/parquet|orc|iceberg|delta/, /disk|s3/].map((word) => word.exec(title)[0]);
  const [isExternal, isWhole, isStored] = ['external', 'unpartitioned', 'stored as'].map((word) =>
    title.includes(word),
  );
  return { title, format, store, isExternal, isWhole, isStored } as Kind;
}

export const onBothStores = (...titles: string[]) =>
  ['disk', 's3'].flatMap((store) => titles.map((title) => kindOf(`${title} on ${store}`)));

export const isOfHive = ({ format }: Kind) => format === 'parquet' || format === 'orc';

/** `count` rows of each day, all with this amount, in several files. */
export const rows = (days: string, count: number, amount: number | string) =>
  `SELECT id, int(${amount}) AS amount, day FROM range(0, ${count}, 1, 2) LATERAL VIEW explode(split('${days}', ',')) AS day`;

/** Its first task succeeds. */
export const FAILING = rows('a,b', 8, "if(id = 7, raise_error('on purpose'), 9)");

export async function createTable(kind: Kind, properties = '') {
  const short = uniqueName('t');
  const name = `${kind.format === 'iceberg' ? 'iceberg.' : ''}on_${kind.store}.${short}`;
  const path = kind.store === 's3' ? `s3a://lake/${short}` : join(lake.dir, short);
  const columns = kind.isWhole ? '(id BIGINT, amount INT, day STRING)' : '(id BIGINT, amount INT)';
  await inSession(
    [
      `CREATE TABLE ${name} ${columns} ${kind.isStored ? 'STORED AS' : 'USING'} ${kind.format}`,
      kind.isWhole ? '' : 'PARTITIONED BY (day STRING)',
      kind.isExternal ? `LOCATION '${path}'` : '',
      properties && `TBLPROPERTIES (${properties})`,
    ].join(' '),
  );
  /** A row such as `a 10 20` has a day, its count of rows, and the sum of their amounts. */
  const summaryOf = (source: string) => `SELECT day, count(*), sum(amount) FROM ${source} GROUP BY day`;
  const summary = summaryOf(name);
  return {
    name,
    summary,
    folder: kind.isExternal ? path : join(lake.dir, 'warehouse', 'on_disk.db', short),
    /** As a reader outside Flintwheel finds it now. */
    state: async () => (await outsider.run(summary)).join(', '),
    stateByPath: async () => (await outsider.run(summaryOf(`${kind.format}.\`${path}\``))).join(', '),
    watch: () => outsider.watch(`REFRESH TABLE ${name}`, summary),
  };
}

/** A query that is reading files which must leave their path fails, as it does in plain Spark. */
export function expectOnlyWholeStates(
  kind: Kind,
  watched: { seen: string[]; errors: string[] },
  states: string[],
) {
  expect(watched.seen.filter((state) => !states.includes(state))).toEqual([]);
  expect([watched.seen[0], watched.seen.at(-1)]).toEqual([states[0], states.at(-1)]);
  const keepsItsPath = isOfHive(kind) && (kind.isExternal || kind.isWhole);
  const isOfLostFile = (error: string) =>
    keepsItsPath && /FileNotFound|does not exist|No such file/.test(error);
  expect(watched.errors.filter((error) => !isOfLostFile(error))).toEqual([]);
}
