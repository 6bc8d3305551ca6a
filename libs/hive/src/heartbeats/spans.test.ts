import { fuzzing } from '@flintwheel/testing';
import fc from 'fast-check';
import { idsIn, toSpans } from './spans';

const txns = (...ids) => ids.map((id) => ({ kind: 'txn' as const, id: BigInt(id) }));
const ranges = (held) => toSpans(held).map(({ kind, first, last }) => `${kind} ${first}-${last}`);

test('consecutive transactions share a call, and locks never do', () => {
  const locks = [4n, 5n].map((id) => ({ kind: 'lock', id }));
  expect(ranges([...txns(10, 6, 9, 7, 12), ...locks])).toEqual([
    'lock 4-4',
    'lock 5-5',
    'txn 6-7',
    'txn 9-10',
    'txn 12-12',
  ]);
});

test('a long run is cut into ranges of 100', () => {
  expect(ranges(txns(...Array.from({ length: 250 }, (_, index) => index + 1)))).toEqual([
    'txn 1-100',
    'txn 101-200',
    'txn 201-250',
  ]);
});

test('no range ends at the largest id, which Hive would count past for ever', () => {
  expect(ranges(txns('9223372036854775805', '9223372036854775806', '9223372036854775807'))).toEqual([
    'txn 9223372036854775805-9223372036854775806',
    'txn 9223372036854775807-9223372036854775807',
  ]);
});

test("spans cover every id once, and no stranger's", () => {
  const held = fc.record({
    kind: fc.constantFrom('txn' as const, 'lock' as const),
    id: fc.bigInt(2n ** 53n - 20n, 2n ** 53n + 20n),
  });
  const key = ({ kind, id }) => `${kind} ${id}`;
  fc.assert(
    fc.property(fc.uniqueArray(held, { selector: key, maxLength: 60, size: 'max' }), (all) => {
      expect(toSpans(all).flatMap(idsIn).map(key).sort()).toEqual(all.map(key).sort());
    }),
    fuzzing(100),
  );
});
