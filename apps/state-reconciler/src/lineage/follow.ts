/** Notes what there is to tell of. Jobs can write to Kafka, so a message only says which row to look at. */
import type { Database } from '@flintwheel/database';
import { jobStateEvent, qualityEvent } from '@flintwheel/events';
import { type Bus, decodeEvent, type Message, startConsumer } from '@flintwheel/messaging';
import type { Runtime } from '@flintwheel/service';
import pLimit from 'p-limit';
import { v5 as idFromName } from 'uuid';

/** A burst of messages must leave connections to the relay. */
const WRITES_AT_ONCE = 2;

async function followState(db: Database, message: Message): Promise<void> {
  const { data } = decodeEvent(jobStateEvent, message);
  if ('attemptId' in data && data.state === 'running') {
    await db.$executeRaw`
      INSERT INTO lineage_runs (id, run_id, attempt_id)
      SELECT id, run_id, id FROM attempts WHERE id = ${data.attemptId}::uuid ON CONFLICT DO NOTHING`;
  } else if (data.sequence === 1) {
    await db.$executeRaw`
      INSERT INTO lineage_runs (id, run_id)
      SELECT id, id FROM runs WHERE id = ${data.runId}::uuid ON CONFLICT DO NOTHING`;
  }
}

async function followVerdict(db: Database, message: Message): Promise<void> {
  const event = decodeEvent(qualityEvent, message);
  if (event.type !== 'flintwheel.quality.judged') return;
  const { attemptId, round } = event.data;
  await db.$executeRaw`
    INSERT INTO lineage_runs (id, run_id, attempt_id, round)
    SELECT ${idFromName(`checks ${round}`, attemptId)}::uuid, run_id, attempt_id, round FROM check_verdicts
    WHERE attempt_id = ${attemptId}::uuid AND round = ${round} ON CONFLICT DO NOTHING`;
}

export function followChanges(runtime: Runtime, db: Database, bus: Bus, onChange: () => void): void {
  const states = bus.prefixed('job-states');
  const inTurn = pLimit(WRITES_AT_ONCE);
  startConsumer(runtime, db, bus, {
    name: 'lineage',
    topics: [states, bus.prefixed('quality-verdicts')],
    async handle(message) {
      await inTurn(message.topic === states ? followState : followVerdict, db, message);
      onChange();
    },
  });
}
