import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { bundleOf } from './build';

export interface CliOptions {
  cwd?: string;
  /** The command sees only these variables, and those that any program needs. */
  env?: Record<string, string | undefined>;
  stdin?: string | Buffer;
}

export interface CliResult {
  /** Null if a signal ended it. */
  code: number | null;
  stdout: string;
  stderr: string;
  /** Standard output, parsed. Throws unless it is exactly one JSON document. */
  json(): unknown;
}

/** Await it for the result. Meanwhile `output` grows, and `process` can be signalled. */
export type RunningCli = Promise<CliResult> & {
  output: { stdout: string; stderr: string };
  process: ChildProcess;
};

/** None of a developer's own Flintwheel settings may reach a process under test. */
export function baseEnvironment(): Record<string, string | undefined> {
  const { PATH, HOME, TMPDIR, JAVA_HOME, XDG_CACHE_HOME } = process.env;
  return { PATH, HOME, TMPDIR, JAVA_HOME, XDG_CACHE_HOME };
}

/** Runs the built `flintwheel` command; see `ensureBuilt`. */
export function runCli(args: string[], { cwd, env, stdin }: CliOptions = {}): RunningCli {
  const child = spawn(process.execPath, [bundleOf('cli'), ...args], {
    cwd,
    env: { ...baseEnvironment(), ...env },
  });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => (output[stream] += text));
  }
  child.stdin.end(stdin);
  const result = once(child, 'close').then(() => ({
    code: child.exitCode,
    ...output,
    json: () => JSON.parse(output.stdout) as unknown,
  }));
  return Object.assign(result, { output, process: child });
}
