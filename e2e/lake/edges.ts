// What is particular to one format.
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../harness';
import { PATIENCE_MS, uniqueName } from '../harness/warm-sql';
import { buildJar } from './jars';
import { createTable, kindOf, rows } from './kinds';
import { act, held, holdBadRows } from './publishing';
import { inSession, lib, outsider, product, runJob } from './rig';

const MANAGED = kindOf('parquet on disk');
const NO_GRACE = 'SET spark.flintwheel.oldRowsGrace = 0s';
const parquetIn = (folder: string) =>
  readdirSync(folder, { recursive: true }).filter((name) => /(^|\/)part-.*parquet$/.test(name));

export function testOldLocations(): void {
  test('replaced rows stay for a grace, never come back, and then go', async () => {
    const { name, folder, state } = await createTable(MANAGED);
    await inSession(
      `INSERT INTO ${name} ${rows('a,b,c', 2, 1)}`,
      `INSERT OVERWRITE ${name} ${rows('a,b,c', 2, 2)}`,
    );
    expect(parquetIn(folder)).toHaveLength(12);
    await expect(outsider.run(`SELECT count(*) FROM parquet.\`${folder}\``)).rejects.toThrow(
      'read-this-table-by-name',
    );

    await outsider.run(`ALTER TABLE ${name} DROP PARTITION (day = 'a')`);
    await inSession(`INSERT INTO ${name} ${rows('a', 2, 3)}`);
    await inSession(`ALTER TABLE ${name} DROP PARTITION (day = 'b')`, `MSCK REPAIR TABLE ${name}`);
    expect(await state()).toBe('a 2 6, c 2 4');

    await inSession(
      `INSERT OVERWRITE ${name} ${rows('c', 2, 4)}`,
      NO_GRACE,
      `INSERT INTO ${name} ${rows('d', 2, 1)}`,
    );
    expect([await state(), parquetIn(folder).length]).toEqual(['a 2 6, c 2 8, d 2 2', 6]);

    const renamed = uniqueName('on_disk.renamed');
    await inSession(`ALTER TABLE ${name} RENAME TO ${renamed}`);
    expect(await outsider.run(`SELECT sum(amount) FROM ${renamed}`)).toEqual(['16']);
    await inSession(`DROP TABLE ${renamed}`);
    expect(existsSync(join(folder, '..', renamed.split('.')[1]))).toBe(false);
  });
}

export function testLateWriter(): void {
  test('the rows of an outside writer that was sent to an old location join the table at the next write', async () => {
    const { name, folder, state } = await createTable(MANAGED);
    await inSession(`INSERT INTO ${name} ${rows('a', 2, 1)}`, `INSERT OVERWRITE ${name} ${rows('a', 2, 2)}`);
    await outsider.run(
      `CREATE TEMP VIEW late (id BIGINT, amount INT) USING parquet OPTIONS (path '${folder}/day=a')`,
      'INSERT INTO late VALUES (0, 100)',
    );
    await inSession(NO_GRACE, `INSERT INTO ${name} ${rows('b', 1, 1)}`);
    expect(await state()).toBe('a 3 104, b 1 1');
  });

  test('many files are copied by the executors, and their context lives on', async () => {
    const table = await createTable(kindOf('external parquet on disk'));
    const days = Array.from({ length: 20 }, (_, day) => day).join();
    await inSession(
      `INSERT INTO ${table.name} ${rows(days, 2, 1)}`,
      `INSERT OVERWRITE ${table.name} ${rows(days, 2, 2)}`,
    );
    expect(parquetIn(table.folder).filter((name) => name.startsWith('.flintwheel-copy'))).toHaveLength(40);
    expect(await outsider.run(`SELECT sum(amount) FROM ${table.name}`)).toEqual(['80']);
    const [context] = await lib.readyContexts();
    expect(
      await lib.python(context, '[_flintwheel.jars.tainted, sc._jsc.sc().listJars().mkString()]'),
    ).toEqual([false, expect.stringContaining('kit.jar')]);
  });
}

export function testRefusals(formats: string[]): void {
  const REFUSED = [
    ['parquet', 'CREATE TABLE $T_2 USING parquet AS SELECT 1 AS n', 'created or replaced from a query'],
    ['parquet', 'TRUNCATE TABLE $T', 'TruncateTable takes effect at once'],
    ['parquet', "INSERT OVERWRITE DIRECTORY '$F' USING parquet SELECT 1", 'takes effect at once'],
    ['parquet', 'SELECT * FROM parquet.`$F`', 'cannot be read by path'],
    ['iceberg', "CALL iceberg.system.rewrite_data_files('$T')", 'Call takes effect at once'],
    ['iceberg', "INSERT INTO $T.branch_main VALUES (1, 1, 'a')", 'by a path or a branch'],
    ['iceberg', 'SET spark.wap.branch = main; SELECT 1', 'cannot be set beside'],
    ['delta', "INSERT INTO $T VALUES (1, 1, 'a')", 'has no branches'],
    ['delta', 'DELETE FROM $T', 'takes effect at once'],
  ].filter(([format]) => formats.includes(format));

  test.each(REFUSED)('on %s, %s is refused and nothing is published', async (format, sql, cause) => {
    const table = await createTable(kindOf(`${format} on disk`));
    await inSession(`INSERT INTO ${table.name} ${rows('a', 1, 1)}`);
    const first = format === 'delta' ? 'SELECT 1' : `INSERT INTO ${table.name} ${rows('b', 1, 1)}`;
    const script = `${first};\n${sql.replace('$T', table.name).replace('$F', table.folder)}`;
    const { reason } = await runJob({ sql: script, ...held(table.name) }, 'failed');
    expect(reason).toMatch(/Statement [23], on line 2: /);
    expect(reason).toContain(cause);
    expect(await table.state()).toBe('a 1 1');
  });
}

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
      await product.waitForRun(id, 'succeeded');
      await outsider.run(expire);
      expect(await table.state()).toBe('a 4 10, c 6 6, e 1 -5');
      expect(await outsider.run(`SELECT name FROM ${name}.refs`)).toEqual(['main']);
    },
  );
}

export function testCommitConflicts(formats: string[]): void {
  test.each(formats)('an UPDATE of %s that another writer overtakes is computed again', async (format) => {
    const { name, state } = await createTable(kindOf(`${format} on disk`));
    await inSession(`INSERT INTO ${name} ${rows('a', 1, 1)}`);
    // A row-level command takes only expressions that are deterministic, as a Hive function is.
    const jar = await buildJar('Waiting', join(product.dir, format));
    const gate = join(product.dir, `${format}-gate`);
    const update = inSession(
      `CREATE TEMPORARY FUNCTION waiting AS 'Waiting' USING JAR '${jar}'`,
      `UPDATE ${name} SET amount = waiting(amount, '${gate}') + 10`,
    );
    await eventually('the update', () => existsSync(`${gate}.reached`), PATIENCE_MS);
    await outsider.run(`INSERT OVERWRITE ${name} ${rows('a', 1, 2)}`);
    writeFileSync(gate, '');
    await update;
    expect(await state()).toBe('a 1 12');
  });
}
