import {
  adoptLocks,
  discardLock,
  discardTransaction,
  forgetLock,
  forgetTransaction,
  listLockWaits,
  type LockWaitView,
  registerLock,
  registerTransaction,
} from '@flintwheel/api';
import { type Holding, keyOf } from '@flintwheel/hive';
import { type HiveKeeper, type HiveLock, keptThrough } from '@flintwheel/hive/keeping';
import { Refusal, route } from '@flintwheel/service';
import { type Keeper, sessionRoute } from '../keeper';

const KINDS = [
  { kind: 'txn', register: registerTransaction, forget: forgetTransaction, discard: discardTransaction },
  { kind: 'lock', register: registerLock, forget: forgetLock, discard: discardLock },
] as const;

const reply = ({ handle, kind, id }: Holding) => ({ handle, kind, id: String(id) });

export function serveTransactions(keeper: Keeper): void {
  const { service, holdings, hive: configured } = keeper;
  function hive(): HiveKeeper {
    if (configured) return configured;
    throw new Refusal(
      'conflict',
      'This keeper has no Hive Metastore, so it cannot keep transactions or locks. Set its HIVE_METASTORE_URI.',
    );
  }

  for (const { kind, register, ...ways } of KINDS) {
    sessionRoute(keeper, register, async ({ params }, { handle }) =>
      reply(await hive().register({ handle, kind, id: BigInt(params.id) })),
    );
    for (const how of ['forget', 'discard'] as const) {
      sessionRoute(keeper, ways[how], async ({ params }, { handle }) =>
        reply(await hive().giveUp({ handle, kind, id: BigInt(params.id) }, how)),
      );
    }
  }

  sessionRoute(keeper, adoptLocks, async (_input, { handle }) => {
    await hive().adopt(await hive().metastore.locks(), handle);
    return { handle };
  });

  route(service.api, listLockWaits, async () => {
    if (!configured) return { items: [] };
    return { items: lockWaits(await configured.metastore.locks(), await holdings.ofLiveSessions()) };
  });
}

function lockWaits(locks: HiveLock[], holdings: Holding[]): LockWaitView[] {
  const holders = new Map(holdings.map((holding) => [keyOf(holding), holding.handle]));
  const byId = new Map<bigint | undefined, HiveLock>(locks.map((lock) => [lock.id, lock]));
  const party = (lock: HiveLock) => ({
    lockId: String(lock.id),
    txnId: lock.txnId?.toString() ?? null,
    handle: holders.get(keyOf(keptThrough(lock))) ?? null,
    user: lock.user,
    host: lock.host,
  });
  return locks.flatMap((waiter) => {
    const blocker = byId.get(waiter.blockedBy);
    return blocker ? [{ resource: waiter.resource, waiter: party(waiter), blocker: party(blocker) }] : [];
  });
}
