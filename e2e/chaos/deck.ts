import type { ServiceName } from '@flintwheel/service';
import { type FaultKind, FAULTS } from './faults';
import { between, oneOf, type Random, shuffled } from './random';

export interface PlannedFault {
  kind: FaultKind;
  /** The name of a replica, for the kinds that take one. */
  victim: string;
  lastsMs: number;
  gapMs: number;
}

export interface DeckOptions {
  count: number;
  real: boolean;
  kit: boolean;
  meanGapMs: number;
  /** A service that is listed twice is struck twice as often. */
  victims: ServiceName[];
}

/** Each kind comes once before any comes twice, and from then on by its weight. */
export function dealFaults(
  random: Random,
  { count, real, kit, meanGapMs, victims }: DeckOptions,
): PlannedFault[] {
  const kinds = (Object.keys(FAULTS) as FaultKind[]).filter(
    (kind) => (!real || !FAULTS[kind].needsScriptedLivy) && (kit || !FAULTS[kind].needsKit),
  );
  const repeats = kinds.flatMap((kind) => Array<FaultKind>(FAULTS[kind].weight - 1).fill(kind));
  const dealt: FaultKind[] = [];
  while (dealt.length < count) dealt.push(...kinds, ...shuffled(random, repeats));
  return shuffled(random, dealt.slice(0, count)).map((kind) => {
    const { aimsAtEngine, lastsMs = [0, 0] } = FAULTS[kind];
    const victim = `${aimsAtEngine ? 'job-scheduler' : oneOf(random, victims)}-${random(2)}`;
    return { kind, victim, lastsMs: between(random, lastsMs), gapMs: random(2 * meanGapMs) };
  });
}
