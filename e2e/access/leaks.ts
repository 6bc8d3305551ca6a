// Puts a secret and each kind of token wherever a job or a careless user could, and then looks everywhere.
import { playKit } from '@flintwheel/testing';
import { eventually } from '@flintwheel/testing/product';
import { readTopic } from '../harness/topics';
import type { Rig } from './rig';

async function dumpTables({ db }: Rig) {
  const tables = await db.$queryRaw`SELECT tablename::text FROM pg_tables WHERE schemaname = 'public'`;
  const dumps = {};
  for (const { tablename } of tables)
    dumps[tablename] = JSON.stringify(await db.$queryRawUnsafe(`SELECT t::text FROM ${tablename} t`));
  return dumps;
}

export function describeLeaks(rig: Rig): void {
  test('no token or secret is in a log, an event, an error, a page or a table', async () => {
    const secret = rig.settings.FLINTWHEEL_SECRET_KEY;
    const named = await rig.newToken('careless', 'admin');
    const oidc = await rig.issuer.sign({ roles: ['platform'] });
    const { run, batch } = await rig.launch(
      'leaky',
      { conf: { 'spark.api.secret': '{{ secrets.KEY }}' } },
      named,
    );
    const kit = playKit(batch);
    await kit.claim();
    expect(kit.conf['spark.api.secret']).toBe(secret);
    const ofPeople = [secret, named, oidc, rig.settings.FLINTWHEEL_TOKEN];
    const all = [...ofPeople, kit.token];

    batch.print(all.map((value) => `printed ${value}`));
    const seen = { 'the live log': (await rig.admin(`GET /v1/runs/${run.id}/jobs/a/log`)).text };
    await kit.run('failed', { error: `raised ${all.join(' ')}` });
    await eventually('the stored log', () =>
      rig.db.attemptLog.count({ where: { attemptId: kit.attemptId } }),
    );

    for (const [index, value] of ofPeople.entries()) {
      const mistakes = [
        [oidc, `POST /v1/tokens/${encodeURIComponent(value)}/revoke`],
        [oidc, `GET /v1/nothing/${encodeURIComponent(value)}`],
        [named, 'POST /v1/runs', { pipeline: value.slice(0, 200), params: { key: value } }],
        [named, 'POST /v1/runs', { pipeline: 'leaky', [value]: 1 }],
        [named, 'POST /v1/runs', `{"pipeline": ${value}}`],
        [named, 'POST /v1/pipeline-bundles', { file: 'a.yaml', source: 'name: a', vars: { key: value } }],
        [`${value}x`, 'PUT /v1/pools/a', { size: value }],
      ];
      for (const [token, request, body] of mistakes) {
        const { status, text } = await rig.call(token, request, body);
        expect(status).toBeGreaterThanOrEqual(400);
        seen[`mistake ${index}`] += text;
      }
      rig.scheduler.log.error('a careless line', { cause: { nested: [`has ${value}`] } });
    }
    const { handle } = (await rig.call(named, 'POST /v1/sessions', {}, rig.keeper)).body;
    const statement = { sql: `SELECT '${named}', :missing`, params: { key: secret } };
    seen.statement = (
      await rig.call(named, `POST /v1/sessions/${handle}/statements`, statement, rig.keeper)
    ).text;
    await rig.audit('caller=careless', 19);

    const values = { id: run.id, name: 'leaky', pipeline: 'leaky', job: 'a', handle };
    for (const service of rig.services) {
      const { paths } = (await rig.admin('GET /openapi.json', undefined, service)).body;
      for (const path of [...Object.keys(paths).filter((path) => paths[path].get), '/metrics', '/']) {
        const filled = path.replace(/{(\w+)}/g, (_match, name) => values[name]);
        const query = path === '/v1/audit' ? '?limit=1000' : '';
        seen[service.name + path] = (await rig.admin(`GET ${filled}${query}`, undefined, service)).text;
      }
    }
    const hasEnded = ({ type, data }) =>
      type.includes('.run.') && data.runId === run.id && data.state === 'failed';
    const [states, reports] = await Promise.all([
      readTopic(rig, 'job-states', (events) => events.some(hasEnded)),
      readTopic(rig, 'job-reports', (events) => events.some(({ data }) => data.error?.startsWith('raised'))),
    ]);
    Object.assign(seen, await dumpTables(rig), {
      events: JSON.stringify([states, reports]),
      logs: rig.logs.join(),
      batch: JSON.stringify(batch.request),
    });

    // The job's output did arrive, so its masks are what is being looked at.
    expect(seen['the live log'].match(/printed \*\*\*/g)).toHaveLength(all.length);
    expect(seen.attempt_logs).toContain('printed ***');
    expect(seen.logs).toContain('has ***');
    // The ends of the values, which no escaping changes.
    const pieces = all.map((value) => value.slice(-13, -1));
    const leaks = Object.entries(seen).filter(([, text]) => pieces.some((piece) => text.includes(piece)));
    expect(leaks).toEqual([]);
  });
}
