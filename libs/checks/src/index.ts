export { checksSchema, type TableCheck } from './definition/checks';
export { OutageError, Setback } from './errors';
export type { RanJob } from './job/sittings';
export type { Jar } from './job/view';
export { unrunnable } from './outcome';
export type { RulePlace, RuleResult, Verdict } from './result';
export { boundsOf, nameOf } from './rules/kinds';
export { type CheckOptions, runChecksOf, type WithSession } from './run-checks';
export { type Query, SESSION_SETTINGS } from './spark';
