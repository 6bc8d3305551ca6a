/** The topics of one prefix belong to one installation. Another would take half of its triggers and reports. */
import { type Database, identify, type Identity, installationChanges } from '@flintwheel/database';
import { TOPICS } from '@flintwheel/events';
import type { Runtime } from '@flintwheel/service';
import { z } from 'zod';
import type { Bus } from './kafka';
import { TopicReader } from './topic-reader';

const GROUP = 'installation';
const TRUSTED_FOR_MS = 30_000;
/** Stands for the owner of events that carry no name: a release that left none, or one whose name has expired. */
const UNNAMED = 'unnamed';

const owner = z.object({ name: z.string(), origin: z.string() });
type Owner = z.infer<typeof owner>;

type Installation = Runtime & { settings?: object & { FLINTWHEEL_TAKE_OVER_FROM?: string } };

/** A backup from before installations had names gets a new one when it is upgraded again. */
export const isSameInstallation = (other: Owner, self: Identity): boolean =>
  other.name === self.name || (self.upgraded && other.origin === self.origin);

const checks = new WeakMap<Bus, { done: Promise<void>; atMs: number; hasOwned: boolean }>();

/** Comes before any consuming or publishing. Halts the service if the topics are another's. */
export function ownTopics(runtime: Installation, db: Database, bus: Bus): Promise<void> {
  const last = checks.get(bus);
  if (last && performance.now() - last.atMs < TRUSTED_FOR_MS) return last.done;
  const hasOwned = last?.hasOwned ?? false;
  const check = {
    hasOwned,
    atMs: performance.now(),
    done: TopicReader.using(bus, (reader) => checkOwner(runtime, db, bus, reader, hasOwned)).then(
      () => void (check.hasOwned = true),
      (error: unknown) => {
        check.atMs = -Infinity;
        throw error;
      },
    ) as Promise<void>,
  };
  checks.set(bus, check);
  return check.done;
}

async function checkOwner(
  runtime: Installation,
  db: Database,
  bus: Bus,
  reader: TopicReader,
  hasOwned: boolean,
): Promise<void> {
  const self = await identify(db);
  await bus.ensureTopics();
  // On each topic, since Kafka drops a topic's notes with it.
  const topics = TOPICS.map((topic) => bus.prefixed(topic));
  const readOwners = async () =>
    (await reader.readNotes(GROUP, topics)).flatMap((note) => owner.safeParse(note).data ?? []);

  // The events are looked at first: whoever publishes after this has left a name by then.
  const mayBeIntruding = !hasOwned && !(await db.pipeline.findFirst({ select: { name: true } }));
  const hasEvents = mayBeIntruding && (await holdsMessages(reader, bus.prefixed('job-states')));
  const owners = await readOwners();
  const other =
    owners.find((one) => !isSameInstallation(one, self))?.name ??
    (hasEvents && owners.length === 0 ? UNNAMED : undefined);
  if (other !== undefined) {
    const permitted = runtime.settings?.FLINTWHEEL_TAKE_OVER_FROM;
    if (permitted !== other && permitted !== 'any') refuse(runtime, bus, other);
    await db.$executeRaw(installationChanges.noteTakeOver);
    runtime.log.warn('took over the topics of another installation', { installation: other });
  }
  // Also when it is there, as Kafka forgets a note after a week.
  await reader.writeNote(GROUP, topics, { name: self.name, origin: self.origin });
  // Two that start together both found none.
  const winner = (await readOwners()).find((one) => !isSameInstallation(one, self));
  if (winner) refuse(runtime, bus, winner.name);
}

async function holdsMessages(reader: TopicReader, topic: string): Promise<boolean> {
  const oldest = await reader.offsets(topic, 'oldest');
  return [...(await reader.offsets(topic, 'end'))].some(
    ([partition, end]) => end > (oldest.get(partition) ?? 0),
  );
}

function refuse(runtime: Runtime, bus: Bus, other: string): never {
  const reason =
    `The topics ${bus.prefixed('*')} belong to another installation of Flintwheel, which has another database. ` +
    'Give this one a FLINTWHEEL_TOPIC_PREFIX of its own, or correct DATABASE_URL. ' +
    `If this database replaces the other for good, stop the other's services and set FLINTWHEEL_TAKE_OVER_FROM=${other}.`;
  runtime.halt(reason);
  throw new Error(reason);
}
