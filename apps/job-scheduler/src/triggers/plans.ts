/** Holds an action to the preview that a person has seen. A plan is a digest of each thing that it showed. */
import { hash } from 'node:crypto';
import { Refusal } from '@flintwheel/service';

const DIGEST_LENGTH = 12;

/** Each under the sentence that tells of its change. */
export type Premises = [change: string, value: unknown][];

const digestsOf = (premises: Premises) =>
  premises.map(([, value]) => hash('sha256', JSON.stringify([value])).slice(0, DIGEST_LENGTH));

export const planOf = (premises: Premises): string => digestsOf(premises).join('.');

export function refuseIfChanged(plan: string, premises: Premises): void {
  const [seen, now] = [plan.split('.'), digestsOf(premises)];
  const [change] = premises.find((_, index) => seen[index] !== now[index]) ?? [];
  if (change) throw new Refusal('conflict', `${change} Nothing was done. Look at the new plan.`);
}

export const versionPremise = (pipeline: string, version: number): Premises[number] => [
  `Version ${version} of ${pipeline} has been applied since the preview.`,
  version,
];
