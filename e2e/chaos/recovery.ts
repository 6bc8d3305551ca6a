/**
 * A recovery lasts while Flintwheel shows an attempt as running whose code is not: from the code's end,
 * or from the attempt's making if the code never starts, until the attempt has ended or is `unknown`.
 */
import type { Journal } from './journal';
import type { Strike } from './storm';
import type { World } from './world';

const LOOK_MS = 200;

/** No recovery is possible while all of one line are out. Kafka is not here: runs must go on without it. */
const VITAL = [
  ['postgres'],
  ['livy'],
  ['livy-far'],
  ['job-scheduler-0', 'job-scheduler-1'],
  ['state-reconciler-0', 'state-reconciler-1'],
];

export interface Span {
  fromMs: number;
  toMs: number;
}

export interface Recovery extends Span {
  batchName: string;
  /** Without the outages within it. */
  netMs: number;
}

/** Fills `shown` with when each attempt was first seen running, and first seen not to be. */
export async function watchAttempts(world: World, shown: Map<string, Span>): Promise<void> {
  let before: string[] = [];
  for (; ; await world.sleep(LOOK_MS)) {
    await world.cluster.catchUp();
    const sql = `SELECT work_name AS name FROM attempts WHERE ended_at IS NULL AND state = 'running'`;
    const rows = await world.query<{ name: string }>(sql).catch(() => undefined);
    if (!rows) continue;
    const nowMs = Date.now();
    const names = rows.map(({ name }) => name);
    for (const name of [...before, ...names])
      shown.set(name, { fromMs: shown.get(name)?.fromMs ?? nowMs, toMs: nowMs });
    before = names;
  }
}

/** In order, and without overlaps. */
export function outagesOf(strikes: Pick<Strike, 'out' | 'struckAtMs' | 'healedAtMs'>[]): Span[] {
  const edges = strikes.flatMap(({ struckAtMs, healedAtMs = Infinity }) => [struckAtMs, healedAtMs]);
  const moments = [...new Set(edges)].sort((a, b) => a - b);
  return moments.flatMap((fromMs, index) => {
    const out = strikes
      .filter(({ struckAtMs, healedAtMs = Infinity }) => struckAtMs <= fromMs && fromMs < healedAtMs)
      .flatMap((strike) => strike.out);
    const isOutage = VITAL.some((parts) => parts.every((part) => out.includes(part)));
    return isOutage ? [{ fromMs, toMs: moments[index + 1] ?? Infinity }] : [];
  });
}

export const overlapMs = ({ fromMs, toMs }: Span, others: Span[]): number =>
  others.reduce(
    (sum, other) => sum + Math.max(0, Math.min(toMs, other.toMs) - Math.max(fromMs, other.fromMs)),
    0,
  );

/** Longest first. A driver that died silently is left out: it waits out the report grace by design. */
export function recoveriesOf(shown: Map<string, Span>, { executions }: Journal, outages: Span[]): Recovery[] {
  return [...shown]
    .flatMap(([batchName, { fromMs: madeAtMs, toMs }]) => {
      const execution = executions.get(batchName);
      const fromMs = execution ? (execution.endedAtMs ?? Infinity) : madeAtMs;
      if (execution?.diedSilently || toMs <= fromMs) return [];
      return [{ batchName, fromMs, toMs, netMs: toMs - fromMs - overlapMs({ fromMs, toMs }, outages) }];
    })
    .sort((a, b) => b.netMs - a.netMs);
}
