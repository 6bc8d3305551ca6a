/** For instants. A span within one process is measured with timers or `performance.now()`. */
export interface Clock {
  now(): Date;
}

/** Time services correct by less, so a greater step is more often a fault. */
const DOUBTED_STEP_MS = 5 * 60_000;
const DOUBT_MS = 30_000;

/**
 * The wall clock, but a great step is followed only once it has lasted. What a moment in the future sets
 * off cannot be taken back: timeouts kill jobs, ticks run early, and retention deletes.
 */
export function steadyClock(wallMs: () => number, elapsedMs: () => number): Clock {
  let offsetMs = wallMs() - elapsedMs();
  let doubtedSinceMs: number | undefined;
  return {
    now() {
      const [wall, elapsed] = [wallMs(), elapsedMs()];
      if (Math.abs(wall - elapsed - offsetMs) > DOUBTED_STEP_MS) {
        doubtedSinceMs ??= elapsed;
        if (elapsed - doubtedSinceMs < DOUBT_MS) return new Date(elapsed + offsetMs);
      }
      offsetMs = wall - elapsed;
      doubtedSinceMs = undefined;
      return new Date(wall);
    },
  };
}

export const systemClock: Clock = steadyClock(
  () => Date.now(),
  () => performance.now(),
);
