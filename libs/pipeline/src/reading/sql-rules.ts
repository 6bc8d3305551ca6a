/** What Spark would misread in a template of SQL, as far as can be known before it is filled in. */
import {
  type Fault,
  findMisplacedSecret,
  findMisreading,
  findUnsetVariable,
  variablesIn,
} from '@flintwheel/sql';
import { hasLiquid } from '../templates/liquid';
import { type Names, reachOf } from '../templates/reach';
import { maskTags, PRINTED } from '../templates/sql-text';
import type { Finding } from './template-rules';

/** A tag that may print a `SET`, or a part of a variable's name. The launch judges those. */
const HIDES_VARIABLES = new RegExp(
  String.raw`(^|;)\s*${PRINTED}|\bSET\s+[^\s=]*${PRINTED}|\$\{[^\s}$]*${PRINTED}`,
  'i',
);

/** Like PRINTED, for a tag that prints a secret. */
const SECRET = '\u02AC';

const findingsOf = (fault: Fault | undefined): Finding[] =>
  fault ? [{ offset: fault.offset, message: `The SQL ${fault.cause}.`, remedy: fault.remedy }] : [];

export function judgeScript(names: Names, template: string, confKeys: string[]): Finding[] {
  const sql = hasLiquid(template) ? maskTags(template) : template;
  const unset = findUnsetVariable(sql, confKeys);
  const isSure = unset && !HIDES_VARIABLES.test(sql.slice(0, sql.indexOf('}', unset.offset)));
  return [
    ...findingsOf(findMisreading(sql)),
    ...findingsOf(isSure ? unset : undefined),
    ...misplacedSecrets(names, template),
  ];
}

function misplacedSecrets(names: Names, template: string): Finding[] {
  if (reachOf(names, template).secrets.size === 0) return [];
  const masked = maskTags(template, (tag) => (reachOf(names, tag).secrets.size > 0 ? SECRET : PRINTED));
  return findingsOf(findMisplacedSecret(masked, new RegExp(`${SECRET}+`)));
}

/** In a check, Spark fills in no variable, so `day = '${date}'` would leave it no row to look at. */
export function judgeCheckSql(names: Names, template: string): Finding[] {
  const isDeclared = (name: string) => [...names.params, ...names.vars].some((known) => known.name === name);
  const found = variablesIn(maskTags(template)).find(({ name }) => isDeclared(name));
  return findingsOf(
    found && {
      offset: found.offset,
      cause: `uses \${${found.reference}}, which is not filled in here`,
      remedy: `Write :${found.name}, without quotes.`,
    },
  );
}
