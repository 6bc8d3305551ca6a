// A context with Iceberg, Delta and Postgres's driver, set up by its cluster's `contextConf`. The catalog
// `vault` keeps its tables in a Postgres that wants a password.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { createTestDatabase, mavenJar, testSettings } from '@flintwheel/testing';
import { Client } from 'pg';
import { ICEBERG, startForSql, uniqueName } from '../../harness/warm-sql';
import { product } from './rig';

const random = () => randomBytes(8).toString('hex');
/** Each is known by its random end, in whichever way the rest is escaped. */
export const SECRETS = {
  VAULT: `vault-${random()}`,
  ERP: `o'neil\\"; -- \${env:HOME} é😀 ${random()}`,
  LOGIN: `login-${random()}`,
};
export const WRITTEN_PASSWORD = `written-${random()}`;
/** A pool of its own, so that no context of the earlier settings serves it. */
export const QUEUE = 'lake';
export const erp = { url: '', user: uniqueName('erp') };

const vaultUser = uniqueName('vault');
let contextConf: Record<string, string>;
let database;

export async function inPostgres(sql: (client: Client) => string) {
  const client = new Client({ connectionString: database.url });
  await client.connect();
  return (await client.query(sql(client)).finally(() => client.end())).rows;
}

/** Contexts that have a session live on. */
export async function restartKeeper(conf = {}, settings = {}): Promise<void> {
  const keeper = product.service('heartbeat-keeper');
  await keeper.stop();
  const cluster = { url: testSettings().LIVY_URL, contextConf: { ...contextConf, ...conf } };
  await product.write({ 'clusters.yaml': JSON.stringify({ default: cluster }) });
  Object.assign(keeper.settings, {
    LIVY_URL: 'off',
    FLINTWHEEL_CLUSTERS: join(product.dir, 'clusters.yaml'),
    FLINTWHEEL_CONTEXT_CONF: JSON.stringify({
      'spark.sql.shuffle.partitions': '7',
      'spark.databricks.delta.snapshotPartitions': '1',
      'spark.hadoop.fs.s3a.secret.key': WRITTEN_PASSWORD,
    }),
    FLINTWHEEL_SECRET_VAULT: SECRETS.VAULT,
    ...settings,
  });
  await startForSql(keeper);
}

export function useLakeContext(): void {
  beforeAll(async () => {
    const jars = await Promise.all(
      [
        ICEBERG,
        'io.delta:delta-spark_2.12:3.3.2',
        'io.delta:delta-storage:3.3.2',
        'org.postgresql:postgresql:42.7.7',
      ].map((coordinates) => mavenJar(coordinates)),
    );
    database = await createTestDatabase();
    const { host, pathname } = new URL(database.url);
    erp.url = `jdbc:postgresql://${host}${pathname}`;
    await inPostgres(
      (client) => `CREATE ROLE ${vaultUser} LOGIN PASSWORD ${client.escapeLiteral(SECRETS.VAULT)};
        CREATE ROLE ${erp.user} LOGIN PASSWORD ${client.escapeLiteral(SECRETS.ERP)};
        GRANT ALL ON SCHEMA public TO ${vaultUser}, ${erp.user}`,
    );
    contextConf = {
      'spark.driver.extraClassPath': [join(testSettings().SPARK_HOME, 'jars', '*'), ...jars].join(':'),
      'spark.sql.extensions': [
        'org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions',
        'io.delta.sql.DeltaSparkSessionExtension',
      ].join(),
      'spark.sql.catalog.spark_catalog': 'org.apache.spark.sql.delta.catalog.DeltaCatalog',
      'spark.sql.catalog.lake': 'org.apache.iceberg.spark.SparkCatalog',
      'spark.sql.catalog.lake.type': 'hadoop',
      'spark.sql.catalog.lake.warehouse': join(product.dir, 'lake'),
      'spark.sql.catalog.vault': 'org.apache.iceberg.spark.SparkCatalog',
      'spark.sql.catalog.vault.type': 'jdbc',
      'spark.sql.catalog.vault.uri': erp.url,
      'spark.sql.catalog.vault.jdbc.user': vaultUser,
      'spark.sql.catalog.vault.jdbc.password': '{{ secrets.VAULT }}',
      'spark.sql.catalog.vault.warehouse': join(product.dir, 'vault'),
      'spark.sql.shuffle.partitions': '1',
    };
    await restartKeeper();
  });

  afterAll(async () => {
    await inPostgres(() => `DROP OWNED BY ${vaultUser}, ${erp.user}; DROP ROLE ${vaultUser}, ${erp.user}`);
    await database.drop();
  });
}
