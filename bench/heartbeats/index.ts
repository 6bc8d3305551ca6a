import { systemClock } from '@flintwheel/service';
import { startMetastore } from '@flintwheel/testing';
import { HiveUser } from '../../libs/hive/src/test-support/hive-user';
import { Beater } from '../../libs/hive/src/heartbeats/beater';
import type { Bench, BenchContext, Figure } from '../bench';
import { median, sampleMs, timeMs } from '../measure';

const TXNS_PER_SESSION = 100;
const TARGET_SPEEDUP = 20;
/** Nothing may time out, however slow the machine is. */
const TXN_TIMEOUT_MS = 86_400_000;

/** The keeper's own round, without the registry that feeds it. */
async function roundOver(user: HiveUser, ids: bigint[]): Promise<() => Promise<void>> {
  const beater = new Beater(user.metastore, systemClock);
  const holdings = ids.map((id, index) => ({
    handle: `session ${Math.floor(index / TXNS_PER_SESSION)}`,
    kind: 'txn' as const,
    id,
  }));
  await beater.load(() => Promise.resolve(holdings));
  return async () => {
    const startedAt = systemClock.now();
    beater.startRound();
    const [error] = await beater.beatOwed();
    const missed = holdings.filter((holding) => !((beater.lastBeatAt(holding) ?? 0) >= startedAt));
    if (missed.length > 0) throw new Error(`A round missed ${missed.length} transactions.`, { cause: error });
  };
}

async function beatOneByOne(user: HiveUser, ids: bigint[]): Promise<void> {
  for (const id of ids) {
    const [finding] = await user.metastore.beat({ kind: 'txn', first: id, last: id });
    if (finding) throw new Error(`Transaction ${id} is ${finding.state}.`);
  }
}

async function measure(user: HiveUser, { quick, progress }: BenchContext): Promise<Figure[]> {
  const count = quick ? 500 : 10_000;
  progress(`opening ${2 * count} transactions`);
  const open = await user.open(2 * count);
  const consecutive = open.slice(0, count);
  // Every second id is a stranger's, so no two can share a range.
  const scattered = open.filter((_id, index) => index % 2 === 0);

  progress('one call each');
  await beatOneByOne(user, consecutive.slice(0, count / 10));
  const beside = {
    name: 'one call each, in turn',
    value: await timeMs(() => beatOneByOne(user, consecutive)),
  };
  progress("the keeper's rounds");
  const consecutiveMs = median(await sampleMs({ rounds: 5, warmUp: 1 }, await roundOver(user, consecutive)));
  const scatteredMs = await timeMs(await roundOver(user, scattered));

  const size = count.toLocaleString('en-US');
  const target = { text: `${TARGET_SPEEDUP}× faster`, met: consecutiveMs * TARGET_SPEEDUP <= beside.value };
  return [
    { name: `${size} consecutive ids`, value: consecutiveMs, unit: 'ms', beside, target },
    { name: `${size} scattered ids`, value: scatteredMs, unit: 'ms', beside },
  ];
}

const bench: Bench = {
  title: `A round of heartbeats on Hive's metastore over Derby, ${TXNS_PER_SESSION} transactions a session`,
  // It starts a metastore of its own, which it fills with open transactions.
  needs: 'nothing',
  async run(context) {
    const metastore = await startMetastore({ txnTimeoutMs: TXN_TIMEOUT_MS, throwaway: false });
    const user = new HiveUser(metastore.uri);
    try {
      return await measure(user, context);
    } finally {
      user.close();
      await metastore.dispose();
    }
  },
};

export default bench;
