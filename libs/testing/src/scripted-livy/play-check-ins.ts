// Checks in as the job kit does once it has claimed its attempt.
import { setTimeout as sleep } from 'node:timers/promises';
import axios from 'axios';
import type { ScriptedBatch } from './batch';
import type { PlayedKit } from './play-kit';

const REQUEST_TIMEOUT_MS = 4000;
const FIRST_INTERVAL_MS = 250;

interface Answer {
  stop: boolean;
  nextInMs: number;
}

export interface CheckInOptions {
  url?: string;
  /** Stops the job's code, which has ended once this resolves. The kit then reports and ends its batch. */
  onStop?: () => unknown;
}

export interface PlayedCheckIns {
  /** How many check-ins Flintwheel has answered. */
  answered: number;
  /** While this is set, the network lets none through. */
  isCutOff: boolean;
  wasToldToStop: boolean;
  /** The driver is gone, or has reported. */
  end(): void;
}

/**
 * Resolves after the first check-in, which the job's code waits for. They go on until `end`, or until the
 * batch's process ends: through `finish`, with no word, or through a DELETE, with a sign-off.
 */
export async function playCheckIns(
  batch: ScriptedBatch,
  kit: PlayedKit,
  { url = batch.request.conf?.['spark.flintwheel.url'], onStop }: CheckInOptions = {},
): Promise<PlayedCheckIns> {
  const ended = new AbortController();
  const over = AbortSignal.any([ended.signal, batch.exited, batch.closed]);
  const played = { answered: 0, isCutOff: false, wasToldToStop: false, end: () => ended.abort() };
  let intervalMs = FIRST_INTERVAL_MS;

  async function send(state: 'running' | 'left'): Promise<Answer | undefined> {
    if (played.isCutOff) return undefined;
    const reply = await axios
      .post<Answer>(
        `${url}/v1/attempts/${kit.attemptId}/check-in`,
        { state },
        {
          // A driver keeps no connection open from one check-in to the next.
          headers: { Authorization: `Bearer ${kit.token}`, Connection: 'close' },
          maxRedirects: 0,
          proxy: false,
          timeout: REQUEST_TIMEOUT_MS,
        },
      )
      .catch(() => undefined);
    return reply?.data;
  }

  async function checkIn(): Promise<boolean> {
    const answer = await send('running');
    if (!answer) return false;
    played.answered++;
    played.wasToldToStop = answer.stop;
    intervalMs = answer.nextInMs;
    return true;
  }

  const rest = (wasHeard: boolean) =>
    sleep(intervalMs * (Math.random() * 0.4 + (wasHeard ? 0.8 : 0.2)), undefined, { signal: over }).catch(
      () => undefined,
    );

  async function repeat(): Promise<void> {
    for (let wasHeard = true; !played.wasToldToStop && !over.aborted;) {
      await rest(wasHeard);
      if (!over.aborted) wasHeard = await checkIn();
    }
    if (batch.killed) await send('left');
    if (over.aborted) return;
    await onStop?.();
    await kit.report('failed', { error: 'The job stopped itself.' });
    batch.finish('dead');
  }

  while (!over.aborted && !(await checkIn())) await rest(false);
  void repeat();
  return played;
}
