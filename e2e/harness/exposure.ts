// What others can see of a context: through Livy, in `ps`, and in a backup.
import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { clustersOf } from '@flintwheel/livy';
import { contextName } from '@flintwheel/livy-sql';
import type { Product } from '.';
import { storedText } from './stored-text';
import type { connectTo } from './warm-sql';

const output = async (command: string, ...args: string[]) =>
  (await promisify(execFile)(command, args, { maxBuffer: 2 ** 28 })).stdout;

/** Livy forgets all but a session's latest statements, so `look` must be called while they run. */
export class Exposure {
  private readonly replies = new Set<string>();

  constructor(
    private readonly product: Product,
    private readonly lib: ReturnType<typeof connectTo>,
    private readonly contextId: string,
  ) {}

  async look(): Promise<void> {
    const { url, credentials } = clustersOf(this.product.settings).get('default');
    const headers = credentials && { Authorization: credentials.authorizationHeader() };
    const get = async (path: string) => (await fetch(`${url}/sessions/${path}`, { headers })).json();
    const session = await get(contextName(this.contextId));
    const { statements } = await get(`${session.id}/statements`);
    const { log } = await get(`${session.id}/log?from=0&size=10000`);
    for (const reply of [session, ...log, ...statements]) this.replies.add(JSON.stringify(reply));
    // Messages travel as base64, which hides nothing.
    for (const { code } of statements)
      for (const [, data] of code.matchAll(/exchange\("(.*?)"\)/g)) this.replies.add(atob(data));
  }

  async everywhere(): Promise<Record<'replies' | 'log' | 'commands' | 'backup' | 'services', string>> {
    await this.look();
    const context = { id: this.contextId, cluster: 'default' };
    const driver = await this.lib.python(context, '[os.getpid(), os.getppid()]', 'import os');
    return {
      replies: [...this.replies].join('\n'),
      log: await readFile(join(dirname(process.env.FLINTWHEEL_TEST_STACK), 'logs', 'livy.log'), 'utf8'),
      commands: await output('ps', '-ww', '-o', 'args=', '-p', driver.join()),
      backup: await storedText(this.product.settings.DATABASE_URL),
      services: this.product.logTail(10_000),
    };
  }

  /** Each place that shows one of the texts, with the line. */
  async leaksOf(texts: string[]): Promise<string[]> {
    return Object.entries(await this.everywhere()).flatMap(([place, shown]) =>
      shown
        .split('\n')
        .filter((line) => texts.some((text) => line.includes(text)))
        .map((line) => `${place}: ${line.slice(0, 500)}`),
    );
  }
}
