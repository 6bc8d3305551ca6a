import { scriptedSpark } from './rig';

/** `answer` may give an outcome, throw or wait. Where it gives nothing, the verb is done. */
export function heldSpark(answer: (step: string, attemptId: string) => unknown = () => undefined, count?) {
  const checking = scriptedSpark(count);
  const calls = [];
  const withSession = (options, use) =>
    checking.withSession(options, ({ query }) => {
      const stopped = new Promise((_, reject) => {
        options.signal.addEventListener('abort', () => reject(options.signal.reason));
      });
      stopped.catch(() => undefined);
      async function settleHeld(verb, attemptId, { name }) {
        const step = `${verb} ${name}`;
        calls.push({ step, attemptId, options });
        return (await Promise.race([answer(step, attemptId), stopped])) ?? { outcome: 'done' };
      }
      return use({ query, settleHeld });
    });
  const stepsOf = (attemptId: string) =>
    calls.filter((call) => call.attemptId === attemptId).map(({ step }) => step);
  return { sessions: checking.sessions, calls, stepsOf, withSession };
}

/** What a step waits for, until the test lets it go on. */
export function latch() {
  let open: (outcome?: unknown) => void;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}
