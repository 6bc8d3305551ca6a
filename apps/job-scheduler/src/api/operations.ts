/** Pools and dead letters. */
import {
  type DeadLetterView,
  dropDeadLetter,
  getDeadLetter,
  listDeadLetters,
  listPools,
  type PoolView,
} from '@flintwheel/api';
import { replayDeadLetter, setPool } from '@flintwheel/api';
import type { Database, DeadLetter } from '@flintwheel/database';
import * as messaging from '@flintwheel/messaging';
import { route } from '@flintwheel/service';
import type { Scheduler } from '../scheduler';
import { serveAction } from './actions';

const PREVIEW_CHARACTERS = 200;

const viewPools = (db: Database, name: string | null) => db.$queryRaw<PoolView[]>`
  SELECT name, size, open, (SELECT count(*)::int FROM jobs WHERE state = 'queued' AND pool = p.name) AS queued
  FROM pools p WHERE name = coalesce(${name}, name) ORDER BY name`;

export function serveOperations(scheduler: Scheduler): void {
  const { service, db, engine } = scheduler;
  const { api, secrets } = service;

  const textOf = ({ value }: DeadLetter) => Buffer.from(value ?? []).toString();
  const toView = (letter: DeadLetter): DeadLetterView => ({
    id: String(letter.id),
    consumer: letter.consumer,
    topic: letter.topic,
    partition: letter.partition,
    offset: String(letter.offset),
    reason: secrets.mask(letter.reason),
    state: letter.state,
    preview: secrets.mask(textOf(letter)).slice(0, PREVIEW_CHARACTERS),
    failedReplays: letter.failures,
    lastFailedAt: letter.failedAt?.toISOString() ?? null,
    createdAt: letter.createdAt.toISOString(),
  });

  route(api, listPools, async () => ({ items: await viewPools(db, null) }));

  serveAction(scheduler, setPool, async ({ params: { name }, body: { size } }) => {
    await db.pool.upsert({ where: { name }, create: { name, size }, update: { size } });
    await engine.submit({ type: 'nudge' });
    return (await viewPools(db, name))[0] as PoolView;
  });

  route(api, listDeadLetters, async ({ query: { after, limit } }) => {
    const letters = await messaging.listDeadLetters(db, { before: after ? BigInt(after) : undefined, limit });
    return { items: letters.map(toView), next: letters.length === limit ? String(letters.at(-1)?.id) : null };
  });

  route(api, getDeadLetter, async ({ params }) => {
    const letter = await messaging.findDeadLetter(db, BigInt(params.id));
    const masked = secrets.mask(textOf(letter));
    const bytes = masked === textOf(letter) ? letter.value : masked;
    return { ...toView(letter), valueBase64: bytes && Buffer.from(bytes).toString('base64') };
  });

  serveAction(scheduler, replayDeadLetter, async ({ params }) =>
    toView(await messaging.requestReplay(db, BigInt(params.id))),
  );

  serveAction(scheduler, dropDeadLetter, async ({ params }) =>
    toView(await messaging.dropDeadLetter(db, BigInt(params.id))),
  );
}
