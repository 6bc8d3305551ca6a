/** Every kind of fault: what it takes, how often it comes, and how long it lasts. */
import {
  crashDuringPost,
  delayPost,
  dropReplicationSlot,
  failOver,
  freeze,
  hangCluster,
  misreport,
  pause,
  pauseWithEngineLock,
  restart,
  restartLivy,
  restartPostgres,
  rewindConsumers,
  strikePost,
  whileStopped,
  type Scene,
} from './inflict';
import { sendPoison } from './poison';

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
