// `publish: afterChecks` in SQL jobs.
import { eventually } from '../harness';
import { createTable, expectOnlyWholeStates, isOfHive, type Kind, rows } from './kinds';
import { inSession, jobOf, lib, outsider, product, runJob, startJob, untilRun } from './rig';

export const held = (table: string) => ({
  publish: 'afterChecks',
  checks: [{ table, rules: [{ range: 'amount', min: 0 }] }],
});

export async function act(verb: 'waive' | 'cancel', runId: string) {
  const args = verb === 'waive' ? ['write', '--reason', 'Refunds'] : [];
  expect(await product.cli(verb, runId, ...args)).toMatchObject({ code: 0 });
}

/** Starts a job whose rows fail their check, and waits until it is held. */
export async function holdBadRows(table: string, sql: string, more = {}) {
  const id = await startJob({ sql, ...held(table), ...more });
  return { id, attemptId: (await jobOf(id, 'blocked')).attempts[0].id };
}

export const untilDiscarded = (attemptId: string) =>
  eventually(
    'the discard',
    async () => (await lib.db.heldTable.count({ where: { attemptId } })) === 0,
    200_000,
  );

export function testPublishing(kind: Kind): void {
  test('good rows are published whole, and until then only the job and its checks see them', async () => {
    const table = await createTable(kind);
    const { name } = table;
    // The checks would fail on these.
    await inSession(
      `INSERT INTO ${name} ${rows('a', 4, -1)}`,
      `CREATE VIEW ${viewOf(name)} AS SELECT * FROM ${name}`,
    );
    const stop = await table.watch();
    const job = await runJob({
      sql: `INSERT OVERWRITE ${name} ${rows('a,b', 6, 1)}; RESET;
        INSERT INTO ${name} SELECT id, amount + 1, day FROM ${name} WHERE day = 'b';
        SELECT sum(amount) AS total FROM ${viewOf(name)}`,
      ...held(name),
    });
    expect(job.output).toEqual({ total: '24' });
    expectOnlyWholeStates(kind, await stop(), ['a 4 -4', 'a 6 6, b 12 18']);
    if (kind.isExternal) expect(await table.stateByPath()).toBe('a 6 6, b 12 18');
  });

  test('bad rows are seen only at the prompt, until a waiver publishes them or a cancel discards them', async () => {
    const table = await createTable(kind);
    const { name } = table;
    const stop = await table.watch();
    const [waived, cancelled] = await Promise.all(
      ['a', 'b'].map((day) => holdBadRows(name, `INSERT INTO ${name} ${rows(day, 4, -1)}`)),
    );
    const show = ({ attemptId }) => `SET spark.flintwheel.held = ${attemptId}`;
    expect(await inSession(show(cancelled), table.summary)).toEqual(['b 4 -4']);
    await expect(inSession(show(cancelled), `INSERT INTO ${name} ${rows('b', 1, 1)}`)).rejects.toThrow(
      'changes nothing',
    );

    await act('cancel', cancelled.id);
    await act('waive', waived.id);
    await untilRun(waived.id, 'succeeded');
    await untilDiscarded(cancelled.attemptId);
    expectOnlyWholeStates(kind, await stop(), ['', 'a 4 -4']);
    expect(await inSession(show(cancelled), table.summary)).toEqual(['a 4 -4']);
  });
}

export function testPublishingBesideOthers(kind: Kind): void {
  test("partitions are published in any order, beside another writer's rows, which are never undone", async () => {
    const table = await createTable(kind);
    const { name } = table;
    await inSession(`INSERT INTO ${name} ${rows('a,b,c', 2, 1)}`);
    const [first, second, overtaken] = await Promise.all(
      ['a', 'b', 'c'].map((day) => holdBadRows(name, `INSERT OVERWRITE ${name} ${rows(day, 4, -1)}`)),
    );
    await outsider.run(`INSERT INTO ${name} ${rows('c,d', 2, 5)}`);
    for (const { id } of [second, first]) {
      await act('waive', id);
      await untilRun(id, 'succeeded');
    }
    await act('waive', overtaken.id);
    const { jobs } = await untilRun(overtaken.id, 'failed');
    expect(jobs[0].reason).toContain('another writer has changed its partition day=c');
    expect(await table.state()).toBe('a 4 -4, b 4 -4, c 4 12, d 2 10');
  });

  test('publishers that meet, or come again, add the rows once', async () => {
    const table = await createTable(kind);
    const { id, attemptId } = await holdBadRows(
      table.name,
      `INSERT INTO ${table.name} ${rows('a,b', 4, -1)}`,
    );
    const { name, format } = await lib.db.heldTable.findFirstOrThrow({ where: { attemptId } });
    expect(format).toBe(isOfHive(kind) ? 'hive' : 'iceberg');
    const settle = (verb) =>
      lib.spark.withSession({ cluster: 'default' }, (session) =>
        session.settleHeld(verb, attemptId, { name, format }),
      );
    const done = { outcome: 'done' };
    expect([await settle('vet'), await table.state()]).toEqual([done, '']);
    expect(await Promise.all(['publish', 'publish', 'publish'].map(settle))).toEqual([done, done, done]);
    await act('waive', id);
    await untilRun(id, 'succeeded');
    expect(await table.state()).toBe('a 4 -4, b 4 -4');
  });
}

const viewOf = (table: string) => `on_disk.v_${table.split('.').at(-1)}`;
