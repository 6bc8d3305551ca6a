import { isRefusedValue } from '@flintwheel/database';
import { describeError, Refusal } from '@flintwheel/service';
import type { z } from 'zod';

const MAX_MESSAGE_MIB = 4;
export const MAX_MESSAGE_BYTES = MAX_MESSAGE_MIB * 2 ** 20;

// A byte that is not UTF-8 would otherwise become U+FFFD, and name another partition.
const utf8 = new TextDecoder('utf-8', { fatal: true });

export interface Message {
  topic: string;
  /** Tells the topic from an earlier one of its name, which had the same places. It may be empty. */
  topicId: string;
  partition: number;
  offset: string;
  key: Buffer | null;
  value: Buffer | null;
}

export interface TopicStart {
  /** By partition: the messages before these are passed over, also after a rewind. */
  firstOffsets: Record<number, string>;
  /** What the topic's messages are to carry as its id. */
  topicId: string;
}

export interface Subscription {
  /** Names the consumer group, behind the prefix, and its dead letters. */
  name: string;
  /** Full topic names. */
  topics: string[];
  /** Where a new group starts. By default, at the oldest message. */
  startAt?: 'oldest' | 'newest';
  /**
   * For a subscription to one topic, which knows messages by their place. It is asked whenever reading
   * begins, and each fetch is then confirmed to be from the topic of that id.
   */
  startOf?(topicId: string): Promise<TopicStart>;
  /**
   * Resolves once the message's effect is committed. It is called for many messages at once, in their
   * order, and may see one again. A `Refusal` makes a dead letter; any other error is retried.
   */
  handle(message: Message): Promise<void> | void;
}

export const canNeverBeHandled = (error: unknown): boolean =>
  (error instanceof Refusal && error.kind !== 'unavailable') || isRefusedValue(error);

export function decodeJson({ value }: Message): unknown {
  if (value && value.length > MAX_MESSAGE_BYTES) {
    const remedy = 'Keep bulk data in a file, and send its path.';
    throw new Refusal('too-large', `The message is larger than ${MAX_MESSAGE_MIB} MiB. ${remedy}`);
  }
  try {
    return JSON.parse(utf8.decode(value ?? undefined));
  } catch (error) {
    throw new Refusal('invalid', `The message is not JSON: ${describeError(error)}`);
  }
}

export function decodeEvent<Schema extends z.ZodType>(schema: Schema, message: Message): z.output<Schema> {
  const result = schema.safeParse(decodeJson(message));
  if (result.success) return result.data;
  const causes = result.error.issues
    .slice(0, 5)
    .map(({ path, message }) => `${path.join('.') || 'event'}: ${message}`);
  throw new Refusal('invalid', `The message is no event of this topic. ${causes.join('; ')}`);
}
