// Beats from memory and never waits for Postgres. A call covers one session's ids and has a connection
// to itself, so a call that is stuck on a row lock in the metastore delays no other session.
import type { Clock } from '@flintwheel/service';
import pLimit, { type Limit } from 'p-limit';
import type { Metastore, Span } from '../metastore/metastore';
import { type Finding, type Held, type Holding, keyOf } from '../registry/holdings';
import { idsIn, toSpans } from './spans';

const CALLS_AT_ONCE = 16;
const CALLS_AT_ONCE_PER_SESSION = 4;

interface Entry extends Holding {
  owesBeat: boolean;
  inCall: boolean;
  knownSince: Date;
  lastBeatAt?: Date;
  /** Kept until Postgres has it: the metastore may forget an abort, which then looks like a commit. */
  finding?: Finding;
}

export class Beater {
  private readonly entries = new Map<string, Entry>();
  /** What this keeper changed while it read the registry, and the read may have missed. */
  private readonly changedDuringRead = new Set<string>();
  private readonly limit = pLimit(CALLS_AT_ONCE);
  private readonly sessionLimits = new Map<string, Limit>();
  private handles = new Set<string>();

  constructor(
    private readonly metastore: Pick<Metastore, 'beat'>,
    private readonly clock: Clock,
  ) {}

  /** Goes over to what `read` gives. Reads must not overlap. True if something is new. */
  async load(read: () => Promise<Holding[]>): Promise<boolean> {
    this.changedDuringRead.clear();
    const holdings = new Map((await read()).map((holding) => [keyOf(holding), holding]));
    for (const [key, { handle }] of this.entries) {
      if (holdings.get(key)?.handle !== handle && !this.changedDuringRead.has(key)) this.entries.delete(key);
    }
    const added = [...holdings].filter(([key]) => !this.entries.has(key) && !this.changedDuringRead.has(key));
    const knownSince = this.clock.now();
    for (const [key, holding] of added)
      this.entries.set(key, { ...holding, knownSince, owesBeat: true, inCall: false });
    this.handles = new Set([...this.entries.values()].map(({ handle }) => handle));
    for (const handle of this.sessionLimits.keys())
      if (!this.handles.has(handle)) this.sessionLimits.delete(handle);
    return added.length > 0;
  }

  /** Call it once the registration is committed. */
  add(holding: Holding, lastBeatAt?: Date): void {
    this.changedDuringRead.add(keyOf(holding));
    this.handles.add(holding.handle);
    const knownSince = this.clock.now();
    this.entries.set(keyOf(holding), {
      ...holding,
      knownSince,
      lastBeatAt,
      owesBeat: !lastBeatAt,
      inCall: false,
    });
  }

  remove(holding: Holding): void {
    if (this.entries.get(keyOf(holding))?.handle !== holding.handle) return;
    this.changedDuringRead.add(keyOf(holding));
    this.entries.delete(keyOf(holding));
  }

  serves(handle: string): boolean {
    return this.handles.has(handle);
  }

  holderOf(held: Held): string | undefined {
    return this.entries.get(keyOf(held))?.handle;
  }

  lastBeatAt(held: Held): Date | undefined {
    return this.entries.get(keyOf(held))?.lastBeatAt;
  }

  /** What is being kept. One that has had no beat yet counts from when this keeper learnt of it. */
  census(): { txns: number; locks: number; oldestBeatAt?: Date } {
    const open = [...this.entries.values()].filter(({ finding }) => !finding);
    const txns = open.filter(({ kind }) => kind === 'txn').length;
    const beats = open.map(({ lastBeatAt, knownSince }) => lastBeatAt ?? knownSince);
    const oldestBeatAt = beats.reduce((oldest, at) => (oldest && oldest < at ? oldest : at), beats[0]);
    return { txns, locks: open.length - txns, oldestBeatAt };
  }

  /** What proved to be no longer open, and is still in the registry as held. */
  findings(): Finding[] {
    return [...this.entries.values()].flatMap(({ finding }) => finding ?? []);
  }

  /** Whether a beat is owed or under way. */
  isBehind(): boolean {
    return [...this.entries.values()].some(
      ({ owesBeat, inCall, finding }) => (owesBeat || inCall) && !finding,
    );
  }

  startRound(): void {
    for (const entry of this.entries.values()) entry.owesBeat = true;
  }

  /** Sends the beats that are owed and not under way. Gives the errors; those beats stay owed. */
  async beatOwed(deadlineMs?: number): Promise<unknown[]> {
    const bySession = new Map<string, Entry[]>();
    for (const entry of this.entries.values()) {
      if (!entry.owesBeat || entry.inCall || entry.finding) continue;
      const owed = bySession.get(entry.handle) ?? [];
      bySession.set(entry.handle, owed);
      owed.push(entry);
    }
    const calls = [...bySession].flatMap(([handle, owed]) =>
      toSpans(owed).map((span) => this.send(handle, span, deadlineMs)),
    );
    const outcomes = await Promise.allSettled(calls);
    return outcomes.flatMap((outcome): unknown[] => (outcome.status === 'rejected' ? [outcome.reason] : []));
  }

  private async send(handle: string, span: Span, deadlineMs?: number): Promise<void> {
    const entries = idsIn(span).flatMap((held) => this.entries.get(keyOf(held)) ?? []);
    const sessionLimit = this.sessionLimits.get(handle) ?? pLimit(CALLS_AT_ONCE_PER_SESSION);
    this.sessionLimits.set(handle, sessionLimit);
    const call = () => {
      // Cleared before the call, so that a round which starts during it gets a beat of its own.
      for (const entry of entries) entry.owesBeat = false;
      return this.metastore.beat(span, deadlineMs);
    };
    for (const entry of entries) entry.inCall = true;
    try {
      const findings = await sessionLimit(() => this.limit(call));
      const now = this.clock.now();
      for (const entry of entries) {
        entry.finding = findings.find(({ id }) => id === entry.id);
        if (!entry.finding) entry.lastBeatAt = now;
      }
    } catch (error) {
      for (const entry of entries) entry.owesBeat = true;
      throw error;
    } finally {
      for (const entry of entries) entry.inCall = false;
    }
  }
}
