import { say, storedReason } from '.';

const failed = { code: 'failed', failureClass: 'out-of-memory', headline: 'heap' };

it('puts a reason inside another into one sentence', () => {
  const because = { code: 'retry-pending', delayMs: 30_000, retry: 1, retries: 2, because: failed };
  expect(
    say({ code: 'input-pending', chain: ['a', 'b'], because: { code: 'job', job: 'load', because } }),
  ).toBe(
    'waits for a, which waits for b, whose job load waits 30s for retry 1 of 2, because it ran out of memory: heap',
  );
});

it('reads a stored reason by its fields, and by its text where those are absent or from a newer build', () => {
  const read = (reasonFields) => storedReason({ reason: 'as it was said', reasonFields });
  expect(read(failed)).toEqual(failed);
  expect(say(read(null))).toBe('as it was said');
  expect(say(read({ code: 'unknown', because: { code: 'newer' } }))).toBe('as it was said');
  expect(storedReason({ reason: null, reasonFields: null })).toBeNull();
});
