// A server that can be stopped, killed and started again on the same port and data.
import { mkdir, open, readFile, rename, stat, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { StackRefusal } from '../refusal';
import { describeExit, spawnGroup, type Exit, type ProcessGroup, type Program } from './group';
import { waitForLock } from './lock';
import { lastLines } from './run';

const READY_POLL_MS = 100;
const READY_TIMEOUT_MS = 300_000;
const ROTATE_AT_BYTES = 20 * 1024 * 1024;

export interface DaemonSpec {
  name: string;
  /** The stack's data folder. */
  dir: string;
  /** Runs before each start, when no earlier process can be using the data. */
  prepare(signal?: AbortSignal): Promise<Program>;
  isReady(): Promise<boolean>;
  /** The exit code by which the program refuses its settings. */
  wrongSettingsCode?: number;
}

/** Waits for the server of a stack that was killed, which may still be shutting down. */
export async function lockServer(dir: string, name: string, signal?: AbortSignal): Promise<FileHandle> {
  await mkdir(join(dir, 'locks'), { recursive: true });
  return waitForLock(join(dir, 'locks', name), signal);
}

export class Daemon {
  readonly name: string;
  readonly logFile: string;
  private lock: FileHandle | undefined;
  /** Oldest first. Earlier groups hold what a killed server left running. */
  private groups: ProcessGroup[] = [];
  private earlierLogBytes = 0;

  constructor(private readonly spec: DaemonSpec) {
    this.name = spec.name;
    this.logFile = join(spec.dir, 'logs', `${spec.name}.log`);
  }

  get pid(): number {
    return this.latest().pid;
  }

  /** Settles when the process that was started last has ended. */
  get exited(): Promise<Exit> {
    return this.latest().exited;
  }

  /** What has been logged since the last start. */
  async output(): Promise<string> {
    return (await readFile(this.logFile)).subarray(this.earlierLogBytes).toString();
  }

  /** Resolves once the server is ready. If it fails, nothing is left running. */
  async start(signal?: AbortSignal): Promise<void> {
    try {
      await mkdir(join(this.spec.dir, 'logs'), { recursive: true, mode: 0o700 });
      this.lock ??= await lockServer(this.spec.dir, this.name, signal);
      const program = await this.spec.prepare(signal);
      signal?.throwIfAborted();
      const log = await this.openLog();
      const group = await spawnGroup(program, [log.fd, log.fd], this.lock.fd).finally(() => log.close());
      this.groups.push(group);
      await this.waitUntilReady(group, signal);
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  /** Stops the server gracefully, with everything that it ever started. */
  async stop(): Promise<void> {
    await Promise.all(this.groups.map((group) => group.end()));
    this.groups = this.groups.slice(-1);
    await this.lock?.close();
    this.lock = undefined;
  }

  /** A crash: SIGKILL for the server alone. What it started runs on until `stop`. */
  async kill(): Promise<void> {
    process.kill(this.pid, 'SIGKILL');
    await this.exited;
  }

  private latest(): ProcessGroup {
    const group = this.groups.at(-1);
    if (!group) throw new Error(`${this.name} has not been started.`);
    return group;
  }

  private async openLog(): Promise<FileHandle> {
    const existing = await stat(this.logFile).catch(() => undefined);
    if (existing && existing.size > ROTATE_AT_BYTES) await rename(this.logFile, `${this.logFile}.1`);
    const log = await open(this.logFile, 'a', 0o600);
    this.earlierLogBytes = (await log.stat()).size;
    return log;
  }

  private async waitUntilReady(group: ProcessGroup, signal?: AbortSignal): Promise<void> {
    const deadline = AbortSignal.timeout(READY_TIMEOUT_MS);
    while (!(await this.spec.isReady().catch(() => false))) {
      signal?.throwIfAborted();
      const exit = await Promise.race([group.exited, sleep(READY_POLL_MS)]);
      if (exit) throw await this.failure(`${describeExit(exit)} while starting`, exit);
      if (deadline.aborted) throw await this.failure(`was not ready after ${READY_TIMEOUT_MS / 1000}s`);
    }
  }

  private async failure(what: string, exit?: Exit): Promise<Error> {
    const message = `${this.name} ${what}. The end of ${this.logFile}:\n${lastLines(await this.output())}`;
    return exit && exit.code === this.spec.wrongSettingsCode ? new StackRefusal(message) : new Error(message);
  }
}

export async function startDaemon(spec: DaemonSpec & { signal?: AbortSignal }): Promise<Daemon> {
  const daemon = new Daemon(spec);
  await daemon.start(spec.signal);
  return daemon;
}
