// The real Livy with livy.server.auth.type=kerberos, on a real KDC.
import { rmSync, writeFileSync } from 'node:fs';
import { startLivy } from '@flintwheel/testing';
import { LivyClient } from '..';
import { batchContract, OBEY_PY } from '../test-support/batch-contract';
import { type Realm, startRealm } from '../test-support/realm';
import { until } from '../test-support/until';

const job = { name: 'never', file: '/job.py' };
const refusal = (reason: RegExp) => ({ kind: 'refused', reason: expect.stringMatching(reason) });
let realm: Realm;
let livy: Awaited<ReturnType<typeof startLivy>>;
let etl: { principal: string; keytab: string };
let url: string;
let file: string;

const clientOf = (kerberos: object) => new LivyClient(realm.cluster(url, kerberos));

beforeAll(async () => {
  realm = await startRealm();
  etl = await realm.addPrincipal('etl');
  livy = await startLivy({ kerberos: realm.service, conf: { 'livy.impersonation.enabled': true } });
  url = `http://localhost:${livy.port}`;
  file = `${realm.newPath()}.py`;
  writeFileSync(file, OBEY_PY);
});

afterAll(async () => {
  await livy?.dispose();
  await realm.kdc.dispose();
});

describe('batches, with a keytab', () =>
  batchContract(() => ({ config: realm.cluster(url, etl), proxyUser: 'etl', job: { file } })));

test('a ticket cache opens it', async () => {
  expect(await clientOf({ ticketCache: realm.kinit(etl) }).getBatch(job.name)).toBeUndefined();
});

test('servicePrincipal opens it where krb5.conf leads to another name', async () => {
  const misled = { ...etl, ...realm.configWith('qualify_shortname = ""', 'qualify_shortname = corp.test') };
  await expect(clientOf(misled).getBatch(job.name)).rejects.toThrow(
    /CORP.TEST.*set kerberos.servicePrincipal/,
  );
  expect(
    await clientOf({ ...misled, servicePrincipal: 'HTTP/_HOST@FLINTWHEEL.TEST' }).getBatch(job.name),
  ).toBeUndefined();
});

describe('nothing is launched', () => {
  afterEach(async () => expect(await clientOf(etl).getBatch(job.name)).toBeUndefined());

  test('without Kerberos', async () => {
    expect(await new LivyClient({ name: 'open', url }).submitBatch(job)).toEqual(
      refusal(/401: it asks for Kerberos/),
    );
  });

  test("with another service's ticket", async () => {
    const { principal: servicePrincipal } = await realm.addPrincipal('HTTP/other.test');
    expect(await clientOf({ ...etl, servicePrincipal }).submitBatch(job)).toEqual(
      refusal(/403: it refused the Kerberos ticket.*check kerberos.servicePrincipal/),
    );
  });

  test("with a clock that differs from Livy's", async () => {
    const ticketCache = realm.kinit(etl, undefined, '-S', 'HTTP/localhost');
    realm.skewClock(ticketCache, 3600);
    expect(await clientOf({ ticketCache }).submitBatch(job)).toEqual(
      refusal(/403: .*Clock skew too great.*NTP/),
    );
  });

  test('as a user whom the principal may not act for, which no later try will change', async () => {
    expect(await clientOf(etl).submitBatch({ ...job, proxyUser: 'ada' })).toEqual({
      kind: 'rejected',
      reason: expect.stringMatching(/403: .*ada/),
    });
  });
});

test('when Livy gets a new key, the ticket for the old one is dropped', async () => {
  const client = clientOf(etl);
  await client.listBatches();
  await livy.stop();
  rmSync(realm.service.keytab);
  await realm.kdc.exportKey(realm.service.principal, realm.service.keytab);
  await livy.start();
  await expect(client.listBatches()).rejects.toThrow(
    /refused the Kerberos ticket.*must have the current key/,
  );
  await until(
    () => client.listBatches().catch(() => undefined),
    (batches) => batches !== undefined,
    30_000,
  );
});
