/** A new topic, an election and a broker's restart each bring these for a moment. */
const HANDOVERS = [
  'UNKNOWN_TOPIC_OR_PARTITION',
  'LEADER_NOT_AVAILABLE',
  'NOT_LEADER_FOR_PARTITION',
  'OFFSET_NOT_AVAILABLE',
  'GROUP_LOAD_IN_PROGRESS',
  'GROUP_COORDINATOR_NOT_AVAILABLE',
  'NOT_COORDINATOR_FOR_GROUP',
];

export const isKafkaError = (error: unknown): boolean =>
  (Object(error) as Partial<Error>).name?.startsWith('KafkaJS') ?? false;

/** What a broker answered. kafkajs wraps that once for each of its layers that gave up. */
export function protocolErrorOf(error: unknown): string | undefined {
  const { type, cause } = Object(error) as { type?: string; cause?: unknown };
  return type ?? (cause === undefined ? undefined : protocolErrorOf(cause));
}

export const isHandover = (error: unknown): boolean => HANDOVERS.includes(protocolErrorOf(error) ?? '');
