import { formatDuration, formatElapsed, parseDurationMs } from '.';

test.each([
  ['500ms', 500],
  ['90s', 90_000],
  ['2h', 7_200_000],
  ['1mo', 30 * 86_400_000],
  ['90', undefined],
  ['-1d', undefined],
  ['1 h', undefined],
])('reads %s', (text, ms) => expect(parseDurationMs(text)).toBe(ms));

test.each([
  [250, '250ms'],
  [90_000, '1m 30s'],
  [7_200_000, '2h'],
  [90_061_000, '1d 1h 1m 1s'],
])('writes %d ms as %s', (ms, text) => expect(formatDuration(ms)).toBe(text));

test('rounds a limit nowhere, and a measured time only in its last unit', () => {
  expect([93_900_000, 1500].map(formatDuration)).toEqual(['1d 2h 5m', '1.5s']);
  expect([1940, 3_725_600].map(formatElapsed)).toEqual(['1.9s', '1h 2m 6s']);
});
