// A write to a Hive table is broken off after each of its changes to the disk in turn.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildJar, sparkJars } from './jars';
import { createTable, kindOf, rows } from './kinds';
import { holdBadRows } from './publishing';
import { inSession, lib, useLake } from './rig';

/** Each test has some forty points. */
jest.setTimeout(1_800_000);

const folder = mkdtempSync(join(tmpdir(), 'flintwheel-mortal-'));
afterAll(() => rmSync(folder, { recursive: true }));
useLake([], async () => ({
  'spark.driver.extraClassPath': `${await sparkJars()}:${await buildJar('Mortal', folder)}`,
  'spark.hadoop.fs.file.impl': 'Mortal',
}));

const dieAfter = async (changes: number) =>
  (await inSession(`SELECT java_method('Mortal', 'dieAfter', ${changes})`))[0] === 'true';

/** Gives whether it broke off. */
async function brokenAfter(changes: number, write: () => Promise<unknown>): Promise<boolean> {
  await dieAfter(changes);
  await write().catch((error: Error) => expect(error.message).toContain('The disk has died'));
  return dieAfter(2 ** 30);
}

describe.each(['parquet', 'external parquet', 'unpartitioned orc'])('%s', (title) => {
  const kind = kindOf(`${title} on disk`);
  const BEFORE = 'a 2 2';

  async function* eachPoint() {
    for (let changes = 0; ; changes++) {
      const table = await createTable(kind);
      await inSession(`INSERT INTO ${table.name} ${rows('a', 2, 1)}`);
      yield { changes, table, state: async () => (await inSession(table.summary)).join(', ') };
    }
  }

  test('a reader sees the old rows or the new, and the next write keeps to that', async () => {
    const outcomes = new Set();
    for await (const { changes, table, state } of eachPoint()) {
      const broke = await brokenAfter(changes, () =>
        inSession(`INSERT OVERWRITE ${table.name} ${rows('a,b', 2, 2)}`),
      );
      const seen = await state();
      expect([BEFORE, 'a 2 4, b 2 4']).toContain(seen);
      outcomes.add(`${broke} ${seen}`);
      await inSession(`INSERT INTO ${table.name} ${rows('z', 1, 1)}`);
      expect([changes, await state()]).toEqual([changes, `${seen}, z 1 1`]);
      if (kind.isExternal) expect(await table.stateByPath()).toBe(`${seen}, z 1 1`);
      if (!broke) break;
    }
    expect([...outcomes]).toEqual([`true ${BEFORE}`, 'true a 2 4, b 2 4', 'false a 2 4, b 2 4']);
  });

  test('a publication that is tried again adds its rows once', async () => {
    const AFTER = 'a 4 0, b 2 -2';
    for await (const { changes, table, state } of eachPoint()) {
      const { attemptId } = await holdBadRows(table.name, `INSERT INTO ${table.name} ${rows('a,b', 2, -1)}`);
      const publish = () =>
        lib.spark.withSession({ cluster: 'default' }, (session) =>
          session.settleHeld('publish', attemptId, { name: `spark_catalog.${table.name}`, format: 'hive' }),
        );
      const broke = await brokenAfter(changes, publish);
      expect([BEFORE, AFTER]).toContain(await state());
      expect([changes, await publish(), await state()]).toEqual([changes, { outcome: 'done' }, AFTER]);
      if (!broke) return expect(changes).toBeGreaterThan(10);
    }
  });
});
