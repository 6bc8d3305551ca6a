// What a batch, a backup and a message on Kafka give to whoever reads them.
import { createHmac, randomUUID } from 'node:crypto';
import { envelope, newAttemptToken, signReport } from '@flintwheel/events';
import { playKit } from '@flintwheel/testing';
import { Client } from 'pg';
import { readMigrations } from '../../libs/database/src/migrate';
import { storedText } from '../harness/stored-text';
import { publish } from '../harness/topics';
import { eventually, pipeline, startWorld, type World } from '../harness/world';

const SECRET = 'hunter2 &=+%"é\nsecond line';

const dumpOf = ({ settings }: World) => storedText(settings.DATABASE_URL);

const callAs = (world: World, bearer: string, path: string, body: object) =>
  fetch(`${world.url}/v1/attempts/${path}`, {
    method: 'POST',
    headers: { Authorization: `Bearer ${bearer}`, 'Content-Type': 'application/json' },
    body: JSON.stringify(body),
  });

function reportEvent(attemptId: string, token: string, outcome: 'succeeded' | 'failed') {
  const data = { attemptId, outcome };
  const head = envelope('job', `${attemptId}.report`, attemptId, new Date());
  return { ...head, type: 'flintwheel.attempt.reported', data, signature: signReport(token, data) };
}

it('gives the secrets and the token to the winner of the claim alone, also after a restart with a new admin token', async () => {
  const world = await startWorld({ kit: true, settings: { FLINTWHEEL_SECRET_KEY: SECRET } });
  const conf = { 'spark.db.url': 'jdbc:x?password={{ secrets.KEY }}', 'spark.plain': 'shown' };
  await world.apply(pipeline('p', { a: { conf }, b: { needs: ['a'] } }));
  const { id } = await world.run('p');
  const batch = await world.batchOf(id, 'a');
  expect(JSON.stringify(batch.request)).not.toMatch(/hunter2|fwa_|flintwheel\.token|spark\.redaction/);

  const claimant = randomUUID();
  const kit = playKit(batch, { claimant });
  const rotate = () => {
    world.settings.FLINTWHEEL_TOKEN = randomUUID();
    return world.restartScheduler();
  };
  await rotate();
  expect(await kit.claim()).toBe(true);
  expect(kit.conf).toMatchObject({ 'spark.db.url': `jdbc:x?password=${SECRET}`, 'spark.plain': 'shown' });
  expect((await fetch(batch.request.file)).status).toBe(200);

  const { attemptId, token } = kit;
  const ticket = batch.request.conf['spark.flintwheel.ticket'];
  const stored = await world.db.attempt.findUniqueOrThrow({ where: { id: attemptId } });
  for (const name of ['another', stored.claimant]) {
    const reply = await callAs(world, ticket, `${attemptId}/claim`, { claimant: name });
    expect([reply.status, await reply.text()]).toEqual([409, expect.not.stringMatching(/hunter2|fwa_/)]);
  }

  const dump = await dumpOf(world);
  expect(dump).toContain(attemptId);
  for (const hidden of ['hunter2', claimant, ticket, ...token.split('.')]) expect(dump).not.toContain(hidden);
  // Every long text in the backup is tried as a token, and as a key to derive one from.
  const texts = [...new Set(dump.match(/[\w-]{40,}/g))];
  expect(texts.length).toBeGreaterThan(1);
  const derived = texts.map((key) => createHmac('sha256', key).update(`token:${attemptId}`).digest('hex'));
  // A signature on Kafka shows the badge, which fits no other key.
  const ownToken = await newAttemptToken(async () =>
    Buffer.from(token.slice(4), 'base64url').subarray(0, 72),
  );
  const withBadge = `${token.split('.')[0]}.${ownToken.split('.')[1]}`;
  for (const bearer of [...texts, ...derived, ticket, ownToken, withBadge])
    expect((await callAs(world, bearer, `${attemptId}/report`, { outcome: 'failed' })).status).toBe(401);

  await rotate();
  const genuine = reportEvent(attemptId, token, 'succeeded');
  const altered = { ...genuine, data: { attemptId, outcome: 'failed' } };
  const forged = [ticket, ownToken].map((key) => reportEvent(attemptId, key, 'failed'));
  await publish(world, 'job-reports', [altered, ...forged, genuine]);
  await world.batchOf(id, 'b');
  await eventually('the dead letters', async () => (await world.db.deadLetter.count()) === 3);
});

it('lets an attempt that was launched with the shared key end well, and then keeps nothing of it', async () => {
  const world = await startWorld({ kit: true });
  await world.apply(pipeline('p', { a: {}, b: { needs: ['a'] } }));
  const { id } = await world.run('p');
  const batch = await world.batchOf(id, 'a');
  const { attemptId } = playKit(batch);
  await Promise.all([world.scheduler.stop(), world.reconciler.stop()]);

  const key = randomUUID() + randomUUID();
  const [token, signature] = ['token', 'files'].map((purpose) =>
    createHmac('sha256', key).update(`${purpose}:${attemptId}`).digest('hex'),
  );
  batch.request.conf['spark.flintwheel.token'] = token;
  const client = new Client({ connectionString: world.settings.DATABASE_URL });
  await client.connect();
  await client
    .query(
      `DROP TABLE attempt_signers, converted_credentials;
      CREATE TABLE signing_keys AS SELECT '${key}' AS secret;
      ${readMigrations().find(({ name }) => name.includes('attempt_credentials')).sql};
      UPDATE _prisma_migrations SET finished_at = now() WHERE migration_name LIKE '%attempt_credentials'`,
    )
    .finally(() => client.end());
  expect(await dumpOf(world)).not.toContain(key);
  await Promise.all([world.restartScheduler(), world.startReconciler()]);

  expect((await fetch(batch.request.file.replace(/fwf_[\w-]+/, signature))).status).toBe(200);
  expect(await playKit(batch).claim()).toBe(true);
  const report = reportEvent(attemptId, token, 'succeeded');
  await publish(world, 'job-reports', [report]);
  const next = playKit(await world.batchOf(id, 'b'));
  batch.print([`conf: ${token} ${signature}`]);
  batch.finish('success');
  await eventually('the credentials to go', async () => (await world.db.convertedCredential.count()) === 0);
  const dump = await dumpOf(world);
  expect(dump).toContain('conf: *** ***');
  expect(dump).not.toMatch(new RegExp(`${token}|${signature}`));

  await world.restartScheduler();
  await next.claim();
  await publish(world, 'job-reports', [report, reportEvent(next.attemptId, next.token, 'succeeded')]);
  await world.until(id, 'succeeded');
  expect(await world.db.deadLetter.count()).toBe(0);

  await publish(world, 'job-reports', [reportEvent(next.attemptId, token, 'failed')]);
  await eventually(
    'a forgery in the old form to be refused',
    async () => (await world.db.deadLetter.count()) === 1,
  );
});
