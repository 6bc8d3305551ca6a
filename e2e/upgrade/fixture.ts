// What a release stored, as files in a folder of `releases/`, and how it is brought to the present.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BatchRequest, LivyState } from '@flintwheel/livy';

export const RELEASES = join(__dirname, 'releases');

/** What stands in the files for the things that differ from one installation to the next. */
export const STAND_INS = {
  prefix: 'recorded-prefix',
  scheduler: 'http://recorded-scheduler.invalid',
  keeper: 'http://recorded-keeper.invalid',
  brokers: 'recorded-kafka.invalid:9092',
};

/** What the release's services were started with, beside their addresses. */
export const SECRET = 'a-secret-of-the-release';

export interface KitCall {
  path: string;
  authorization: string;
  body: unknown;
}

export interface Story {
  commit: string;
  stoppedAt: string;
  /** Ids, by the names that the scene gives them. */
  runs: Record<string, string>;
  backfills: Record<string, string>;
  tokens: Record<string, string>;
  session: string;
  /** What the release's kit has yet to send, by the name of its run. */
  kitCalls: Record<string, KitCall[]>;
}

export interface KafkaState {
  topics: Record<string, { partitions: number; messages: RecordedMessage[] }>;
  groups: { groupId: string; topic: string; partitions: { partition: number; offset: string }[] }[];
}

export interface RecordedMessage {
  partition: number;
  at: string;
  key: string | null;
  value: string | null;
}

export interface RecordedBatch {
  request: BatchRequest;
  state: LivyState;
  appId: string | null;
}

export interface Fixture {
  story: Story;
  dump: string;
  kafka: KafkaState;
  batches: RecordedBatch[];
  /** The replies to GET, by path. */
  answers: Record<string, unknown>;
}

export const releases = () => readdirSync(RELEASES).sort();

const MINUTE_MS = 60_000;
/** As JSON and pg_dump write one. */
const INSTANT = /(\d{4}-\d\d-\d\d)([T ])(\d\d:\d\d:\d\d)(\.\d+)?(Z|\+00)/g;

/**
 * Every instant is moved, so that the release stopped one to two minutes ago on whatever day this runs.
 * Whole minutes keep the ticks of the scene's schedule on their minute.
 */
export function readFixture(release: string, actual: typeof STAND_INS): Fixture {
  const raw = (file: string) => readFileSync(join(RELEASES, release, file), 'utf8');
  const ageMs = Date.now() - Date.parse((JSON.parse(raw('story.json')) as Story).stoppedAt);
  const shiftMs = (Math.floor(ageMs / MINUTE_MS) - 1) * MINUTE_MS;

  const read = (file: string) =>
    replaceAll(raw(file), STAND_INS, actual).replace(INSTANT, (_, day, gap, time, fraction = '', zone) => {
      const moved = new Date(Date.parse(`${day}T${time}Z`) + shiftMs).toISOString();
      return moved.slice(0, 10) + gap + moved.slice(11, 19) + fraction + zone;
    });
  return {
    story: JSON.parse(read('story.json')),
    dump: read('database.sql'),
    kafka: JSON.parse(read('kafka.json')),
    batches: JSON.parse(read('livy.json')),
    answers: JSON.parse(read('answers.json')),
  };
}

export const replaceAll = (text: string, from: typeof STAND_INS, to: typeof STAND_INS): string =>
  (Object.keys(from) as (keyof typeof from)[]).reduce((all, key) => all.replaceAll(from[key], to[key]), text);
