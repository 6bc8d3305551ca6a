import { storableText } from '@flintwheel/database';
import { type Definition, secretNames } from '@flintwheel/pipeline';
import { SECRET_PREFIX, type Secrets } from '@flintwheel/service';

const MAX_LOG_CHARACTERS = 1_000_000;

/** A batch's log, fit to store and show. A service that cannot mask a secret keeps the log to itself. */
export function safeLog(
  lines: string[],
  definition: Definition,
  secrets: Secrets,
  credentials: string[],
): string {
  const confOnly = {
    ...definition,
    alerts: undefined,
    jobs: definition.jobs.filter(({ kind }) => kind !== 'sql'),
  };
  const unknown = secretNames(confOnly).find((name) => secrets.get(name) === undefined);
  if (unknown !== undefined) {
    return `The log is withheld, as it may hold a secret that cannot be masked. Set ${SECRET_PREFIX}${unknown} on every service.`;
  }
  return storableText(secrets.mask(lines.join('\n'), credentials).slice(-MAX_LOG_CHARACTERS));
}
