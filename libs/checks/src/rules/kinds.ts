import type { Rule } from '../definition/rules';
import type { Plan, Scope } from '../plan';
import type { RuleResult } from '../result';
import { shorten } from '../wording';
import { planAcceptedValues } from './accepted-values';
import { planAggregate } from './aggregate';
import { planChange } from './change';
import { planFreshness } from './freshness';
import { planNotNull } from './not-null';
import { planPattern } from './pattern';
import { planPredicate } from './predicate';
import { planPrimaryKey } from './primary-key';
import { planQuery } from './query';
import { planRange } from './range';
import { planReferences } from './references';
import { planRowCount } from './row-count';
import { planSchema } from './schema';
import { planUnique } from './unique';

interface Kind {
  /** What the rule is called unless it has a name. */
  name: string;
  plan: (scope: Scope) => Plan | Promise<Plan>;
}

const call = (kind: string, subject: string | string[]) =>
  `${kind}(${shorten([subject].flat().join(', '), 60)})`;

export const nameOf = (rule: Rule): string => shorten(rule.name ?? kindOf(rule).name, 200);

export function boundsOf(rule: Rule): RuleResult['bounds'] {
  const { min, max } =
    'rowCount' in rule
      ? rule.rowCount
      : 'range' in rule || 'aggregate' in rule
        ? rule
        : { min: undefined, max: undefined };
  return (min ?? max) === undefined ? undefined : { min, max };
}

export function kindOf(rule: Rule): Kind {
  const kind = <R>(
    name: string,
    narrowed: R,
    plan: (rule: R, scope: Scope) => Plan | Promise<Plan>,
  ): Kind => ({
    name,
    plan: (scope) => plan(narrowed, scope),
  });
  if ('rowCount' in rule) return kind('rowCount', rule, planRowCount);
  if ('notNull' in rule) return kind(call('notNull', rule.notNull), rule, planNotNull);
  if ('unique' in rule) return kind(call('unique', rule.unique), rule, planUnique);
  if ('primaryKey' in rule) return kind(call('primaryKey', rule.primaryKey), rule, planPrimaryKey);
  if ('range' in rule) return kind(call('range', rule.range), rule, planRange);
  if ('acceptedValues' in rule)
    return kind(call('acceptedValues', rule.acceptedValues), rule, planAcceptedValues);
  if ('pattern' in rule) return kind(call('pattern', rule.pattern), rule, planPattern);
  if ('references' in rule) return kind(call('references', rule.references), rule, planReferences);
  if ('aggregate' in rule) return kind(call(rule.aggregate, rule.column), rule, planAggregate);
  if ('freshness' in rule) return kind(call('freshness', rule.freshness), rule, planFreshness);
  if ('schema' in rule) return kind('schema', rule, planSchema);
  if ('predicate' in rule) return kind(call('predicate', rule.predicate), rule, planPredicate);
  if ('query' in rule) return kind(call('query', rule.query), rule, planQuery);
  return kind(call('change', rule.column ? call(rule.change, rule.column) : rule.change), rule, planChange);
}
