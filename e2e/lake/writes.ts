// What holds for every kind of table, whoever reads it meanwhile.
import { eventually } from '../harness';
import { PATIENCE_MS } from '../harness/warm-sql';
import { createTable, expectOnlyWholeStates, FAILING, isOfHive, type Kind, rows } from './kinds';
import { contextPids, inSession, jobOf, lib, outsider, runJob, startJob } from './rig';

export function testWrites(kind: Kind): void {
  test('a reader sees each append, overwrite, empty overwrite and merge whole, and a failed write not at all', async () => {
    const table = await createTable(kind);
    const { name } = table;
    const stop = await table.watch();
    const states = [''];
    const step = async (sql: string, state: string) => {
      await inSession(sql);
      expect(await table.state()).toBe(state);
      if (kind.isExternal && state) expect(await table.stateByPath()).toBe(state);
      states.push(state);
    };

    await step(`INSERT INTO ${name} ${rows('a,b', 10, 1)}`, 'a 10 10, b 10 10');
    await step(`INSERT INTO ${name} ${rows('b,c', 4, 2)}`, 'a 10 10, b 14 18, c 4 8');
    for (const verb of ['INTO', 'OVERWRITE'])
      await expect(inSession(`INSERT ${verb} ${name} ${FAILING}`)).rejects.toThrow('on purpose');
    const kept = kind.isWhole ? '' : ' c 4 8,';
    await step(`INSERT OVERWRITE ${name} ${rows('a,b,d', 6, 3)}`, `a 6 18, b 6 18,${kept} d 6 18`);
    if (!isOfHive(kind)) {
      await step(
        `MERGE INTO ${name} t USING (${rows('a,e', 2, 5)}) s ON t.day = s.day AND t.id = s.id
          WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`,
        `a 6 22, b 6 18,${kept} d 6 18, e 2 10`,
      );
    }
    const nothing = `SELECT id, 0${kind.isWhole ? ", 'a'" : ''} FROM range(0)`;
    await step(
      `INSERT OVERWRITE ${name} ${kind.isWhole ? '' : "PARTITION (day = 'a')"} ${nothing}`,
      kind.isWhole ? '' : states.at(-1).replace(/^a \d+ \d+, /, ''),
    );
    expectOnlyWholeStates(kind, await stop(), states);
  });

  test('jobs side by side keep all their rows, and their checks see them', async () => {
    const { name, state } = await createTable(kind);
    const runs = await Promise.all(
      ['a', 'b', 'c'].map((day) =>
        startJob({
          sql: `INSERT ${kind.isWhole ? 'INTO' : 'OVERWRITE'} ${name} ${rows(day, 10, 1)};
            INSERT INTO ${name} ${rows('z', 2, 1)}`,
          checks: [{ table: name, where: `day = '${day}'`, rules: [{ rowCount: { min: 10, max: 10 } }] }],
        }),
      ),
    );
    for (const id of runs) await jobOf(id, 'succeeded');
    expect(await state()).toBe('a 10 10, b 10 10, c 10 10, z 6 6');
    const checks = [{ table: name, rules: [{ range: 'amount', min: 0 }] }];
    await runJob({ sql: `INSERT INTO ${name} ${rows('a', 2, -1)}`, checks }, 'blocked');
  });
}

export function testKilledDriver(kind: Kind): void {
  test('a driver that is killed shows no rows, now or at the next write', async () => {
    const table = await createTable(kind);
    const { name } = table;
    await inSession(`INSERT INTO ${name} ${rows('a,b', 2, 1)}`);
    const stop = await table.watch();
    // On S3, its readers are sent to a copy for seconds, so the kill comes while the files are changing.
    const isSentAway = kind.store === 's3' && isOfHive(kind) && (kind.isExternal || kind.isWhole);
    const asleep = "if(id = 0, 2, length(java_method('java.lang.Thread', 'sleep', 600000 + id)))";
    const pids = await contextPids();
    const lost = inSession(`INSERT OVERWRITE ${name} ${rows('a,b', 2, isSentAway ? 2 : asleep)}`).catch(
      String,
    );
    const describe = `DESCRIBE EXTENDED ${name} ${kind.isWhole ? '' : "PARTITION (day = 'a')"}`;
    if (!isSentAway) await lib.sleepersAre(1);
    else
      await eventually('the copy', async () =>
        String(await outsider.run(describe)).includes(`${name.split('.')[1]}/.flintwheel-copy`),
      );
    for (const pid of pids) process.kill(pid, 'SIGKILL');
    expect(await lost).toMatch(/lost|answered 500/);

    expect(await table.state()).toBe('a 2 2, b 2 2');
    await eventually('a new context', () => inSession('SELECT 1').catch(() => false), PATIENCE_MS);
    await inSession(`INSERT INTO ${name} ${rows('b', 2, 5)}`);
    expectOnlyWholeStates(kind, await stop(), ['a 2 2, b 2 2', 'a 2 2, b 4 12']);
    if (kind.isExternal) expect(await table.stateByPath()).toBe('a 2 2, b 4 12');
  });
}
