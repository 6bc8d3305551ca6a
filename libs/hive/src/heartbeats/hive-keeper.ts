import type { Session } from '@flintwheel/database';
import { type Dependency, Refusal, type Runtime } from '@flintwheel/service';
import pLimit from 'p-limit';
import type { HiveLock, Metastore } from '../metastore/metastore';
import { MetastoreUnavailable } from '../metastore/pool';
import { type Finding, type Held, type Holding, type Holdings, keyOf, nameOf } from '../registry/holdings';
import { belongsToAttempt, handlesIn } from '../registry/sessions';
import type { Settlements } from '../registry/settlements';
import { Beater } from './beater';
import { toSpans } from './spans';

/** A burst of requests must leave some of the metastore's threads to the heartbeats. */
const OPTIONAL_CALLS_AT_ONCE = 16;

/** A lock that has a transaction lives and dies with it, so that is what must be kept. */
export const keptThrough = ({ id, txnId }: HiveLock): Held =>
  txnId === undefined ? { kind: 'lock', id } : { kind: 'txn', id: txnId };

type Stray = Holding & { ended: boolean };

/** What must be done in both the registry and the metastore. */
export class HiveKeeper {
  readonly beater: Beater;
  readonly health: Dependency;
  private readonly optionalCalls = pLimit(OPTIONAL_CALLS_AT_ONCE);

  constructor(
    private readonly runtime: Runtime,
    readonly metastore: Metastore,
    private readonly holdings: Holdings,
    private readonly settlements: Settlements,
  ) {
    this.beater = new Beater(metastore, runtime.clock);
    this.health = runtime.health.dependency('Hive Metastore', {
      causes: (error) => error instanceof MetastoreUnavailable,
    });
  }

  /** Beats it at once, and refuses it unless it is open. In an outage it is taken on trust. */
  async register(asked: Holding): Promise<Holding> {
    const locks = asked.kind === 'lock' ? await this.locksIfAvailable() : [];
    const lock = locks.find(({ id }) => id === asked.id);
    const holding = { ...asked, ...(lock && keptThrough(lock)) };
    const findings = await this.lookAt(holding);
    if (findings?.[0]) throw notOpen(findings[0]);
    await this.holdings.register(holding);
    this.beater.add(holding, findings && this.runtime.clock.now());
    return holding;
  }

  /** Undoes `register`, so a lock takes its transaction with it. Gives what was meant. */
  async giveUp(asked: Holding, how: 'forget' | 'discard'): Promise<Holding> {
    const locks = await this.locksBehind(asked, how);
    // What is tagged for another session must be refused, although that one has not adopted it yet.
    await this.takeIn((await this.strays(locks)).filter(({ handle }) => handle !== asked.handle));
    const meant = { ...asked, ...(locks[0] && keptThrough(locks[0])) };
    // It may have been lost since its last beat, and unlocking it would not tell.
    if (how === 'discard' && meant.kind === 'lock' && locks.length === 0) await this.lookAt(meant);
    // A lock that was registered in an outage has a row beside its transaction's.
    for (const holding of meant.kind === asked.kind ? [asked] : [meant, asked]) {
      await this.holdings[how](holding);
      this.beater.remove(holding);
    }
    return meant;
  }

  /** Gives tagged locks to their live sessions, and releases those of ended ones. By default for all. */
  async adopt(locks: HiveLock[], handle?: string): Promise<void> {
    await this.unguardThoseInTransactions(locks);
    const strays = await this.strays(locks, handle);
    await this.takeIn(strays);
    const orphans = strays.filter(({ ended }) => ended);
    await this.metastore.release(orphans);
    for (const orphan of orphans) {
      this.runtime.log.warn(`released ${nameOf(orphan)}, which is tagged with an ended session`, {
        handle: orphan.handle,
      });
    }
  }

  /** For an attempt whose code has succeeded: says whether its transactions are over, and nothing was lost. */
  async settle(handle: string): Promise<void> {
    const tagged = await this.strays(await this.metastore.locks(), handle);
    const held = [...(await this.holdings.heldBy(handle)), ...tagged];
    const txns = held.filter(({ kind }) => kind === 'txn');
    const gone = new Set((await this.recordFates(held)).filter(({ state }) => state === 'gone').map(keyOf));
    const unfinished = txns.filter((txn) => !gone.has(keyOf(txn))).map(({ id }) => id);
    await this.settlements.conclude(handle, unfinished);
  }

  /** Aborts and unlocks what a session held when its end was committed. */
  async release(session: Session): Promise<void> {
    const { handle } = session;
    const held = await this.holdings.leftBy(handle);
    if (held.length === 0) return;
    await this.metastore.release(held);
    // An unknown attempt can still be reported as succeeded, so its settlement must know what was aborted here.
    if (belongsToAttempt(session)) await this.recordFates(held);
    await this.holdings.markReleased(handle);
  }

  record(findings: Finding[]): Promise<void> {
    return this.holdings.record(findings, (held) => this.beater.lastBeatAt(held) !== undefined);
  }

  /** Beats it, and records it if it is no longer open. Undefined in an outage. */
  private async lookAt({ kind, id }: Held): Promise<Finding[] | undefined> {
    const findings = await this.ifAvailable(() => this.metastore.beat({ kind, first: id, last: id }));
    await this.record(findings ?? this.beater.findings());
    return findings;
  }

  /** They were registered in an outage, when nobody could tell. */
  private async unguardThoseInTransactions(locks: HiveLock[]): Promise<void> {
    const found = locks.filter(({ id, txnId }) => txnId && this.beater.holderOf({ kind: 'lock', id }));
    if (found.length > 0) await this.holdings.unguard(found.map(({ id }) => id));
  }

  /** The lock that is asked about, or those of a transaction that the session is not known to hold. */
  private async locksBehind(asked: Holding, how: 'forget' | 'discard'): Promise<HiveLock[]> {
    if (asked.kind === 'txn') {
      if (this.beater.holderOf(asked) === asked.handle) return [];
      return (await this.locksIfAvailable()).filter(({ txnId }) => txnId === asked.id);
    }
    // Only the metastore knows a lock's transaction. But a job discards a lock just when that fails it.
    const locks = await (how === 'discard' ? this.locksIfAvailable() : this.metastore.locks());
    return locks.filter(({ id }) => id === asked.id);
  }

  private async takeIn(strays: Stray[]): Promise<void> {
    for (const { ended: _ended, ...holding } of strays.filter(({ ended }) => !ended)) {
      try {
        if (await this.holdings.adopt(holding)) this.beater.add(holding);
      } catch (error) {
        // Its session ended since the look. The next look settles it.
        if (!(error instanceof Refusal)) throw error;
      }
    }
  }

  private locksIfAvailable(): Promise<HiveLock[]> {
    return this.ifAvailable(() => this.metastore.locks()).then((locks) => locks ?? []);
  }

  private async recordFates(held: Held[]): Promise<Finding[]> {
    const findings: Finding[] = [];
    for (const span of toSpans(held)) findings.push(...(await this.metastore.beat(span)));
    // An abort that this keeper saw earlier goes first, as the metastore may have forgotten it since.
    await this.record(this.beater.findings());
    await this.record(findings);
    return findings;
  }

  /** What no session has registered, although a lock points to one: by its tag, or by being registered. */
  private async strays(locks: HiveLock[], only?: string): Promise<Stray[]> {
    const candidates = locks.flatMap((lock) => {
      // Registered in an outage, when nobody could tell that it has a transaction.
      const holder = lock.txnId && this.beater.holderOf({ kind: 'lock', id: lock.id });
      const handles = holder ? [holder] : handlesIn(lock.agentInfo);
      return handles.map((handle) => ({ ...keptThrough(lock), handle }));
    });
    if (!candidates.some(({ handle }) => only === undefined || handle === only)) return [];
    const strays = await this.holdings.unregistered(candidates);
    // What a live session also names is no orphan, whichever session is being looked at.
    const wanted = new Set(strays.filter(({ ended }) => !ended).map(keyOf));
    return strays
      .filter((stray) => !stray.ended || !wanted.has(keyOf(stray)))
      .filter(({ handle }) => only === undefined || handle === only);
  }

  /** For a call that the caller can do without. */
  private ifAvailable<Reply>(call: () => Promise<Reply>): Promise<Reply | undefined> {
    return this.optionalCalls(async () => {
      if (this.health.state === 'down') return undefined;
      try {
        return await call();
      } catch (error) {
        this.health.down(error);
        return undefined;
      }
    });
  }
}

function notOpen(finding: Finding): Refusal {
  const cause =
    finding.state === 'aborted'
      ? 'was aborted. Open another, and register it before it times out'
      : "is not open: it has ended, or the metastore never knew it. Check the id, and that it is from the keeper's HIVE_METASTORE_URI";
  return new Refusal('conflict', `${nameOf(finding)} ${cause}.`);
}
