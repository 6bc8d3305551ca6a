import { spawn } from 'node:child_process';
import { once } from 'node:events';

export interface ShellOptions {
  cwd: string;
  env: Record<string, string | undefined>;
  timeoutMs: number;
}

/** Runs a script as a terminal would show it, with both streams as one. The code is null after a timeout. */
export async function runScript(
  script: string,
  { cwd, env, timeoutMs }: ShellOptions,
): Promise<{ code: number | null; printed: string }> {
  // In a process group of its own, so that nothing which the script started outlives it.
  const shell = spawn('bash', ['-e', '-c', `exec 2>&1; ${script}`], {
    cwd,
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let printed = '';
  for (const stream of [shell.stdout, shell.stderr])
    stream.setEncoding('utf8').on('data', (text: string) => (printed += text));

  const timer = setTimeout(() => shell.kill('SIGKILL'), timeoutMs);
  shell.once('exit', () => endGroup(shell.pid));
  await once(shell, 'close').finally(() => clearTimeout(timer));
  return { code: shell.exitCode, printed };
}

function endGroup(leader: number | undefined): void {
  try {
    if (leader) process.kill(-leader, 'SIGKILL');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}
