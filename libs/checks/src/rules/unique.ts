import type { RuleOf } from '../definition/rules';
import type { Plan, Scope } from '../plan';
import { planKeyRule } from './key-groups';

/** Every row that shares its key fails. A key that is NULL in all its parts is skipped. */
export async function planUnique(rule: RuleOf<'unique'>, scope: Scope): Promise<Plan> {
  return planKeyRule(rule, scope, await scope.table.key(rule.unique), false);
}
