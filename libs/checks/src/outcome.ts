// Turns findings into outcomes, and outcomes into the verdict. An error always closes the gate.
import type { Rule } from './definition/rules';
import { RowError, RuleError } from './errors';
import type { Finding } from './plan';
import type { Outcome, RuleResult, Verdict } from './result';
import { plural, shorten } from './wording';

const RULES_IN_SUMMARY = 3;
const MESSAGE_LENGTH = 1000;

export interface Judged {
  result: RuleResult;
  /** The message, or words in its place if it may quote a row. */
  publicMessage: string;
  /** Whether people should hear of it although the gate may be open. */
  warns: boolean;
}

function outcomeOf(rule: Rule, { status }: Finding): { outcome: Outcome; blocking: boolean; warns: boolean } {
  const severity = rule.severity ?? ('change' in rule ? 'warn' : 'fail');
  const concern = { blocking: severity === 'fail', warns: severity === 'warn' };
  const noConcern = { blocking: false, warns: false };
  switch (status) {
    case 'held':
      return { outcome: 'pass', ...noConcern };
    case 'broken':
      return { outcome: severity, ...concern };
    case 'empty':
      return { outcome: 'no-data', ...('allowEmpty' in rule && rule.allowEmpty ? noConcern : concern) };
    case 'no-baseline':
      return { outcome: 'no-data', ...noConcern };
  }
}

function publicWordsFor(error: RuleError, readsFiles: boolean): string {
  const isInRow = error instanceof RowError;
  if (isInRow && !error.withoutData) return 'hit an error in the data, which its result names';
  const cause = readsFiles || isInRow ? error.withoutData : error.message;
  return cause === undefined ? 'could not run, for a cause that its result names' : `could not run: ${cause}`;
}

/** The columns of files are data too: a CSV file with no header has its first row for their names. */
export function judge(
  rule: Rule,
  label: { name: string; table: string },
  seen: Finding | RuleError,
  readsFiles: boolean,
): Judged {
  const unmeasured = { evaluated: null, failed: null, skipped: null, value: null };
  if (seen instanceof RuleError) {
    const message = shorten(`could not run: ${seen.message}`, MESSAGE_LENGTH);
    return {
      result: { ...label, outcome: 'error', blocking: true, ...unmeasured, message },
      publicMessage: shorten(publicWordsFor(seen, readsFiles), MESSAGE_LENGTH),
      warns: false,
    };
  }
  const { status, measurement, withoutData, ...figures } = seen;
  const { warns, ...outcome } = outcomeOf(rule, seen);
  const message = shorten(seen.message, MESSAGE_LENGTH);
  return {
    result: { ...label, ...outcome, ...unmeasured, ...figures, message },
    publicMessage: readsFiles && withoutData ? shorten(withoutData, MESSAGE_LENGTH) : message,
    warns,
  };
}

function summarize(notable: Judged[], namesTables: boolean): string {
  const clauses = notable.slice(0, RULES_IN_SUMMARY).map(({ result, publicMessage }) => {
    return `check ${result.name}${namesTables ? ` of ${result.table}` : ''} ${publicMessage}`;
  });
  const more = notable.length - clauses.length;
  return [...clauses, ...(more > 0 ? [`${plural(more, 'other check')} did not pass either`] : [])].join('; ');
}

export function conclude(judged: Judged[]): Omit<Verdict, 'measurements'> {
  const rules = judged.map(({ result }) => result);
  const blocking = judged.filter(({ result }) => result.blocking);
  const notable = blocking.length > 0 ? blocking : judged.filter(({ warns }) => warns);
  const worst = (['error', 'fail', 'no-data'] as const).find((outcome) =>
    blocking.some(({ result }) => result.outcome === outcome),
  );
  const namesTables = new Set(rules.map((rule) => rule.table)).size > 1;
  return {
    outcome: worst ?? (notable.length > 0 ? 'warn' : 'pass'),
    passed: blocking.length === 0,
    summary: notable.length > 0 ? summarize(notable, namesTables) : `${plural(rules.length, 'check')} passed`,
    rules,
  };
}

/** The verdict when not even one rule can be tried. */
export function unrunnable(cause: string): Verdict {
  const summary = shorten(`checks could not run: ${cause}`, MESSAGE_LENGTH).replace(/\.$/, '');
  return { outcome: 'error', passed: false, summary, rules: [], measurements: [] };
}
