import { type Queryable, storableText } from '@flintwheel/database';
import { secretNames } from '@flintwheel/pipeline';
import { SECRET_PREFIX, type Secrets } from '@flintwheel/service';
import type { AttemptTokens } from './attempt-tokens';
import type { Definitions } from './definitions';
import { findSpec } from './scope';

const MAX_LOG_CHARACTERS = 1_000_000;

/** An attempt's log, fit to store and show. A service that cannot mask a secret keeps the log to itself. */
export async function safeLog(
  context: { db: Queryable; definitions: Definitions; tokens: AttemptTokens; secrets: Secrets },
  attempt: { id: string; runId: string; job: string },
  lines: string[],
): Promise<string> {
  const { secrets, tokens } = context;
  const { definition, job } = (await findSpec(context, attempt)) ?? {};
  if (!definition) return '';
  const alike = {
    ...definition,
    alerts: undefined,
    jobs: definition.jobs.filter(({ kind }) => kind === job?.kind),
  };
  const unknown = secretNames(alike).find((name) => secrets.get(name) === undefined);
  if (unknown !== undefined) {
    return `The log is withheld, as it may hold a secret that cannot be masked. Set ${SECRET_PREFIX}${unknown} on every service.`;
  }
  const masked = secrets.mask(lines.join('\n'), await tokens.credentialsOf(attempt.id));
  return storableText(masked.slice(-MAX_LOG_CHARACTERS));
}
