// Follows what a SQL job's script does to its session, to know how that stood when a table was written.
import { isSameName, partsOf } from '../sql-text';
import type { Settings } from './view';

const ZONE = 'spark.sql.session.timeZone';
const BRANCH = 'spark.wap.branch';

const GAP = String.raw`(?:\s|--[^\n]*\n|/\*.*?\*/)+`;
const NAME = String.raw`((?:\x60(?:[^\x60]|\x60\x60)+\x60|[\p{L}\p{N}_.])+)`;
/** A space stands for any blanks and comments. */
const pattern = (source: string, flags = '') => new RegExp(source.replaceAll(' ', GAP), `isu${flags}`);

const USE = pattern(String.raw`^(USE\b|SET CATALOG (?!=))`);
const SET_ZONE = pattern(String.raw`^SET TIME ZONE\b`);
const SET = pattern(String.raw`^SET (?:\x60([^\x60]+)\x60|([^\s=]+))\s*=\s*(?:\x60(.*)\x60|(.*))$`);
const RESET = pattern(String.raw`^RESET(?: \x60?([^\s\x60]+)\x60?)?(?: )?$`);
const ADD_JAR = pattern(String.raw`^ADD JARS?\b`);
const READS_ONLY = /^(SELECT|SHOW|DESC|DESCRIBE|EXPLAIN)\b/i;
const WRITE = pattern(
  String.raw`\b(?:INSERT (?:INTO|OVERWRITE)|MERGE INTO|^UPDATE|^DELETE FROM|^TRUNCATE|^LOAD DATA.* INTO|` +
    String.raw`^(?:CREATE (?:OR REPLACE |EXTERNAL )?|REPLACE )(?=TABLE|VIEW))(?: )?` +
    String.raw`(?:(?:TABLE|VIEW) )?(?:IF NOT EXISTS )?(?:IDENTIFIER\s*\(\s*')?${NAME}`,
  'g',
);
const VARIABLE = /\$\{(?:(?:hivevar|hiveconf|spark|sparkconf):)?([^\s}]+)\}/g;

export interface Moment {
  settings: Settings;
  /** Each `USE` so far, and a `SET TIME ZONE` that still holds. */
  statements: string[];
}

export interface Script {
  /** Each `ADD JAR`. */
  jarStatements: string[];
  /** At the last write to the table, or else at the last write to any, or else at the end. */
  momentFor(table: string | undefined): Moment;
  /** A branch on which the script wrote the table before it went on to write it elsewhere. */
  branchLeftBehind(table: string | undefined): string | undefined;
}

/** Leaves a variable that only the cluster knows. */
function substitute(sql: string, settings: Settings, outer: string[] = []): string {
  if (settings['spark.sql.variable.substitute']?.toLowerCase() === 'false') return sql;
  return sql.replace(VARIABLE, (whole, name: string) =>
    Object.hasOwn(settings, name) && !outer.includes(name)
      ? substitute(settings[name] ?? '', settings, [...outer, name])
      : whole,
  );
}

function after(sql: string, { settings, statements }: Moment): Moment {
  const without = (key: string | undefined): Moment => ({
    settings: Object.fromEntries(Object.entries(settings).filter(([it]) => key !== undefined && it !== key)),
    statements: statements.filter((it) => !SET_ZONE.test(it) || (key !== undefined && key !== ZONE)),
  });
  if (USE.test(sql) || SET_ZONE.test(sql)) return { settings, statements: [...statements, sql] };
  const reset = RESET.exec(sql);
  if (reset) return without(reset[1]);
  const [, quotedKey, plainKey, quotedValue, plainValue] = SET.exec(sql) ?? [];
  const key = (quotedKey ?? plainKey)?.replace(/^hivevar:/, '');
  if (key === undefined) return { settings, statements };
  return { ...without(key), settings: { ...settings, [key]: quotedValue ?? plainValue ?? '' } };
}

/** One name may leave out the catalog or the database that the other has. */
function maySameTable(one: string, other: string): boolean {
  const others = partsOf(other).reverse();
  return partsOf(one)
    .reverse()
    .every((part, index) => isSameName(part, others[index] ?? part));
}

export function followScript(statements: string[], conf: Settings): Script {
  const writes: { table: string; moment: Moment }[] = [];
  const jarStatements: string[] = [];
  let moment: Moment = { settings: conf, statements: [] };
  for (const written of statements) {
    const sql = substitute(written, moment.settings);
    if (ADD_JAR.test(sql)) jarStatements.push(sql);
    else if (/^(SET|RESET|USE)\b/i.test(sql)) moment = after(sql, moment);
    else if (!READS_ONLY.test(sql))
      for (const [, table = ''] of sql.matchAll(WRITE)) writes.push({ table, moment });
  }
  const writesTo = (table: string | undefined) =>
    writes.filter((write) => table !== undefined && maySameTable(write.table, table));
  return {
    jarStatements,
    momentFor: (table) => (writesTo(table).at(-1) ?? writes.at(-1))?.moment ?? moment,
    branchLeftBehind(table) {
      const branches = writesTo(table).map((write) => write.moment.settings[BRANCH]);
      return branches.find((branch) => branch !== undefined && branch !== branches.at(-1));
    },
  };
}
