import type { RuleOf } from '../definition/rules';
import type { Plan, Scope } from '../plan';
import { planKeyRule } from './key-groups';

/** A row fails, once, if it shares its key or any part of the key is NULL. */
export async function planPrimaryKey(rule: RuleOf<'primaryKey'>, scope: Scope): Promise<Plan> {
  return planKeyRule(rule, scope, await scope.table.key(rule.primaryKey), true);
}
