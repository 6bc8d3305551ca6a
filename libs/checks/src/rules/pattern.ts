import { stringLiteral } from '@flintwheel/sql';
import type { RuleOf } from '../definition/rules';
import { orRuleError, RuleError } from '../errors';
import type { Plan, Scope } from '../plan';
import { planRowRule } from './failing-rows';
import { withStrictEnd } from './strict-end';

/** A Java regular expression, which may match anywhere unless it is anchored. NULL is skipped. */
export async function planPattern(rule: RuleOf<'pattern'>, scope: Scope): Promise<Plan> {
  const column = await scope.table.column(rule.pattern, { families: ['text'], what: 'text' });
  // Only Java knows its own syntax. Planning this compiles the expression and starts no Spark job.
  const compiled = await orRuleError(() =>
    scope.spark.rows(`SELECT text RLIKE ${stringLiteral(rule.regex)} FROM VALUES ('') AS sample (text)`),
  );
  if (compiled instanceof RuleError)
    throw RuleError.plain(`the regex ${rule.regex} is not valid: ${compiled.message}`);
  return planRowRule(rule, scope, {
    applies: `${column.sql} IS NOT NULL`,
    fails: `NOT ${column.sql} RLIKE ${stringLiteral(withStrictEnd(rule.regex))}`,
  });
}
