// Makes a fresh session see what a job saw, as far as that takes statements.
import { stringLiteral } from '@flintwheel/sql';
import { orRuleError, RuleError } from '../errors';
import type { Spark } from '../spark';
import type { JarSource } from './sittings';
import { CLOSED_CATALOG, type JobView } from './view';

async function contextSetting(spark: Spark, key: string): Promise<string> {
  const [[, value] = []] = await spark.rows(`SET ${key}`);
  return value ?? '';
}

async function addJar(spark: Spark, jar: JarSource): Promise<void> {
  if ('statement' in jar) return void (await spark.run(jar.statement));
  if (jar.uri === undefined) throw RuleError.plain('set FLINTWHEEL_PUBLIC_URL on data-quality');
  // Livy looks for a bare path on the default file system, and ADD JAR on the driver's disk.
  const root = jar.uri.startsWith('/') ? await contextSetting(spark, 'fs.defaultFS') : '';
  await spark.run(`ADD JAR ${stringLiteral(root.replace(/\/$/, '') + jar.uri)}`);
}

const asSet = (list: string) => String(list.split(/\s*,\s*/).sort());

async function compareMetastore(spark: Spark, { metastore }: JobView): Promise<void> {
  for (const [key, value] of Object.entries(metastore)) {
    // A metastore that has a server is reached through that.
    if (key.startsWith('javax.') && metastore['hive.metastore.uris']) continue;
    if (asSet(await contextSetting(spark, key)) === asSet(value)) continue;
    spark.blindSpots.push({
      plan: /\bspark_catalog\b/,
      reason: `the job's ${key} is not that of the context, which so has other tables; set it for the whole cluster instead`,
    });
    // A catalog of the job's own, such as Iceberg's, makes its client from the session's settings.
    if (/^(hive|metastore)\./.test(key)) await spark.run(`SET ${key} = ${value}`);
  }
}

/** Gives what may be the cause if a table cannot be read. Throws RuleError if none can be. */
export async function enter(spark: Spark, view: JobView, jars: JarSource[]): Promise<string[]> {
  if (view.refusal) throw RuleError.plain(view.refusal);
  spark.blindSpots.push(...view.blindSpots);
  spark.writer = view.writer;
  spark.intercept((sql, send) =>
    send(sql).catch((error: unknown) => {
      const closed = Object.entries(view.closedCatalogs).find(
        ([name]) => error instanceof RuleError && error.message.includes(`${CLOSED_CATALOG}.${name}`),
      );
      throw closed ? RuleError.plain(closed[1]) : error;
    }),
  );

  // Without a jar that it needs Spark fails, and no rule passes. Most checks need none.
  const hints = [...view.hints];
  for (const jar of jars) {
    const failure = await orRuleError(() => addJar(spark, jar));
    if (failure instanceof RuleError) {
      hints.unshift(
        `the job's ${'name' in jar ? `jar ${jar.name}` : jar.statement} was not added: ${failure.message}`,
      );
    }
  }
  await compareMetastore(spark, view);
  for (const statement of view.statements) {
    const failure = await orRuleError(() => spark.run(statement));
    if (failure instanceof RuleError) {
      throw RuleError.plain([`the job's ${statement} fails now: ${failure.message}`, ...hints].join('; '));
    }
  }
  return [...spark.blindSpots.map(({ reason }) => reason), ...hints];
}
