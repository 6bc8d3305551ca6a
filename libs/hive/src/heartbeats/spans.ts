import type { Span } from '../metastore/metastore';
import type { Held } from '../registry/holdings';

/** One id that is not open makes Hive redo the whole range id by id, so ranges stay short. */
const LONGEST_RANGE = 100n;
/** Hive counts up to the end of a range in a long, and would never get past this one. */
const LARGEST_ID = 2n ** 63n - 1n;

/** Covers these ids in few calls. A range keeps whatever lies in it alive, so none has a gap. */
export function toSpans(held: Held[]): Span[] {
  const spans: Span[] = [];
  for (const { kind, id } of held.toSorted((a, b) => a.kind.localeCompare(b.kind) || Number(a.id - b.id))) {
    const span = spans.at(-1);
    const follows = span?.kind === 'txn' && id === span.last + 1n;
    if (follows && id - span.first < LONGEST_RANGE && id < LARGEST_ID) span.last = id;
    else spans.push({ kind, first: id, last: id });
  }
  return spans;
}

export const idsIn = ({ kind, first, last }: Span): Held[] =>
  Array.from({ length: Number(last - first) + 1 }, (_, offset) => ({ kind, id: first + BigInt(offset) }));
