import { takeTurns } from './lanes';

function turns(live, backfill, room, credit, declined = '') {
  let taken = '';
  const take = (item) => !declined.includes(item) && Boolean((taken += item));
  return [takeTurns({ live: [...live], backfill: [...backfill] }, room, credit, take), taken].reverse();
}

describe('takeTurns', () => {
  it('serves live work first, and a backfill at every fourth turn', () => {
    expect(turns('ABCDEFG', 'xyz', 8, 0)).toEqual(['ABCxDEFy', 0]);
  });

  it('remembers passed-over turns when slots come one at a time', () => {
    expect([0, 1, 2, 3].map((credit) => turns('A', 'x', 1, credit))).toEqual([
      ['A', 1],
      ['A', 2],
      ['A', 3],
      ['x', 0],
    ]);
  });

  it('gives a backfill all that live work leaves, and no credit while it does not wait', () => {
    expect(turns('A', 'xyz', 3, 0)).toEqual(['Axy', 0]);
    expect(turns('ABCDE', '', 5, 0)).toEqual(['ABCDE', 0]);
  });

  it('spends no turn on an item that is declined', () => {
    expect(turns('ABC', '', 2, 0, 'A')).toEqual(['BC', 0]);
  });
});
