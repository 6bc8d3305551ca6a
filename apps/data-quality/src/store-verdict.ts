import type { Database } from '@flintwheel/database';
import { envelope, type QualityJudged } from '@flintwheel/events';
import { enqueue } from '@flintwheel/messaging';
import type { Runtime } from '@flintwheel/service';
import { keyOf, type Round } from './assignments';
import type { Judged } from './judge';
import { countVerdict } from './metrics';

/** Commits the verdict with its event. False if the round has a verdict, or is no longer asked for. */
export async function storeVerdict(
  { clock, metrics }: Runtime,
  db: Database,
  due: Round,
  judged: Judged,
): Promise<boolean> {
  const { runId, job, attemptId, round } = due;
  const { passed, outcome, summary, rules } = judged.verdict;
  const decidedAt = clock.now();
  const event: QualityJudged = {
    ...envelope('data-quality', keyOf(due), runId, decidedAt),
    type: 'flintwheel.quality.judged',
    data: { runId, job, attemptId, round, outcome, summary },
  };
  const isStored = await db.$transaction(async (transaction) => {
    const stored = await transaction.$executeRaw`
      INSERT INTO check_verdicts (attempt_id, round, run_id, passed, outcome, summary, rules, decided_at)
      SELECT attempt_id, check_round, run_id, ${passed}, ${outcome}, ${summary}, ${JSON.stringify(rules)}::jsonb, ${decidedAt}
      FROM jobs
      WHERE run_id = ${runId}::uuid AND name = ${job}
        AND state = 'checking' AND attempt_id = ${attemptId}::uuid AND check_round = ${round}
      ON CONFLICT DO NOTHING`;
    if (stored === 0) return false;
    if (judged.measurements.length > 0) {
      await transaction.pendingMeasurement.createMany({
        data: judged.measurements.map((measurement) => ({ ...measurement, runId, job, attemptId, round })),
        // Two rules may judge one measurement.
        skipDuplicates: true,
      });
    }
    await enqueue(transaction, [{ topic: 'quality-verdicts', key: runId, event }]);
    return true;
  });
  if (isStored) countVerdict(metrics, judged.verdict);
  return isStored;
}
