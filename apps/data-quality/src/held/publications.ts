// The stored row of each round of publishing. It is made either as begun, or with an outcome that came before
// any publish. Only one of the two can be first, which decides between a cancel and a publish.
import { type Database, loopWhileWork, Prisma, type PublicationOutcome } from '@flintwheel/database';
import { envelope, type PublicationEnded } from '@flintwheel/events';
import { enqueue } from '@flintwheel/messaging';
import type { PublishFailure } from '@flintwheel/reasons';
import type { Runtime } from '@flintwheel/service';
import { keyOf, type Round } from '../assignments';
import { PUBLISH } from '../duties';

const { sql } = Prisma;

type Asked = Pick<Round, 'runId' | 'job' | 'attemptId' | 'round'>;

export interface Ending {
  outcome: PublicationOutcome;
  failure?: PublishFailure;
  /** It was reached after this round had begun. */
  begun: boolean;
}

const dueAs = ({ runId, attemptId, round }: Asked) =>
  sql`(${PUBLISH.due}) due WHERE run_id = ${runId}::uuid AND attempt_id = ${attemptId}::uuid AND round = ${round}`;

/** On a row of `due`. A publish of an earlier round counts too. */
const IS_CANCELLED = sql`(SELECT cancel_requested FROM runs WHERE id = due.run_id)
  AND NOT EXISTS (SELECT FROM publications WHERE attempt_id = due.attempt_id AND begun)`;

/** Comes before each publish. False if the round has ended, is no longer asked for, or is cancelled in time. */
export async function mayPublish(db: Database, asked: Asked): Promise<boolean> {
  const begun = await db.$executeRaw`
    INSERT INTO publications AS p (attempt_id, round, begun)
    SELECT attempt_id, round, true FROM ${dueAs(asked)} AND NOT (${IS_CANCELLED})
    ON CONFLICT (attempt_id, round) DO UPDATE SET begun = true WHERE p.outcome IS NULL`;
  return begun > 0;
}

/** Commits the outcome with its event, unless the round has one, or has begun since an outcome that came before. */
export async function endPublication(
  { clock, log }: Runtime,
  db: Database,
  asked: Asked,
  ending: Ending,
): Promise<void> {
  const { runId, job, attemptId, round } = asked;
  const { outcome, failure, begun } = ending;
  const data = { runId, job, attemptId, round, outcome };
  const event: PublicationEnded = {
    ...envelope('data-quality', `${keyOf(asked)}/publication`, runId, clock.now()),
    type: 'flintwheel.quality.publication-ended',
    data,
  };
  const isStored = await db.$transaction(async (transaction) => {
    const stored = await transaction.$executeRaw`
      INSERT INTO publications AS p (attempt_id, round, begun, outcome, failure)
      SELECT attempt_id, round, ${begun}, ${outcome}::publication_outcome, ${failure ? JSON.stringify(failure) : null}::jsonb
      FROM ${dueAs(asked)}
      ON CONFLICT (attempt_id, round) DO UPDATE SET outcome = excluded.outcome, failure = excluded.failure
      WHERE p.outcome IS NULL AND excluded.begun`;
    if (stored > 0) await enqueue(transaction, [{ topic: 'quality-verdicts', key: runId, event }]);
    return stored > 0;
  });
  if (isStored) log.info('a publication has ended', data);
}

const CANCELLED = sql`
  SELECT run_id AS "runId", name AS job, attempt_id AS "attemptId", round FROM (${PUBLISH.due}) due WHERE ${IS_CANCELLED}`;

const FINISHED = sql`
  FROM publications p WHERE NOT EXISTS (SELECT FROM jobs WHERE state = 'checking' AND attempt_id = p.attempt_id)`;

/** Ends the rounds that were cancelled in time, whatever their tries wait for, and prunes those that the engine is done with. */
export function tendPublications(runtime: Runtime, db: Database, intervalMs: number): void {
  const work = () => sql`${PUBLISH.work} UNION ALL SELECT ${FINISHED}`;
  loopWhileWork(runtime, db, { name: 'tending publications', intervalMs, work }, async () => {
    for (const asked of await db.$queryRaw<Asked[]>(CANCELLED))
      await endPublication(runtime, db, asked, { outcome: 'cancelled', begun: false });
    await db.$executeRaw`
      DELETE FROM publications WHERE (attempt_id, round) IN (SELECT attempt_id, round ${FINISHED} FOR UPDATE OF p SKIP LOCKED)`;
  });
}
