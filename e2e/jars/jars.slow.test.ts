import { join } from 'node:path';
import { eventually } from '../harness';
import { openSqlSession, uniqueName } from '../harness/warm-sql';
import { built, CALL, CREATE, faultOf, lib, listed, product, useExecutors, usersJar } from './rig';
import { DATA_SOURCES, jarOf } from './services';

useExecutors();

test("a stored function's jar is copied too, also when only a view calls it", async () => {
  const [name, view, jar] = [uniqueName('stored'), uniqueName('view'), await usersJar('other')];
  const [a, b] = await Promise.all([openSqlSession(product), openSqlSession(product)]);
  await a.rows(
    `CREATE FUNCTION ${name} AS 'Other' USING JAR :jar; CREATE VIEW ${view} AS SELECT ${name}(id) AS v FROM range(1)`,
    {
      params: { jar: `file://${encodeURI(jar)}` },
    },
  );
  expect(await listed(a)).toContain(built.other.hash);
  await a.close();
  expect(await listed(b)).not.toContain(built.other.hash);
  const recorded = () => lib.db.jarCopy.count({ where: { hash: built.other.hash } });
  await eventually('the copy to go', async () => (await recorded()) === 0);

  // A name that is computed hides the view until Spark has added the jar itself.
  expect(await b.rows(`SELECT * FROM IDENTIFIER(lower('${view}'))`)).toEqual([['other']]);
  expect(await listed(b)).toContain(built.other.hash);
  expect(await listed(b)).not.toContain('udf.jar');
  await eventually('the record that gets the new copy deleted in the end', recorded);
  await b.close();
});

test('a stored view gets the version of its function that the metastore names', async () => {
  const [name, view] = [uniqueName('stored'), uniqueName('view')];
  const [author, reader] = await Promise.all([openSqlSession(product), openSqlSession(product)]);
  const earlier = await openSqlSession(product);
  await earlier.rows(`${CREATE}; ${CALL}`, { params: { jar: await usersJar('v1') } });
  await earlier.close();
  await author.rows(
    `CREATE FUNCTION ${name} AS 'Version' USING JAR :jar;
     CREATE VIEW ${view}_inner AS SELECT ${name}(id) AS v FROM range(1);
     CREATE VIEW ${view} AS SELECT (SELECT max(v) FROM ${view}_inner) AS v`,
    { params: { jar: `file://${encodeURI(await usersJar('v2'))}` } },
  );
  // The reader begins on the context that has loaded v1.
  expect(await reader.rows(`SELECT * FROM ${view}`)).toEqual([['v2']]);
  await Promise.all([author.close(), reader.close()]);
});

test('two releases of a jar that differ only in a file each read their own', async () => {
  const code = `public class Rate extends org.apache.hadoop.hive.ql.exec.UDF {
    public String evaluate(Long id) throws Exception {
      return new String(Rate.class.getResourceAsStream("rate.txt").readAllBytes());
    }
  }`;
  for (const rate of ['19%', '21%']) {
    const session = await openSqlSession(product);
    const jar = await jarOf(product, { 'Rate.java': code, 'rate.txt': rate });
    await session.rows(CREATE.replace('Version', 'Rate'), { params: { jar } });
    expect(await session.rows(CALL)).toEqual([[rate, rate]]);
    await session.close();
  }
});

test('a context that can find no data source is replaced before a statement fails', async () => {
  const [context] = await lib.readyContexts();
  const [old, fresh] = await Promise.all([openSqlSession(product), openSqlSession(product)]);
  const path = join(product.dir, 'seven');
  await old.rows(`INSERT OVERWRITE DIRECTORY '${path}' USING parquet SELECT 7 AS n`);
  await old.rows('CREATE TEMPORARY VIEW kept AS SELECT 1 AS n');
  const jar = await jarOf(product, { [DATA_SOURCES]: 'com.example.Missing' });
  const url = `sc._jvm.java.net.URL("file:${jar}")`;
  await lib.python(context, `_flintwheel.jvm.class_loader.addURL(${url})`);

  const read = `parquet.\`${path}\``;
  expect(await fresh.rows(`SELECT * FROM ${read}`)).toEqual([[7]]);
  expect(await old.rows(`SELECT * FROM kept, ${read}`)).toEqual([[1, 7]]);
  expect(await faultOf(context)).toContain('com.example.Missing');
  await Promise.all([old.close(), fresh.close()]);
});
