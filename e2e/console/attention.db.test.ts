import { listActivity, listAttention, resolveJob } from '@flintwheel/api';
import { createDatabase, migrate, readMigrations } from '@flintwheel/database';
import { createTestDatabase } from '@flintwheel/testing';
import { DISTINCT_REASON, storeFailedRuns } from '../harness/stored-runs';
import { eventually, pipeline, startWorld, type World } from '../harness/world';

const params = { n: { type: 'int' } };
const attention = ({ api }: World, query = {}) => api.call(listAttention, { query });

describe('what needs attention', () => {
  it('counts all of a large backlog, and gives one page of its causes', async () => {
    const world = await startWorld();
    for (const name of ['alike', 'unlike']) await world.apply(pipeline(name, { j0: {} }, { params }));
    await storeFailedRuns(world.db, { pipeline: 'unlike', runs: 150, reason: DISTINCT_REASON, daysAgo: 2 });
    await storeFailedRuns(world.db, { pipeline: 'alike', runs: 5001 });

    const { counts, groups, groupCount } = await attention(world);
    expect([counts.failed, groupCount, groups.length]).toEqual([5151, 151, 100]);
    expect(groups[0]).toMatchObject({ count: 5001, pipelines: ['alike'] });
    expect(groups[0].items.map(({ reason }) => reason)).toEqual(
      [5001, 5000, 4999, 4998].map((n) => `job j0 failed: no file for ${n}`),
    );
    expect(groups[1].items).toMatchObject([{ params: { n: '150' }, fix: { kind: 'rerun', job: 'j0' } }]);
    const one = await attention(world, { group: groups[0].key });
    expect([one.groupCount, one.groups[0].items.length]).toEqual([1, 1000]);
    expect((await attention(world, { failedWithinHours: 24 })).counts.failed).toBe(5001);
    expect((await attention(world, { search: 'unl' })).groupCount).toBe(150);
    expect(await attention(world, { trouble: 'late' })).toEqual({
      counts,
      groups: [],
      groupCount: 0,
      held: null,
    });
    expect((await world.api.call(listActivity, {})).items.map(({ failed }) => failed)).toEqual([5001, 150]);

    const likeness = async (reason, values) =>
      (await world.db.$queryRaw`SELECT likeness_of(${reason}, ${JSON.stringify(values)}::jsonb) AS text`)[0]
        .text;
    const missing = (region, date) => likeness(`failed: no file for ${region} on ${date}`, { region, date });
    for (const region of ['eu-west', 'en_US (a.*)', '\\', 'Zürich'])
      expect(await missing(region, '2026-12-30')).toBe('failed: # file for # on #');
    expect(await likeness('DENIED DEDE DE', { region: 'DE', empty: '' })).toBe('denied dede #');
    expect(await likeness('on 12 rows', {})).toBe(await likeness('on 1 row', {}));

    const causes = async (reasons, values = reasons.map(() => ({}))) =>
      new Set(await Promise.all(reasons.map((reason, index) => likeness(reason, values[index])))).size;
    for (const alike of [
      ['<Session object at 0x7f3a9c0b2e50>', '<Session object at 0x7fbbddeeff00>'],
      ['closed: com.acme.Pool@1b6d3586', 'closed: com.acme.Pool@abcdef'],
      ['refused (req_9f86d081884c7d65)', 'refused (req_e3b0c44298fc1c14)'],
      ['Request ID: 4442587FB7D0A2F9', 'Request ID: TQ1XW8ZRKM3VNHJP'],
      ['no part-00012 after 3 tries', 'no part-00907 after 11 tries'],
    ])
      expect([alike, await causes(alike)]).toEqual([alike, 1]);
    const countries = ['DE', 'NO', 'IT'];
    const lowered = countries.map(
      (country) => `no rates for ${country.toLowerCase()} in /in/${country.toLowerCase()}.csv`,
    );
    expect(
      await causes(
        lowered,
        countries.map((country) => ({ country })),
      ),
    ).toBe(1);
    for (const unlike of [
      ['HTTP 403', 'HTTP 503'],
      ['HTTP Error 403', 'HTTP Error 503'],
      ['(Status Code: 403; Request ID: 1)', '(Status Code: 503; Request ID: 1)'],
      ['ORA-01017', 'ORA-01653'],
      ['[Errno 2] failed', '[Errno 13] failed'],
    ])
      expect([unlike, await causes(unlike)]).toEqual([unlike, 2]);
  });

  it('follows a run at once, as it fails, ends, is run again, is unknown and is cancelled', async () => {
    const world = await startWorld();
    await world.apply(pipeline('p', { a: {}, b: {} }));
    const shown = async () =>
      (await attention(world)).groups.flatMap(({ trouble, items }) =>
        items.map(({ job, fix }) => `${trouble} ${job} ${fix?.kind}`),
      );
    const first = await world.run('p');
    (await world.batchOf(first.id, 'b')).finish('dead');
    await world.until(first.id, ({ jobs }) => jobs[1].state === 'failed');
    expect(await shown()).toEqual(['failed b undefined']);
    (await world.batchOf(first.id, 'a')).finish('dead');
    await world.until(first.id, 'failed');
    expect(await shown()).toEqual(['failed b rerun']);

    const { id } = await world.run('p');
    expect(await shown()).toEqual([]);
    await Promise.all(['a', 'b'].map((job) => world.batchOf(id, job)));
    await eventually('both to be seen', async () => (await world.db.batchObservation.count()) === 4);
    await world.livy.restart();
    world.clock.skip(120_000);
    await world.until(id, ({ jobs }) => jobs.every(({ state }) => state === 'unknown'));
    expect((await shown()).sort()).toEqual(['unknown a resolve', 'unknown b resolve']);
    await world.api.call(resolveJob, { params: { id, job: 'a' }, body: { outcome: 'failed' } });
    expect(await shown()).toEqual(['unknown b resolve', 'failed a undefined']);
    await world.cancel(id);
    expect(await shown()).not.toContainEqual(expect.stringMatching(/^failed/));
  });

  it('takes in the failures and blocked jobs that an earlier release stored', async () => {
    const database = await createTestDatabase();
    const db = createDatabase(database.url);
    try {
      await db.$connect();
      await db.$transaction(async (tx) => {
        await tx.$executeRaw`DROP SCHEMA public CASCADE`;
        await tx.$executeRaw`CREATE SCHEMA public`;
      });
      await migrate(database.url, readMigrations().slice(0, 2));
      await storeFailedRuns(db, { pipeline: 'p', runs: 3 });
      await db.$executeRaw`
        WITH run AS (
          UPDATE runs SET state = 'blocked', ended_at = NULL, failed_jobs = 0, blocked_jobs = 1, open_jobs = 1
          WHERE partition_key = 'n=3' RETURNING id)
        UPDATE jobs SET state = 'unknown', blocked = true WHERE run_id = (SELECT id FROM run)`;
      await migrate(database.url);
      expect(
        await db.$queryRaw`SELECT trouble, count(*)::int FROM troubles GROUP BY trouble, cause ORDER BY 1`,
      ).toEqual([
        { trouble: 'failed', count: 2 },
        { trouble: 'unknown', count: 1 },
      ]);
    } finally {
      await db.$disconnect();
      await database.drop();
    }
  });
});
