import type { Lane } from '@flintwheel/database';
import type { Lanes } from '../store';

/** While both lanes wait, one turn in this many goes to a backfill. */
export const BACKFILL_EVERY = 4;

/** `credit` counts the turns for which a backfill has been passed over. */
export const nextLane = (liveWaits: boolean, backfillWaits: boolean, credit: number): Lane =>
  backfillWaits && (!liveWaits || credit >= BACKFILL_EVERY - 1) ? 'backfill' : 'live';

export const creditAfter = (lane: Lane, backfillWaits: boolean, credit: number): number =>
  lane === 'backfill' ? 0 : credit + Number(backfillWaits);

/**
 * Offers up to `room` turns, live work first. `take` may decline an item, which uses no turn.
 * Gives the new credit.
 */
export function takeTurns<Item>(
  lanes: Lanes<Item>,
  room: number,
  credit: number,
  take: (item: Item, lane: Lane) => boolean,
): number {
  const next = { live: 0, backfill: 0 };
  while (room > 0) {
    const backfillWaits = next.backfill < lanes.backfill.length;
    const lane = nextLane(next.live < lanes.live.length, backfillWaits, credit);
    const item = lanes[lane][next[lane]++];
    if (item === undefined) break;
    if (!take(item, lane)) continue;
    room--;
    credit = creditAfter(lane, backfillWaits, credit);
  }
  return credit;
}
