/** What a message on `flintwheel.triggers`, or on a pipeline's own topic, asks for. */
import { hash } from 'node:crypto';
import { runRequested } from '@flintwheel/events';
import { decodeEvent, decodeJson, type Message } from '@flintwheel/messaging';
import { type Definition, LIMITS, type Params, paramsFromMessage, parseParams } from '@flintwheel/pipeline';
import type { StoredVersion } from '@flintwheel/runs';
import { Refusal } from '@flintwheel/service';
import type { Scheduler } from '../../scheduler';
import { hold, inboxPlace, submitRequest } from '../held-requests';
import type { Request } from '../request';
import { keepRefusal, refusingBadParams } from '../run-requests';
import { type Claims, recordRequests, recordRunOf } from './record';

/** Far more than the record keeps, so that a secret which begins in that part is still found and masked. */
const KEY_BYTES = 2 ** 14;

const keyOf = (...parts: unknown[]) => hash('sha256', JSON.stringify(parts));

async function request(
  scheduler: Scheduler,
  stored: StoredVersion,
  { topic, partition, offset, key }: Message,
  wanted: Pick<Request, 'scope' | 'key'> & { params: Params },
  claims: Claims = {},
): Promise<void> {
  const { service, db } = scheduler;
  const { name } = stored.definition;
  const whole = {
    ...wanted,
    pipeline: name,
    dueAt: service.clock.now(),
    place: { topic, partition, offset },
  };
  if (scheduler.redeliver) return scheduler.redeliver(whole);
  await recordRequests(scheduler, [whole], {
    claims: { ...claims, key: key?.toString('utf8', 0, KEY_BYTES) },
  });
  if (await db.pipeline.count({ where: { name, paused: true } })) return hold(db, whole);
  const answer = await submitRequest(scheduler, stored, whole).catch(keepRefusal);
  if (answer instanceof Refusal) {
    await recordRequests(scheduler, [whole], { refused: true });
    throw answer;
  }
  if (answer.outcome === 'busy') return hold(db, whole);
  await recordRequests(scheduler, [whole], { runId: answer.runId });
}

/**
 * Many messages wait for Postgres at once, and parsed JSON takes many times the room of its text. So only
 * what could be parameters is kept: null is refused as a list or a map would be.
 */
function readRequest(message: Message) {
  const { source, id, data } = decodeEvent(runRequested, message);
  const params = Object.keys(data.params)
    .slice(0, LIMITS.params + 1)
    .map((name) => [name, typeof data.params[name] === 'object' ? null : data.params[name]] as const);
  return { source, id, data: { pipeline: data.pipeline, params: Object.fromEntries(params) } };
}

function paramsWantedBy(message: Message, definition: Definition): Params[] {
  const event = decodeJson(message);
  return definition.triggers
    .filter(({ topic }) => topic === message.topic)
    .map((trigger) => refusingBadParams(() => paramsFromMessage(definition, trigger, event)));
}

/** As CloudEvents have it, an event is known by its source and id. */
export async function handleRunRequested(scheduler: Scheduler, message: Message): Promise<void> {
  const { db, definitions } = scheduler;
  const { source, id, data } = readRequest(message);
  const once = { scope: 'event', key: keyOf(source, id) };
  // Kafka may keep a later copy of the event after the first, and the first's entry, have gone.
  const copy = { scope: 'message', key: keyOf(source, id, message.partition, message.offset) };
  // Before its pipeline is looked at, which may have changed since the event made its run.
  const seen = await db.inboxEntry.findMany({ where: { OR: [once, copy] } });
  const runId = seen.find(({ scope }) => scope === once.scope)?.runId;
  // A scheduler may have died between making the run and noting it.
  if (runId) await recordRunOf(scheduler, { ...once, place: message }, runId);
  if (seen.length === 0) {
    const stored = await definitions.latest(data.pipeline);
    const params = refusingBadParams(() => parseParams(stored.definition, data.params));
    await request(scheduler, stored, message, { ...once, params }, { source, id });
  }
  await db.inboxEntry.createMany({ data: { ...copy, ...inboxPlace(message) }, skipDuplicates: true });
}

/** A message is known by its place and its topic's id. Its bytes count too, as old brokers give no ids. */
export async function handleTopicMessage(
  scheduler: Scheduler,
  pipeline: string,
  message: Message,
): Promise<void> {
  const { topic, topicId, partition, offset, value } = message;
  const stored = await scheduler.definitions.findLatest(pipeline);
  // A tombstone only deletes a key of a compacted topic.
  if (!stored || value === null) return;
  const wanted = paramsWantedBy(message, stored.definition);
  const place = keyOf(
    pipeline,
    topic,
    partition,
    offset,
    hash('sha256', value),
    ...(topicId ? [topicId] : []),
  );
  for (const [index, params] of wanted.entries())
    await request(scheduler, stored, message, { scope: 'message', key: `${place} ${index}`, params });
}
