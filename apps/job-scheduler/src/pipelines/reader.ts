/**
 * Reads definitions without holding up launches. A large one takes seconds in the parsers of YAML and
 * Liquid, so it goes to a process, which has a cap on its memory and ends when it has been idle. A thread
 * would not do: NODE_OPTIONS lift its cap, and one large allocation at the cap aborts the whole service.
 */
import { type ChildProcess, fork } from 'node:child_process';
import { join } from 'node:path';
import { setImmediate as letOthersRun } from 'node:timers/promises';
import type { Bundle } from '@flintwheel/api';
import type { Definition } from '@flintwheel/pipeline';
import { Refusal } from '@flintwheel/service';
import pLimit from 'p-limit';
import { type Assignment, readBundle, type Reading } from './read-bundle';
import { AS_READER } from './reader-argument';

const MAX_INLINE_CHARACTERS = 8000;
/** A loop or an alias within an alias makes much work of little text. */
const MULTIPLIES = /\{%-?\s*for\b|[\s[,]&\S/;
const MOST_HEAP_MIB = 1024;
const LEAST_HEAP_MIB = 128;
/** Of the container: the service's peak under load, and what the reader takes beside its heap. */
const RESERVED_MIB = 512;
/** V8 would give short-lived objects 48 MiB, which is three of these. */
const SEMI_SPACE_MIB = 2;
const KEPT_AFTER_CHARACTERS = 500_000;
const IDLE_MS = 2000;
/** V8 aborts at its cap, and the kernel kills at the container's. */
const OUT_OF_MEMORY: (NodeJS.Signals | null)[] = ['SIGABRT', 'SIGTRAP', 'SIGKILL'];

export interface ReadDefinition {
  definition: Definition;
  json: string;
  secrets: string[];
}

interface Reader {
  child: ChildProcess;
  heapMib: number;
  /** Gives the signal, if one ended it. */
  ended: Promise<NodeJS.Signals | null>;
}

let current: Reader | undefined;
let idleTimer: NodeJS.Timeout | undefined;
const inTurn = pLimit(1);

export function readerHeapMib(containerBytes: number): number {
  const spareMib = Math.floor((containerBytes || Infinity) / 2 ** 20) - RESERVED_MIB;
  return Math.max(LEAST_HEAP_MIB, Math.min(MOST_HEAP_MIB, spareMib));
}

function startReader(): Reader {
  const heapMib = readerHeapMib(process.constrainedMemory());
  // The service is one bundle, whose main.ts tells its processes apart. Tests and benchmarks run the source.
  const [file, ...loader] = __filename.endsWith('.ts')
    ? [join(__dirname, 'reader-process.ts'), '--require=tsx/cjs']
    : [__filename];
  const child = fork(file, [AS_READER], {
    execArgv: [...loader, `--max-old-space-size=${heapMib}`, `--max-semi-space-size=${SEMI_SPACE_MIB}`],
    // It needs no secret, and NODE_OPTIONS are the service's.
    env: {},
    serialization: 'advanced',
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const ended = new Promise<NodeJS.Signals | null>((resolve) => {
    child.once('exit', (_, signal) => resolve(signal)).on('error', () => resolve(null));
  });
  const reader = { child, heapMib, ended };
  void ended.then(() => current === reader && (current = undefined));
  return reader;
}

async function endReader(): Promise<void> {
  const reader = current;
  current = undefined;
  reader?.child.kill('SIGKILL');
  await reader?.ended;
}

function deathOf({ heapMib }: Reader, signal: NodeJS.Signals | null, { file }: Bundle): Error {
  if (!OUT_OF_MEMORY.includes(signal))
    return new Error(`The reader of ${file} ended by ${signal ?? 'an error'}.`);
  const remedy =
    heapMib < MOST_HEAP_MIB ? 'Split the pipeline, or give the scheduler 2 GiB.' : 'Split the pipeline.';
  return new Refusal('too-large', `${file}: Reading it takes more than ${heapMib} MiB of memory. ${remedy}`);
}

async function readApart(assignment: Assignment): Promise<Reading> {
  clearTimeout(idleTimer);
  const reader = (current ??= startReader());
  const { child } = reader;
  child.ref();
  child.send(assignment);
  const reply = new Promise<Reading>((resolve) => child.once('message', resolve));
  const reading = await Promise.race([reply, reader.ended]);
  if (reading === null || typeof reading === 'string') throw deathOf(reader, reading, assignment.bundle);

  // Storing a large definition takes memory too, which the reader gives back first.
  const characters = charactersOf(assignment.bundle) + ('json' in reading ? reading.json.length : 0);
  if (characters > KEPT_AFTER_CHARACTERS) await endReader();
  child.unref();
  child.channel?.unref();
  idleTimer = setTimeout(() => void endReader(), IDLE_MS).unref();
  return reading;
}

const textsOf = ({ source, vars, sqlFiles }: Bundle) => [
  source,
  ...Object.values(vars),
  ...Object.values(sqlFiles),
];
const charactersOf = (bundle: Bundle) => textsOf(bundle).reduce((sum, text) => sum + text.length, 0);

const isSlight = (bundle: Bundle): boolean =>
  charactersOf(bundle) <= MAX_INLINE_CHARACTERS && !textsOf(bundle).some((text) => MULTIPLIES.test(text));

function readSomewhere(assignment: Assignment): Promise<Reading> {
  if (isSlight(assignment.bundle)) return letOthersRun().then(() => readBundle(assignment));
  return inTurn(readApart, assignment);
}

/** Throws a Refusal with the problems. */
export async function read(bundle: Bundle, known?: Assignment['known']): Promise<ReadDefinition> {
  const reading = await readSomewhere({ bundle, known });
  if ('problems' in reading) throw new Refusal('invalid', reading.message, { problems: reading.problems });
  return { ...reading, definition: JSON.parse(reading.json) as Definition };
}
