import { execFile } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fetchSpark } from '../../libs/local-stack/src/install/artifacts';

/** Compiles the class of that name in this folder, and gives the path of its jar. */
export async function buildJar(name: string, folder: string): Promise<string> {
  await mkdir(folder, { recursive: true });
  const run = (tool, ...args) => promisify(execFile)(tool, args, { cwd: folder });
  await run('javac', '-proc:none', '-cp', await sparkJars(), '-d', '.', join(__dirname, `${name}.java`));
  await run('jar', 'cf', `${name}.jar`, `${name}.class`);
  return join(folder, `${name}.jar`);
}

export const sparkJars = async () => join(await fetchSpark({}), 'jars', '*');
