import { newLines } from './new-lines';

it.each([
  ['', 'a b', 'a b'],
  ['a b', 'a b b c', 'b c'],
  ['stdout: a b c stderr:', 'stdout: c d e stderr:', 'd e'],
  ['stdout: a stderr: x', 'stdout: a b stderr: x y', 'b y'],
  ['at1 at2 at3 x', 'x at1 at2 at3', 'at1 at2 at3'],
  ['first second third', 'ond third fourth', 'fourth'],
])('finds what is new after %j in %j', (before, now, added) => {
  const lines = (text) => text.split(' ').filter(Boolean);
  expect(newLines(lines(before), lines(now))).toEqual(lines(added));
});
