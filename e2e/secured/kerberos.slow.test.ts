// The four bundles against a named cluster with Kerberos, whose jobs reach the API by https under a private CA.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { clustersOf } from '@flintwheel/livy';
import { SERVICE_NAMES } from '@flintwheel/service';
import { makeAuthority, startLivy } from '@flintwheel/testing';
import { type Realm, startRealm } from '../../libs/livy/src/test-support/realm';
import { Transport } from '../../libs/livy/src/transport';
import { eventually, type Product, startProduct } from '../harness';
import { behindTls } from './gateway';

const INGEST_PY = `
import os, sys
from pyspark.sql import SparkSession

user = SparkSession.builder.getOrCreate().sql("SELECT current_user()").first()[0]
with open(sys.argv[1], "w") as out:
    out.write("writer\\n" + user + "\\n")
print("ingested with", os.environ["SPARK_CONF_DIR"])
`;

const authority = makeAuthority();
const trustStore = join(authority.dir, 'trusted.jks');
let realm: Realm;
let livy: Awaited<ReturnType<typeof startLivy>>;
let product: Product;

beforeAll(async () => {
  realm = await startRealm();
  const conf = { 'livy.impersonation.enabled': true, 'livy.superusers': 'etl' };
  livy = await startLivy({ kerberos: realm.service, conf });
  const secured = realm.entry(`http://localhost:${livy.port}`, await realm.addPrincipal('etl'));
  product = await startProduct({
    services: Object.fromEntries(SERVICE_NAMES.map((name) => [name, 1])),
    settings: { FLINTWHEEL_CLUSTERS: realm.clustersFile({ secured }) },
    start: false,
  });
  const scheduler = product.service('job-scheduler');
  scheduler.settings.FLINTWHEEL_PUBLIC_URL = await behindTls(scheduler.url, authority);
  await Promise.all(product.services.map((service) => service.start().then(() => service.ready())));
  const store = ['-keystore', trustStore, '-storetype', 'JKS', '-storepass', 'changeit'];
  execFileSync('keytool', ['-importcert', '-noprompt', '-file', authority.caFile, ...store], {
    stdio: 'pipe',
  });
});

afterAll(async () => {
  await livy?.dispose();
  await realm.kdc.dispose();
  authority.dispose();
});

test("a batch, its checks and a SQL job all run on the job's cluster, as its user", async () => {
  const rows = join(product.dir, 'rows.csv');
  await product.apply(
    `
name: orders
defaults: { cluster: secured, proxyUser: ada }
jobs:
  ingest:
    file: ./ingest.py
    args: [${rows}]
    conf: { spark.driver.extraJavaOptions: -Djavax.net.ssl.trustStore=${trustStore} }
    checks:
      - path: ${rows}
        format: csv
        rules: [{ rowCount: { min: 1 } }, { predicate: writer = current_user() }]
  verify:
    needs: [ingest]
    sql: SELECT assert_true(current_user() = 'ada')
`,
    { 'ingest.py': INGEST_PY },
  );
  const { id } = await product.run('orders');
  expect(await product.waitForRun(id, undefined, 200_000)).toMatchObject({ state: 'succeeded' });
  expect(readFileSync(rows, 'utf8')).toBe('writer\nada\n');

  const { log } = (await product.cli('logs', id, 'ingest', '--json')).json();
  expect(log).toContain('ingested');
  expect(log).not.toContain('Flintwheel:');
  const { body } = await new Transport(clustersOf(product.settings).get('secured')).send('GET', '/sessions');
  expect(body).toMatchObject({ sessions: [{ state: expect.stringMatching(/idle|busy/) }] });
  // The default cluster is another server, so this shows where the batch ran.
  expect(log).toContain(livy.dir);
});

test('a JVM that does not trust the CA runs nothing of the job', async () => {
  await product.apply('{ name: wary, jobs: { a: { file: ./a.py, cluster: secured } } }', {
    'a.py': 'print("it " + "ran")',
  });
  const { id } = await product.run('wary');
  await product.waitForRun(id, 'failed');
  const log = await eventually(
    'the log',
    async () => (await product.cli('logs', id, 'a', '--json')).json().log,
  );
  expect(log).toContain('unable to find valid certification path');
  expect(log).not.toContain('it ran');
});
