// Spark fills in `${name}` even inside quotes, and puts empty text for a name that is not set.
import type { Fault } from './errors';
import { type Token, tokenize, tokensByStatement } from './tokens';

const REFERENCE = /\$\{([^\s}]{1,1000})\}/g;
const SETTING_PREFIX = /^(hivevar|hiveconf|spark|sparkconf):/;
/** The cluster may have these, so only a context can tell. */
const FROM_CLUSTER = /^(spark\.|env:|system:)/;
const SWITCH = 'spark.sql.variable.substitute';

export interface Variable {
  /** What stands between the braces. */
  reference: string;
  /** The setting that it reads. */
  name: string;
  offset: number;
}

/** Those outside comments. */
export const variablesIn = (sql: string): Variable[] =>
  sql.includes('${') ? variablesOf([...tokenize(sql)]) : [];

/** The first variable of a script that neither `conf` nor an earlier `SET` gives, if it surely has no value. */
export function findUnsetVariable(script: string, confKeys: string[]): Fault | undefined {
  if (!script.includes('${')) return undefined;
  const given = new Set(confKeys);
  for (const tokens of tokensByStatement(script)) {
    if (given.has(SWITCH)) return undefined;
    const unset = variablesOf(tokens).find(({ name }) => !given.has(name) && !FROM_CLUSTER.test(name));
    if (unset) return unsetFault(unset);
    const [, key] = /^SET\b([^=]*)=/i.exec(withoutComments(tokens)) ?? [];
    if (key?.includes('${')) return undefined;
    if (key) given.add(key.trim().replace(/`|^hivevar:/g, ''));
  }
  return undefined;
}

function unsetFault({ reference, name, offset }: Variable): Fault {
  const marker = /^[A-Za-z_]\w*$/.test(name) ? name : 'name';
  return {
    offset,
    cause: `uses \${${reference}}, which no SET or conf has given a value`,
    remedy: `For a parameter or a var, write :${marker}, without quotes. For the text itself, write $\\{ in a string.`,
  };
}

function variablesOf(tokens: Token[]): Variable[] {
  return Array.from(withoutComments(tokens).matchAll(REFERENCE), ({ 1: reference = '', index }) => ({
    reference,
    name: reference.replace(SETTING_PREFIX, ''),
    offset: (tokens[0]?.start ?? 0) + index,
  }));
}

/** A hint is no comment to Spark. */
const withoutComments = (tokens: Token[]): string =>
  tokens
    .map(({ kind, text }) => (kind === 'blank' && !text.startsWith('/*+') ? ' '.repeat(text.length) : text))
    .join('');
