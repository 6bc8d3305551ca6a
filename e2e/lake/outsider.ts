// A Spark application that knows nothing of Flintwheel, on the same metastore, catalogs and S3.
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Lake } from '@flintwheel/testing';

export function startOutsider(lake: Lake) {
  // spark-submit would not hand on the standard input.
  const python = join(lake.settings.SPARK_HOME, 'python', 'lib');
  const zips = readdirSync(python).map((zip) => join(python, zip));
  const child = spawn('python3', [join(__dirname, 'outsider.py')], {
    cwd: lake.dir,
    env: { ...lake.sparkEnv, PYTHONPATH: zips.join(delimiter) },
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const exited = once(child, 'exit');
  const waiting = [];
  createInterface(child.stdout).on('line', (line) => {
    if (line.startsWith('reply ')) waiting.shift()(JSON.parse(line.slice('reply '.length)));
  });
  const ask = (request) =>
    Promise.race([
      new Promise<{ rows?: string[]; error?: string }>((resolve) => {
        waiting.push(resolve);
        child.stdin.write(`${JSON.stringify(request)}\n`);
      }),
      exited.then(() => Promise.reject(new Error('The outside Spark application has ended.'))),
    ]);

  return {
    /** In a new session. Gives the last statement's rows, sorted, each as its cells with blanks between. */
    async run(...statements: string[]): Promise<string[]> {
      const { rows, error } = await ask({ statements });
      if (error) throw new Error(error);
      return rows;
    },
    /** Polls until the function that it gives is called, which tells each different answer. */
    async watch(...statements: string[]) {
      const name = randomUUID();
      await ask({ watch: name, statements });
      return async () => {
        const answers = (await ask({ stop: name })) as { rows?: string[]; error?: string }[];
        return {
          seen: answers.flatMap(({ rows }) => (rows ? [rows.join(', ')] : [])),
          errors: answers.flatMap(({ error }) => error ?? []),
        };
      };
    },
    async stop() {
      child.stdin.end();
      await exited;
    },
  };
}
