/** Rules that the engine follows, and that the views of a run must tell the same way. */
import { type Definition, graphOf, type Job } from '@flintwheel/pipeline';

export const END_STATES = ['succeeded', 'failed', 'cancelled', 'skipped'] as const;
export type EndState = (typeof END_STATES)[number];

export const hasEnded = ({ state }: { state: string }): boolean => END_STATES.includes(state as EndState);

export const retryDelayMs = (
  { retryDelayMs, retryBackoff, maxRetryDelayMs }: Job,
  failures: number,
): number => retryDelayMs && Math.min(maxRetryDelayMs, retryDelayMs * retryBackoff ** (failures - 1));

/** A resumed run repeats all that has not succeeded, the job `from`, and whatever comes after those. */
export function jobsToRepeat(
  definition: Definition,
  successes: { name: string }[],
  from?: string,
): Set<string> {
  const keepable = new Set(successes.map(({ name }) => name).filter((name) => name !== from));
  const again = new Set(definition.jobs.map(({ name }) => name).filter((name) => !keepable.has(name)));
  for (const name of again)
    for (const successor of graphOf(definition).successors(name)) again.add(successor);
  return again;
}
