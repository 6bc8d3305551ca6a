import {
  type Database,
  type DeadLetter,
  deleteSome,
  LARGE_ROWS_AT_ONCE,
  Prisma,
  storableText,
} from '@flintwheel/database';
import { describeError, Refusal } from '@flintwheel/service';
import { UNREADABLE_REASON } from './codecs';
import { canNeverBeHandled, MAX_MESSAGE_BYTES, type Message, type Subscription } from './subscription';

const MAX_KEY_BYTES = 2 ** 14;
/** Far more than a preview shows, so that a secret which begins in one is still found and masked. */
const LISTED_BYTES = 2 ** 14;
const REPLAYED_AT_ONCE = 100;
/** What stays of a dropped letter: its place, as settled, so that reading the topic again passes it over. */
const DROPPED = { state: 'replayed', reason: 'It was dropped.', key: null, value: null } as const;

const reasonOf = (error: unknown) => storableText(describeError(error).slice(0, 2000));

export async function storeDeadLetter(
  db: Database,
  consumer: string,
  message: Message,
  error: unknown,
): Promise<void> {
  const { topic, topicId, partition, offset, key, value } = message;
  await db.deadLetter.createMany({
    data: {
      consumer,
      topic,
      topicId,
      partition,
      offset: BigInt(offset),
      key: key && new Uint8Array(key.subarray(0, MAX_KEY_BYTES)),
      // One byte too many, so that a replay is refused for the same reason.
      value: value && new Uint8Array(value.subarray(0, MAX_MESSAGE_BYTES + 1)),
      reason: reasonOf(error),
    },
    skipDuplicates: true,
  });
}

/** Newest first, each with only the beginning of its value. */
export async function listDeadLetters(
  db: Database,
  page: { before?: bigint; limit: number },
): Promise<DeadLetter[]> {
  const letters = await db.deadLetter.findMany({
    where: { state: { not: 'replayed' }, id: { lt: page.before } },
    orderBy: { id: 'desc' },
    take: page.limit,
    omit: { value: true },
  });
  const beginnings = await db.$queryRaw<Pick<DeadLetter, 'id' | 'value'>[]>`
    SELECT id, substring(value FOR ${LISTED_BYTES}::int) AS value FROM dead_letters
    WHERE id = ANY (${letters.map(({ id }) => String(id))}::bigint[])`;
  const values = new Map(beginnings.map(({ id, value }) => [id, value]));
  return letters.map((letter) => ({ ...letter, value: values.get(letter.id) ?? null }));
}

/** Asks the letter's consumer to try it again. Nothing is published, as the topic may be a user's own. */
export async function requestReplay(db: Database, id: bigint): Promise<DeadLetter> {
  await db.deadLetter.updateMany({ where: { id, state: 'dead' }, data: { state: 'replaying' } });
  return findDeadLetter(db, id);
}

export async function findDeadLetter(db: Database, id: bigint): Promise<DeadLetter> {
  const letter = await db.deadLetter.findUnique({ where: { id } });
  if (!letter || letter.reason === DROPPED.reason)
    throw new Refusal(
      'not-found',
      `There is no dead letter ${id}. List them with \`flintwheel dead-letters\`.`,
    );
  return letter;
}

/** Gives the letter as it was. A replay that has begun may still take effect. */
export async function dropDeadLetter(db: Database, id: bigint): Promise<DeadLetter> {
  const letter = await findDeadLetter(db, id);
  await db.deadLetter.updateMany({ where: { id }, data: DROPPED });
  return letter;
}

export async function replayRequested(db: Database, subscription: Subscription): Promise<void> {
  const letters = await db.deadLetter.findMany({
    where: { state: 'replaying', consumer: subscription.name },
    orderBy: { id: 'asc' },
    take: REPLAYED_AT_ONCE,
    select: { id: true },
  });
  // A letter may be dropped at any moment, and no update here may bring it back.
  for (const { id } of letters) {
    try {
      const { topic, topicId, partition, offset, key, value, reason } = await findDeadLetter(db, id);
      if (reason === UNREADABLE_REASON) throw new Refusal('invalid', reason);
      await subscription.handle({
        topic,
        topicId,
        partition,
        offset: String(offset),
        key: key && Buffer.from(key),
        value: value && Buffer.from(value),
      });
      await db.deadLetter.updateMany({ where: { id }, data: { state: 'replayed' } });
    } catch (error) {
      if (!canNeverBeHandled(error)) throw error;
      await db.deadLetter.updateMany({
        where: { id, state: 'replaying' },
        data: { state: 'dead', reason: reasonOf(error), failures: { increment: 1 }, failedAt: new Date() },
      });
    }
  }
}

export const pruneDeadLetters = (db: Database, before: Date): Promise<number> =>
  deleteSome(db, 'dead_letters', Prisma.sql`created_at < ${before}`, LARGE_ROWS_AT_ONCE);
