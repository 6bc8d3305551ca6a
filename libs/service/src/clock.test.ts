import { steadyClock } from './clock';

const HOUR_MS = 3_600_000;

/** Gives a function that lets time pass with the wall clock so far off, and says how far off the clock then is. */
function watchedClock() {
  let [elapsedMs, errorMs] = [0, 0];
  const trueMs = () => Date.UTC(2026, 0, 1) + elapsedMs;
  const clock = steadyClock(
    () => trueMs() + errorMs,
    () => elapsedMs,
  );
  return (passMs, wallErrorMs) => {
    [elapsedMs, errorMs] = [elapsedMs + passMs, wallErrorMs];
    return clock.now().getTime() - trueMs();
  };
}

it.each([HOUR_MS, -HOUR_MS])('takes no notice of seconds spent %i ms off, however often', (stepMs) => {
  const after = watchedClock();
  for (let round = 0; round < 3; round++)
    expect([after(1000, stepMs), after(5000, stepMs), after(20_000, 0)]).toEqual([0, 0, 0]);
});

it.each([HOUR_MS, -HOUR_MS])('follows a step of %i ms once it has lasted', (stepMs) => {
  const after = watchedClock();
  expect([after(0, stepMs), after(29_000, stepMs), after(1000, stepMs), after(1, stepMs)]).toEqual([
    0,
    0,
    stepMs,
    stepMs,
  ]);
});

it('follows a small correction at once', () => {
  const after = watchedClock();
  expect([after(1, 2000), after(1, -2000)]).toEqual([2000, -2000]);
});
