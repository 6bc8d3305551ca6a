// The keeper's word on an attempt's transactions and locks. A settlement exists from the attempt's first registration,
// its first outcome is final, and the event that tells the engine commits with that outcome.
import type { Database, HoldingKind, Queryable, SettlementOutcome } from '@flintwheel/database';
import { envelope, transactionsAudited } from '@flintwheel/events';
import { enqueue } from '@flintwheel/messaging';

const NAMED_IDS = 5;

type Fate = 'aborted' | 'left open';
/** Hears of lost transactions after the commit. Of several keepers that find one loss, only one does. */
export type LossListener = (fate: Fate, count: number) => void;

export class Settlements {
  onLoss?: LossListener;

  constructor(private readonly db: Database) {}

  /** The attempts whose code has succeeded, and that wait for their settlement. */
  due(): Promise<{ handle: string }[]> {
    return this.db.$queryRaw`
      SELECT id AS handle FROM attempts JOIN transaction_audits ON attempt_id = id
      WHERE outcome IS NULL AND state = 'checking'`;
  }

  /** Call it once the findings on the attempt's other transactions are recorded. */
  async conclude(handle: string, leftOpen: bigint[]): Promise<void> {
    const isFirstOutcome = await this.db.$transaction((transaction) =>
      leftOpen.length > 0
        ? settle(transaction, handle, 'lost', describeLoss('txn', leftOpen, 'left open'))
        : settle(transaction, handle, 'complete', null),
    );
    if (isFirstOutcome) this.onLoss?.('left open', leftOpen.length);
  }
}

/** For transactions that were aborted, and guarded locks that are gone. */
export async function settleLosses(
  transaction: Queryable,
  lost: { handle: string; kind: HoldingKind; id: bigint }[],
): Promise<void> {
  for (const handle of new Set(lost.map((holding) => holding.handle).sort())) {
    const clauses = (['txn', 'lock'] as const).flatMap((kind) => {
      const ids = lost.filter((one) => one.handle === handle && one.kind === kind).map(({ id }) => id);
      return ids.length > 0 ? describeLoss(kind, ids, kind === 'txn' ? 'aborted' : 'lost') : [];
    });
    await settle(transaction, handle, 'lost', clauses.join(', and '));
  }
}

function describeLoss(kind: HoldingKind, ids: bigint[], fate: Fate | 'lost'): string {
  const noun = kind === 'txn' ? 'Hive transaction' : 'Hive lock';
  const sorted = [...new Set(ids)].sort((a, b) => Number(a - b)).map(String);
  if (sorted.length === 1) return `${noun} ${sorted[0]} was ${fate}`;
  const rest = sorted.length > NAMED_IDS ? [`${sorted.length - NAMED_IDS} more`] : [];
  const list = new Intl.ListFormat('en-GB').format([...sorted.slice(0, NAMED_IDS), ...rest]);
  return `${noun}s ${list} were ${fate}`;
}

/** False if the settlement had an outcome, or its attempt is over. */
async function settle(
  transaction: Queryable,
  attemptId: string,
  outcome: SettlementOutcome,
  reason: string | null,
): Promise<boolean> {
  const [settled] = await transaction.$queryRaw<{ runId: string; at: Date }[]>`
    UPDATE transaction_audits SET outcome = ${outcome}::audit_outcome, reason = ${reason} FROM attempts
    WHERE attempt_id = ${attemptId}::uuid AND outcome IS NULL AND id = attempt_id
      AND state IN ('running', 'unknown', 'checking')
    RETURNING run_id AS "runId", now() AS at`;
  if (!settled) return false;
  const { runId, at } = settled;
  const event = transactionsAudited.parse({
    ...envelope('heartbeat-keeper', `${attemptId}.audit`, attemptId, at),
    type: 'flintwheel.transactions.audited',
    data: { runId, attemptId, outcome },
  });
  await enqueue(transaction, [{ topic: 'job-reports', key: runId, event }]);
  return true;
}
