// One short Python statement in a context. Livy may run it twice or forget it, so it must be repeatable.
import { setTimeout as sleep } from 'node:timers/promises';
import { isFinalState, type LivyClient, LivyError } from '@flintwheel/livy';
import { SparkError } from './errors';

const DEADLINE_MS = 60_000;
const MIN_POLL_MS = 2;
const MAX_POLL_MS = 250;

export const contextName = (id: string): string => `flintwheel-context-${id}`;

export const contextLost = (id: string, cause: string): SparkError =>
  new SparkError('context-lost', `The Spark context ${contextName(id)} was lost: ${cause}`);

/** Livy answers and has the context alive, but the context does not do its part. */
export class ContextSilent extends SparkError {
  constructor(id: string, cause: string) {
    super('outage', `The Spark context ${contextName(id)} does not answer: ${cause}`);
  }
}

/** The code ran and raised an exception, so asking again will not help. */
export class CodeFailed extends ContextSilent {}

class PythonError extends LivyError {}

/** Throws SparkError: `context-lost` on Livy's word, and else `outage`. */
export async function evaluate(livy: LivyClient, contextId: string, code: string): Promise<string> {
  try {
    return await ask(livy, contextName(contextId), code);
  } catch (error) {
    if (!(error instanceof LivyError)) throw error;
    const session = await livy.getSession(contextName(contextId)).catch((cause: Error) => {
      throw new SparkError('outage', cause.message);
    });
    if (!session) throw contextLost(contextId, 'Livy no longer has it.');
    if (isFinalState(session.state)) throw contextLost(contextId, `Livy says that it is ${session.state}.`);
    throw new (error instanceof PythonError ? CodeFailed : ContextSilent)(contextId, error.message);
  }
}

async function ask(livy: LivyClient, name: string, code: string): Promise<string> {
  const startMs = performance.now();
  const posted = await livy.postStatement(name, { code, kind: 'pyspark' });
  if (posted.kind !== 'accepted') throw new LivyError(posted.reason);
  let { statement } = posted;
  // Livy can say `available` a moment before it has the output.
  while (!statement.output && statement.state !== 'cancelled') {
    const waitedMs = performance.now() - startMs;
    if (waitedMs > DEADLINE_MS) throw new LivyError('its Python has been busy for a minute.');
    await sleep(Math.min(MAX_POLL_MS, Math.max(MIN_POLL_MS, waitedMs / 4)));
    const polled = await livy.getStatement(name, statement.id);
    if (!polled) throw new LivyError('Livy dropped a statement before it was read.');
    statement = polled;
  }
  const { output } = statement;
  if (output?.status === 'error') throw new PythonError(`${output.ename}: ${output.evalue}`);
  const reply = output?.data['application/json'];
  if (typeof reply !== 'string') throw new LivyError('its statement was cancelled in Livy.');
  return reply;
}
