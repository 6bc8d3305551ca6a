// Flintwheel installed outside its checkout, as docs/getting-started/first-pipeline.md says.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { parseEnv, promisify } from 'node:util';
import { eventually } from '@flintwheel/testing/product';
import { fourFreePorts } from '../../apps/cli/src/dev/test-support/ports';
import { expectConsoleAt, expectFirstPipelineToRun } from './support/first-pipeline';
import { scratchFolder } from './support/machine';
import { copySources, usersEnvironment } from './support/tools';

jest.setTimeout(1_800_000);

const env = usersEnvironment();
let dir: string;
let clone: string;
let project: string;

const inFolder =
  (cwd: string) =>
  async (command: string, ...args: string[]) =>
    (await promisify(execFile)(command, args, { cwd, env })).stdout;

beforeEach(() => {
  dir = scratchFolder();
  [clone, project] = [join(dir, 'clone'), join(dir, 'my project')];
  copySources(clone);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
});
afterEach(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));

async function repositoryUrl(): Promise<string> {
  const git = (...args: string[]) =>
    inFolder(clone)('git', '-c', 'user.name=test', '-c', 'user.email=test@example.com', ...args);
  await git('init', '--quiet');
  await git('add', '--all');
  await git('commit', '--quiet', '--no-gpg-sign', '--message=All');
  return `git+file://${clone}`;
}

const changeTimes = (folder: string) =>
  ['.', ...readdirSync(folder, { recursive: true, encoding: 'utf8' })].map((name) => [
    name,
    statSync(join(folder, name)).ctimeMs,
  ]);

async function expectToWork(command: string): Promise<void> {
  rmSync(clone, { recursive: true });
  const installed = dirname(dirname(realpathSync(command)));
  const before = changeTimes(installed);
  expect(
    before.map(([name]) => name).filter((name) => /node_modules|\.tsx?$|dist\/deploy/.test(String(name))),
  ).toEqual([]);

  const dev = spawn(command, ['dev', '--port', String(await fourFreePorts())], {
    cwd: project,
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const [ended, notes] = [once(dev, 'exit'), text(dev.stderr)];
  try {
    const envFile = join(project, '.flintwheel/env');
    await eventually('dev', () => dev.exitCode !== null || existsSync(envFile), 900_000);
    if (dev.exitCode !== null) throw new Error(await notes);
    await expectFirstPipelineToRun(project, (...args) => inFolder(project)(command, ...args));
    await expectConsoleAt(parseEnv(readFileSync(envFile, 'utf8')).FLINTWHEEL_URL);
  } finally {
    dev.kill('SIGTERM');
    await ended;
  }
  expect(dev.exitCode).toBe(0);
  expect(changeTimes(installed)).toEqual(before);
}

test('from the tarball that `npm pack` makes in a fresh clone', async () => {
  const tarball = (await inFolder(clone)('npm', 'pack', '--silent')).trim();
  await inFolder(project)('npm', 'install', join(clone, tarball));
  await expectToWork(join(project, 'node_modules/.bin/flintwheel'));
});

test('from a git URL, into a project', async () => {
  await inFolder(project)('npm', 'install', await repositoryUrl());
  await expectToWork(join(project, 'node_modules/.bin/flintwheel'));
});

test('from a git URL, globally', async () => {
  await inFolder(project)(
    'npm',
    'install',
    '--global',
    '--install-links',
    `--prefix=${dir}`,
    await repositoryUrl(),
  );
  await expectToWork(join(dir, 'bin/flintwheel'));
});
