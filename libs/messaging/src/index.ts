export { type Consumer, startConsumer } from './consumer';
export { findDeadLetter, listDeadLetters, requestReplay } from './dead-letters';
export { Bus, kafkaSettings } from './kafka';
export { enqueue, type OutgoingEvent, toOutboxRow } from './outbox';
export { startRelay } from './relay';
export { decodeEvent, decodeJson, type Message, type Subscription, type TopicStart } from './subscription';
export { watchKafka } from './watch';
