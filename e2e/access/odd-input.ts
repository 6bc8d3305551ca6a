// What JSON and URLs can say and Postgres cannot store, sent to things that exist, where generated input seldom gets.
import { playKit } from '@flintwheel/testing';
import type { Rig } from './rig';

export function describeOddInput(rig: Rig): void {
  test('text and instants that Postgres cannot store cause no server error', async () => {
    const { run, batch } = await rig.launch('odd');
    const { attemptId } = playKit(batch);
    const params = { date: { type: 'date' }, note: { type: 'string' } };
    const jobs = { a: { file: 'hdfs:///a.py', pool: 'closed' } };
    await rig.admin('PUT /v1/pools/closed', { size: 0 });
    expect((await rig.admin('POST /v1/pipelines', { name: 'noted', params, jobs })).status).toBe(200);
    const { handle, openedBy } = (await rig.admin('POST /v1/sessions', {}, rig.keeper)).body;
    expect(openedBy).toBe('FLINTWHEEL_TOKEN');
    const [date, source] = ['2026-12-30', JSON.stringify({ name: 'bundled', jobs })];

    const requests = ['a\0b', 'a\ud800b'].flatMap((text) => [
      ...['runs', 'marks', 'partitions/why'].flatMap((path) => [
        [`POST /v1/${path}`, { pipeline: text }],
        [`POST /v1/${path}`, { pipeline: 'noted', params: { date, note: text } }],
      ]),
      ['POST /v1/backfills', { pipeline: 'noted', from: date, to: date, filter: { note: [text] } }],
      ['POST /v1/backfills', { pipeline: 'noted', from: text, to: date, filter: { note: ['a'] } }],
      ['POST /v1/repairs', { pipeline: text }],
      ['POST /v1/pipelines', { name: 'owned', owner: text, jobs }],
      ['POST /v1/pipeline-bundles', { file: text, source: `${source} # ${text}` }],
      ['POST /v1/pipeline-bundles', { file: 'a', source, vars: { a: text }, sqlFiles: { [text]: text } }],
      [`POST /v1/runs/${run.id}/jobs/a/waive`, { reason: text }],
      [`POST /v1/attempts/${attemptId}/claim`, { claimant: text }],
      ['POST /v1/sessions', { proxyUser: text, queue: text }, rig.keeper],
      [`POST /v1/sessions/${handle}/statements`, { sql: `SELECT '${text}'` }, rig.keeper],
      [`POST /v1/sessions/${handle}/statements`, { sql: 'SELECT :a', params: { a: text } }, rig.keeper],
      [`POST /v1/attempts/${attemptId}/report`, { outcome: 'failed', appId: text, error: text }],
      [`POST /v1/runs/${run.id}/rerun`, { from: text }],
    ]);
    for (const instant of ['0000-01-01T00:00:00%2B14:00', '9999-12-31T23:59:59-14:00'])
      requests.push([`GET /v1/runs?since=${instant}`], [`GET /v1/audit?since=${instant}`]);

    const failed = [];
    for (const [request, body, service] of requests)
      if ((await rig.admin(request, body, service)).status >= 500)
        failed.push(`${request} ${JSON.stringify(body)}`);
    expect([...failed, ...rig.logs.filter((line) => /request failed|not on the record/.test(line))]).toEqual(
      [],
    );
  });
}
