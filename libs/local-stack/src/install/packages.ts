// Installs missing system packages, or names the one command that does.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline/promises';
import type { InstallOptions } from './cache';
import { findJdk, findOnPath, findPostgres, findPython, hasPip, isDebianAfter12 } from './system';

const INSTALLERS = ['apt-get', 'dnf', 'brew'] as const;

/** An installer that is not named knows the package by its name. */
export interface Package extends Partial<Record<(typeof INSTALLERS)[number], string>> {
  name: string;
  title: string;
  /** Gives nothing if it is missing. */
  find(): unknown;
}

const PACKAGES = {
  postgres: {
    title: 'PostgreSQL 14 or later',
    find: findPostgres,
    'apt-get': 'postgresql',
    dnf: 'postgresql-server',
    brew: 'postgresql@17',
  },
  jdk: {
    title: 'JDK 17 or 21',
    find: findJdk,
    // Not the default JDK, which is too old or too new on several releases.
    get 'apt-get'() {
      return isDebianAfter12() ? 'openjdk-21-jdk-headless' : 'openjdk-17-jdk-headless';
    },
    dnf: 'java-21-openjdk-devel',
    brew: 'openjdk@17',
  },
  maven: { title: 'Maven', find: () => findOnPath('mvn') },
  python: { title: 'Python 3.9 or later', find: findPython, 'apt-get': 'python3', dnf: 'python3' },
  pip: { title: 'pip', find: hasPip, 'apt-get': 'python3-pip', dnf: 'python3-pip', brew: 'python' },
} satisfies Record<string, Omit<Package, 'name'>>;

export type SystemPackage = keyof typeof PACKAGES;

const packageOf = (needed: SystemPackage | Package): Package =>
  typeof needed === 'string' ? { name: needed, ...PACKAGES[needed] } : needed;
const isMissing = (needed: Package) => !needed.find();

export function missingPackageError(name: SystemPackage): Error {
  return new Error(explain([packageOf(name)]));
}

export async function ensurePackages(needed: (SystemPackage | Package)[], options: InstallOptions) {
  const missing = [...new Set(needed)].map(packageOf).filter(isMissing);
  if (missing.length === 0) return;
  const command = installCommand(missing);
  if (!command || !(isRoot() || (await confirm(`${explain(missing)}\nRun it now? [y/N] `, options.signal)))) {
    throw new Error(explain(missing));
  }
  options.onProgress?.(`Installing ${titles(missing)}: ${command}`);
  // It stays on the terminal, where sudo asks for its password; standard output is the caller's.
  const installer = spawn('/bin/sh', ['-c', command], {
    stdio: ['inherit', 2, 2],
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  });
  await once(installer, 'exit');
  const stillMissing = missing.filter(isMissing);
  if (stillMissing.length > 0) {
    throw new Error(
      `The local stack still lacks ${titles(stillMissing)} after "${command}". Install that by hand.`,
    );
  }
}

function isRoot(): boolean {
  return process.getuid?.() === 0;
}

function titles(packages: Package[]): string {
  return new Intl.ListFormat('en').format(packages.map(({ title }) => title));
}

function explain(missing: Package[]): string {
  const command = installCommand(missing);
  const remedy = command ? `Install with: ${command}` : "Install with your system's package manager.";
  return `The local stack needs ${titles(missing)}. ${remedy}`;
}

function installCommand(missing: Package[]): string | undefined {
  const installer = INSTALLERS.find((name) => findOnPath(name));
  if (!installer) return undefined;
  const names = [...new Set(missing.map((one) => one[installer] ?? one.name))].join(' ');
  const sudo = isRoot() ? '' : 'sudo ';
  return {
    'apt-get': `${sudo}apt-get update && ${sudo}apt-get install -y --no-install-recommends ${names}`,
    dnf: `${sudo}dnf install -y ${names}`,
    brew: `brew install ${names}`,
  }[installer];
}

async function confirm(question: string, signal?: AbortSignal): Promise<boolean> {
  if (!process.stdin.isTTY) return false;
  const prompt = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  try {
    return /^y(es)?$/i.test((await prompt.question(question, { signal })).trim());
  } finally {
    prompt.close();
  }
}
