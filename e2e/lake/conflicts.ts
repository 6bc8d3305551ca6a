// Writes that are computed from a table's rows, while another writer changes those.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../harness';
import { PATIENCE_MS, uniqueName } from '../harness/warm-sql';
import { buildJar } from './jars';
import { createTable, kindOf, rows } from './kinds';
import { act, holdBadRows } from './publishing';
import { inSession, outsider, product, untilRun } from './rig';

export function testRowChanges(): void {
  test.each(['copy-on-write', 'merge-on-read'])(
    'a held MERGE, UPDATE and DELETE by %s outlast the upkeep',
    async (mode) => {
      const modes = ['merge', 'update', 'delete'].map((verb) => `'write.${verb}.mode' = '${mode}'`);
      const table = await createTable(kindOf('iceberg on disk'), modes.join());
      const { name } = table;
      await inSession(`INSERT INTO ${name} ${rows('a,b,c', 4, 1)}`);
      const { id } = await holdBadRows(
        name,
        `MERGE INTO ${name} t USING (${rows('a,e', 2, -5)}) s ON t.day = s.day AND t.id = s.id
        WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
      UPDATE ${name} SET amount = 7 WHERE day = 'a' AND id % 2 = 1;
      DELETE FROM ${name} WHERE day = 'b'; DELETE FROM ${name} WHERE day = 'e' AND id % 2 = 0`,
      );
      const expire = `CALL iceberg.system.expire_snapshots('${name}', TIMESTAMP '2999-01-01')`;
      await outsider.run(`INSERT INTO ${name} ${rows('c', 2, 1)}`, expire);
      expect(await table.state()).toBe('a 4 4, b 4 4, c 6 6');
      await act('waive', id);
      await untilRun(id, 'succeeded');
      await outsider.run(expire);
      expect(await table.state()).toBe('a 4 10, c 6 6, e 1 -5');
      expect(await outsider.run(`SELECT name FROM ${name}.refs`)).toEqual(['main']);
    },
  );
}

export function testDeletes(): void {
  test.each([
    ['TRUNCATE TABLE $T', 'c 2 -2'],
    ['DELETE FROM $T', 'c 2 -2'],
    ["DELETE FROM $T WHERE day = 'a'", 'b 2 2, c 2 -2'],
    [
      "INSERT INTO $T VALUES (0, 1, 'd'), (1, 1, 'd'); DELETE FROM $T WHERE day = 'd' AND id = 0",
      'a 2 2, b 2 2, c 2 -2, d 1 1',
    ],
    ["INSERT OVERWRITE $T PARTITION (day = 'a') SELECT id, 0 FROM range(0)", 'b 2 2, c 2 -2'],
  ])('on Iceberg, %s takes no row from readers until it is published', async (sql, published) => {
    const { name, state } = await createTable(kindOf('iceberg on disk'));
    await inSession(`INSERT INTO ${name} ${rows('a,b', 2, 1)}`);
    const { id } = await holdBadRows(
      name,
      `${sql.replaceAll('$T', name)}; INSERT INTO ${name} ${rows('c', 2, -1)}`,
    );
    expect(await state()).toBe('a 2 2, b 2 2');
    await act('waive', id);
    await untilRun(id, 'succeeded');
    expect(await state()).toBe(published);
  });
}

export function testStaleRows(): void {
  const expectConflict = async (id: string) => {
    await act('waive', id);
    expect((await untilRun(id, 'failed')).jobs[0].reason).toContain('another writer has changed');
  };

  test.each(['WHEN MATCHED THEN UPDATE SET *', ''])(
    'a held MERGE that only inserted doubles no key: %s',
    async (update) => {
      const { name, state } = await createTable(kindOf('iceberg on disk'));
      const merge = `MERGE INTO ${name} t USING (${rows('a', 2, -1)}) s ON t.id = s.id ${update} WHEN NOT MATCHED THEN INSERT *`;
      const { id } = await holdBadRows(name, merge);
      await outsider.run(merge);
      await expectConflict(id);
      expect(await state()).toBe('a 2 -2');
    },
  );

  test('a held overwrite that reads its table erases no rows that came while it computed', async () => {
    const { name, state } = await createTable(kindOf('parquet on disk'));
    await inSession(`INSERT INTO ${name} ${rows('a', 1, 1)}`);
    const gate = await newGate();
    const holding = holdBadRows(
      name,
      `${gate.create}; INSERT OVERWRITE ${name} SELECT id, -${gate.amount}, day FROM ${name}`,
    );
    await gate.untilReached();
    await outsider.run(`INSERT INTO ${name} ${rows('a', 1, 5)}`);
    gate.open();
    await expectConflict((await holding).id);
    expect(await state()).toBe('a 2 6');
  });
}

let waitingJar: Promise<string> | undefined;

/** Holds a statement where it computes `amount`. A Hive function, since an UPDATE takes no `java_method`. */
async function newGate() {
  const jar = await (waitingJar ??= buildJar('Waiting', join(product.dir, 'waiting')));
  const file = join(product.dir, uniqueName('gate'));
  return {
    create: `CREATE TEMPORARY FUNCTION waiting AS 'Waiting' USING JAR '${jar}'`,
    amount: `waiting(amount, '${file}')`,
    untilReached: () => eventually('the gate', () => existsSync(`${file}.reached`), PATIENCE_MS),
    open: () => writeFileSync(file, ''),
  };
}

export function testCommitConflicts(formats: string[]): void {
  test.each(formats)('an UPDATE of %s that another writer overtakes is computed again', async (format) => {
    const { name, state } = await createTable(kindOf(`${format} on disk`));
    await inSession(`INSERT INTO ${name} ${rows('a', 1, 1)}`);
    const gate = await newGate();
    const update = inSession(gate.create, `UPDATE ${name} SET amount = ${gate.amount} + 10`);
    await gate.untilReached();
    await outsider.run(`INSERT OVERWRITE ${name} ${rows('a', 1, 2)}`);
    gate.open();
    await update;
    expect(await state()).toBe('a 1 12');
  });
}
