/** Every kind of fault: what it takes, how long it lasts, and how it is done and undone. */
import type { Kafka } from '@flintwheel/local-stack';
import type { Fault as LivyFault, FaultHandle, FaultProxy, ReplicatedPostgres } from '@flintwheel/testing';
import { eventually } from '@flintwheel/testing/product';
import { busOf } from '../harness/topics';
import { sendPoison } from './poison';
import { ScriptedCluster } from './scripted-cluster';
import { recordSilence } from './shown';
import { FAR, type Replica, type World } from './world';

const AIM_LIMIT_MS = 15_000;

export interface Servers {
  postgres: ReplicatedPostgres;
  kafka: Kafka;
  kafkaLink: FaultProxy;
}

export interface Scene {
  world: World;
  servers: Servers;
  victim: Replica;
  lastsMs: number;
  /** For a fault that `waits`: says that it has struck, and as what, if it missed its aim. */
  struck(kind?: string): void;
}

export interface Fault {
  /** Of 100 faults. */
  weight: number;
  /** What it puts out of action. No other fault takes that meanwhile. `victim` is one replica. */
  takes: ('victim' | 'schedulers' | 'postgres' | 'kafka' | 'livy' | 'livy-far')[];
  /** It strikes when its moment comes, not at once. */
  waits?: boolean;
  /** A POST that was decided on before it may reach Livy after it, if it takes a scheduler or Livy. */
  holdsPosts?: boolean;
  needsScriptedLivy?: boolean;
  needsKit?: boolean;
  /** Its victim is always a scheduler. */
  aimsAtEngine?: boolean;
  lastsMs?: [number, number];
  /** Resolves when it has been undone. */
  inflict(scene: Scene): Promise<unknown>;
}

/** Past a lease (5 s). Some also pass a Kafka session and the limit on idle transactions (10 s). */
const PAUSE_MS: [number, number] = [6000, 14_000];
const DOWN_MS: [number, number] = [0, 2000];
const ON_SCRIPTED_POST = { waits: true, needsScriptedLivy: true };
/** The job runs on for longer than the report grace (30 s), after which Livy alone would be believed. */
const LIE = {
  takes: [],
  waits: true,
  needsScriptedLivy: true,
  needsKit: true,
  lastsMs: [35_000, 45_000],
} satisfies Partial<Fault>;

/** A trial with fewer faults than kinds has the first ones. */
const CATALOG = {
  'livy-restart': { weight: 4, takes: ['livy'], lastsMs: DOWN_MS, inflict: restartLivy },
  sigkill: {
    weight: 14,
    takes: ['victim'],
    lastsMs: DOWN_MS,
    inflict: ({ world, victim, lastsMs }) => world.crash([victim], lastsMs),
  },
  sigstop: { weight: 9, takes: ['victim'], holdsPosts: true, lastsMs: PAUSE_MS, inflict: pause },
  'postgres-crash': {
    weight: 3,
    takes: ['postgres'],
    lastsMs: DOWN_MS,
    inflict: restartPostgres('kill'),
  },
  'postgres-failover': { weight: 2, takes: ['postgres'], lastsMs: DOWN_MS, inflict: failOver('crashes') },
  'postgres-switchover': {
    weight: 2,
    takes: ['postgres'],
    lastsMs: DOWN_MS,
    inflict: failOver('turns-read-only'),
  },
  'kafka-crash': {
    weight: 1,
    takes: ['kafka'],
    lastsMs: DOWN_MS,
    inflict: (scene) => restart(scene, scene.servers.kafka, 'kill'),
  },
  'lost-post-reply': {
    weight: 6,
    takes: [],
    waits: true,
    inflict: (scene) => scene.world.livyLink.loseReplyTo('POST /batches ').then(() => scene.struck()),
  },
  'consumer-rewind': { weight: 2, takes: ['schedulers', 'kafka'], inflict: rewindConsumers },
  poison: { weight: 4, takes: [], inflict: ({ world }) => sendPoison(world) },
  'postgres-cut': {
    weight: 6,
    takes: [],
    inflict: async ({ world }) => world.replicas.forEach(({ postgresLink }) => postgresLink.cut()),
  },
  'livy-freeze': {
    weight: 2,
    takes: ['livy'],
    holdsPosts: true,
    lastsMs: [2000, 12_000],
    inflict: (scene) => freeze(scene, scene.world.livyLink),
  },
  'sigstop-with-lock': {
    weight: 2,
    takes: ['victim'],
    waits: true,
    holdsPosts: true,
    aimsAtEngine: true,
    lastsMs: [11_000, 14_000],
    inflict: pauseWithEngineLock,
  },
  sigterm: {
    weight: 2,
    takes: ['victim'],
    inflict: ({ world, victim }) => whileStopped(world, [victim], () => world.sleep(0)),
  },
  'postgres-restart': {
    weight: 2,
    takes: ['postgres'],
    lastsMs: DOWN_MS,
    inflict: restartPostgres('stop'),
  },
  'postgres-freeze': {
    weight: 4,
    takes: ['victim'],
    lastsMs: PAUSE_MS,
    inflict: (scene) => freeze(scene, scene.victim.postgresLink),
  },
  'slot-loss': { weight: 2, takes: [], waits: true, inflict: dropReplicationSlot },
  'kafka-restart': {
    weight: 1,
    takes: ['kafka'],
    lastsMs: DOWN_MS,
    inflict: (scene) => restart(scene, scene.servers.kafka, 'stop'),
  },
  'kafka-cut': { weight: 4, takes: [], inflict: async ({ servers }) => servers.kafkaLink.cut() },
  'kafka-freeze': {
    weight: 2,
    takes: ['kafka'],
    lastsMs: PAUSE_MS,
    inflict: (scene) => freeze(scene, scene.servers.kafkaLink),
  },
  'livy-cut': { weight: 4, takes: [], inflict: async ({ world }) => world.livyLink.cut() },
  'api-cut': { weight: 4, takes: [], inflict: async ({ world }) => world.balancer.cut() },
  'lost-post': {
    weight: 4,
    takes: [],
    ...ON_SCRIPTED_POST,
    inflict: (scene) => strikePost(scene, 'reset-before'),
  },
  'refused-post': {
    weight: 3,
    takes: [],
    ...ON_SCRIPTED_POST,
    inflict: (scene) => strikePost(scene, 'full'),
  },
  'late-post': { weight: 3, takes: [], ...ON_SCRIPTED_POST, lastsMs: [8000, 16_000], inflict: delayPost },
  'sigkill-during-post': { weight: 2, takes: ['schedulers'], ...ON_SCRIPTED_POST, inflict: crashDuringPost },
  'cluster-hang': {
    weight: 2,
    takes: ['livy-far'],
    holdsPosts: true,
    needsScriptedLivy: true,
    lastsMs: [10_000, 25_000],
    inflict: hangCluster,
  },
  'false-death': { weight: 3, ...LIE, inflict: (scene) => misreport(scene, 'dead') },
  'false-success': { weight: 1, ...LIE, inflict: (scene) => misreport(scene, 'success') },
} satisfies Record<string, Fault>;

export type FaultKind = keyof typeof CATALOG;

export const FAULTS: Record<FaultKind, Fault> = CATALOG;

async function restartLivy({ world, lastsMs }: Scene): Promise<void> {
  await world.livyLink.refuse();
  await world.cluster.crashAndRestart();
  await world.sleep(lastsMs);
  await world.livyLink.restore();
}

async function restart(
  { world, lastsMs }: Scene,
  server: Pick<Kafka, 'kill' | 'stop' | 'start'>,
  how: 'kill' | 'stop',
): Promise<void> {
  await server[how]();
  await world.sleep(lastsMs);
  // Postgres refuses to start while a backend of the one that was killed is left.
  await eventually('the server to start', () => world.closed.aborted || server.start().then(() => true));
}

function restartPostgres(how: 'kill' | 'stop') {
  return async (scene: Scene): Promise<void> => {
    await restart(scene, scene.servers.postgres.primary, how);
    // Nothing commits until the standby is back, so the outage lasts until this does.
    await scene.world.persist(() => scene.world.query("SELECT pg_logical_emit_message(true, 'chaos', '')"));
  };
}

function failOver(primary: 'crashes' | 'turns-read-only') {
  return ({ world, servers, lastsMs }: Scene): Promise<void> =>
    servers.postgres.failOver({ primary, beforePromotion: () => world.sleep(lastsMs) });
}

async function pause({ world, victim, lastsMs }: Scene): Promise<void> {
  victim.process.pause();
  await world.sleep(lastsMs);
  victim.process.resume();
}

/** Chance alone seldom stops a scheduler inside a transaction, so this tries until it has. */
async function pauseWithEngineLock(scene: Scene): Promise<void> {
  const { world, victim } = scene;
  const holdsLock = async () => {
    const sql = `SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
      WHERE locktype = 'advisory' AND granted AND application_name = $1 AND state = 'idle in transaction'`;
    return (await world.query(sql, [victim.name]).catch(() => [])).length > 0;
  };
  let isHit = false;
  for (const limitMs = Date.now() + AIM_LIMIT_MS; !isHit && Date.now() < limitMs;) {
    victim.process.resume();
    await world.sleep(20);
    victim.process.pause();
    // Twice, as its COMMIT may already have been on the way.
    isHit = (await holdsLock()) && (await world.sleep(100).then(holdsLock));
  }
  scene.struck(isHit ? 'sigstop-with-lock' : 'sigstop');
  await pause(scene);
}

/** The relay's slot is temporary, and goes with its connection. */
async function dropReplicationSlot(scene: Scene): Promise<void> {
  const { world } = scene;
  const sql = 'SELECT FROM pg_replication_slots WHERE pg_terminate_backend(active_pid)';
  await world.persist(async () => {
    if ((await world.query(sql)).length === 0) throw new Error('No relay has a slot.');
  });
  scene.struck();
}

async function freeze({ world, lastsMs }: Scene, link: FaultProxy): Promise<void> {
  link.freeze();
  await world.sleep(lastsMs);
  await link.restore();
}

/** The other cluster goes on, and shares its pools with this one. */
async function hangCluster({ world, lastsMs }: Scene): Promise<void> {
  world.farLink.freeze();
  await recordSilence(world, { type: 'cluster-silent', cluster: FAR });
  await world.sleep(lastsMs);
  await recordSilence(world, { type: 'cluster-back', cluster: FAR });
  await world.farLink.restore();
}

async function misreport(scene: Scene, state: 'dead' | 'success'): Promise<void> {
  await scriptedCluster(scene.world).misreportNext(state, scene.lastsMs);
  scene.struck();
}

async function whileStopped(world: World, victims: Replica[], work: () => Promise<void>): Promise<void> {
  await Promise.all(
    victims.map(async ({ name, process }) => {
      const code = await process.stop();
      if (code !== 0) world.note(`${name} ended with ${code} after SIGTERM`);
    }),
  );
  await work();
  world.closed.throwIfAborted();
  await Promise.all(victims.map(({ process }) => process.start()));
}

/** As an operator does it: Kafka moves the offsets only of a group that has no members. */
function rewindConsumers({ world }: Scene): Promise<void> {
  const admin = busOf(world.product).kafka.admin();
  const rewind = async (group: string, topicName: string) => {
    const [groupId, topic] = [world.topic(group), world.topic(topicName)];
    const partitions = (await admin.fetchTopicOffsets(topic)).map(({ partition }) => ({
      partition,
      offset: '0',
    }));
    await admin.setOffsets({ groupId, topic, partitions });
    const stored = (await admin.fetchOffsets({ groupId, topics: [topic] })).flatMap(
      (found) => found.partitions,
    );
    if (stored.some(({ offset }) => Number(offset) > 0)) throw new Error(`${groupId} was not rewound.`);
  };
  return whileStopped(world, world.replicasOf('job-scheduler'), async () => {
    await world.persist(() => admin.connect());
    await Promise.all([
      world.persist(() => rewind('engine', 'job-reports')),
      world.persist(() => rewind('triggers', 'triggers')),
    ]).finally(() => admin.disconnect());
  });
}

function scriptedCluster({ cluster }: World): ScriptedCluster {
  if (cluster instanceof ScriptedCluster) return cluster;
  throw new Error('This fault needs the scripted Livy.');
}

async function strikePost(scene: Scene, fault: LivyFault): Promise<FaultHandle> {
  const handle = scriptedCluster(scene.world).livy.failNext('submit', fault);
  await handle.triggered;
  scene.struck();
  return handle;
}

/** The connection is reset, and the batch starts all the same, often after the launch grace. */
async function delayPost(scene: Scene): Promise<void> {
  const { onTheirWay } = scriptedCluster(scene.world);
  const held = await strikePost(scene, 'late');
  const name = await held.triggered;
  onTheirWay.add(name);
  await scene.world.sleep(scene.lastsMs);
  held.release();
  onTheirWay.delete(name);
}

/** Both die, as Livy cannot tell which of them has posted. */
async function crashDuringPost(scene: Scene): Promise<void> {
  const held = await strikePost(scene, 'hang-after');
  await scene.world.crash(scene.world.replicasOf('job-scheduler'));
  held.release();
}
