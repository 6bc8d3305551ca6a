// The loops that keep transactions alive. Every keeper runs them all, with no leader. Those that beat
// never touch Postgres, so its outage leaves them going on with the registry as it was last read.
import { loopWhileWork, Prisma } from '@flintwheel/database';
import { createPool, HiveKeeper, Metastore, Pace } from '@flintwheel/hive/keeping';
import { describeError, type Loop, watchDependency } from '@flintwheel/service';
import type { Keeper } from '../keeper';

const HIVE_DEFAULT_TIMEOUT_MS = 300_000;
const RETRY_MS = 1000;
const READ_REGISTRY_MS = 2000;
const ASK_METASTORE_MS = 10_000;

/** Undefined without a metastore. */
export function startKeeping(keeper: Omit<Keeper, 'sessions' | 'hive' | 'spark'>): HiveKeeper | undefined {
  const { service, db, holdings, settlements } = keeper;
  const { settings, log } = service;
  const pool = createPool(settings);
  if (!pool) {
    log.info('HIVE_METASTORE_URI is not set, so no Hive transactions are kept');
    return undefined;
  }
  service.onStop(() => pool.close());
  const metastore = new Metastore(pool, settings.FLINTWHEEL_METASTORE_DEADLINE);
  const hive = new HiveKeeper(service, metastore, holdings, settlements);
  const { beater } = hive;
  const pace = new Pace(settings.FLINTWHEEL_HEARTBEAT_INTERVAL);
  const atLeastEvery = (ms: number) => Math.min(ms, pace.intervalMs);

  // The servers are asked in turn, and one that hangs must leave time for the next.
  const probed = new Metastore(pool, service.health.patienceMs / (settings.HIVE_METASTORE_URI?.length ?? 1));
  watchDependency(service, hive.health, () => probed.txnTimeoutMs());

  let lastFailure: string | undefined;
  const beating = service.loop('beating', RETRY_MS, () => {
    // Not awaited: a stuck call must hold up neither the next round nor the retry of another call.
    void beater.beatOwed(pace.deadlineMs).then((errors) => {
      if (beater.findings().length > 0) reading.wake();
      const cause = errors.length > 0 ? describeError(errors[0]) : lastFailure;
      if (cause !== lastFailure) log.warn('heartbeats failed; retrying', { calls: errors.length, cause });
      lastFailure = beater.isBehind() ? cause : undefined;
    });
    return Promise.resolve();
  });

  const rounds = service.loop('starting a round of heartbeats', RETRY_MS, () => {
    beater.startRound();
    beating.wake();
    return Promise.resolve(pace.intervalMs);
  });

  const work = () => Prisma.sql`SELECT FROM holdings WHERE state = 'held'`;
  const duty = { name: 'reading the registry', intervalMs: RETRY_MS, work };
  const reading: Loop = loopWhileWork(service, db, duty, async () => {
    await hive.record(beater.findings());
    if (await beater.load(() => holdings.ofLiveSessions())) beating.wake();
    return atLeastEvery(READ_REGISTRY_MS);
  });

  let announced: string | undefined;
  service.loop("reading the metastore's timeout", RETRY_MS, async () => {
    const toldMs = await metastore.txnTimeoutMs();
    hive.health.up();
    pace.txnTimeoutMs = toldMs ?? HIVE_DEFAULT_TIMEOUT_MS;
    const figures = { txnTimeoutMs: pace.txnTimeoutMs, intervalMs: pace.intervalMs };
    if (announced !== JSON.stringify(figures)) {
      announced = JSON.stringify(figures);
      service.health.details.heartbeats = figures;
      if (toldMs) log.info('beating Hive transactions', figures);
      else log.warn("the metastore does not tell hive.txn.timeout; assuming Hive's default", figures);
      rounds.wake();
    }
    return atLeastEvery(ASK_METASTORE_MS);
  });

  service.loop('adopting tagged locks', RETRY_MS, async () => {
    await hive.adopt(await metastore.locks());
    return atLeastEvery(ASK_METASTORE_MS);
  });

  return hive;
}
