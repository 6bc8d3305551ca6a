// Finds the programs that the stack takes from the machine.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

// Kafka 4 needs Java 17, and Spark 3.5's Hadoop client does not run on the next long-term release after 21.
const JAVA_MAJORS = [17, 21];
const OLDEST_POSTGRES_MAJOR = 14;

export interface Jdk {
  home: string;
  /** The exact build, which class-data archives are tied to. */
  release: string;
}

export function findOnPath(program: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((dir) => join(dir, program))
    .find((path) => existsSync(path));
}

function folderOnPath(program: string): string[] {
  const path = findOnPath(program);
  return path ? [dirname(realpathSync(path))] : [];
}

/** The entries of `parent` that start with `prefix`, highest version first, each with `suffix`. */
function installedUnder(parent: string, prefix: string, suffix: string): string[] {
  if (!existsSync(parent)) return [];
  return readdirSync(parent)
    .filter((name) => name.startsWith(prefix))
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((name) => join(parent, name, suffix));
}

export function findJdk(): Jdk | undefined {
  const jdks = [
    ...(process.env.JAVA_HOME ? [process.env.JAVA_HOME] : []),
    ...folderOnPath('javac').map((bin) => dirname(bin)),
    ...installedUnder('/usr/lib/jvm', '', ''),
    ...installedUnder('/Library/Java/JavaVirtualMachines', '', 'Contents/Home'),
    ...['/opt/homebrew/opt', '/usr/local/opt'].flatMap((parent) =>
      installedUnder(parent, 'openjdk', 'libexec/openjdk.jdk/Contents/Home'),
    ),
  ]
    .filter((home) => existsSync(join(home, 'bin', 'javac')) && existsSync(join(home, 'release')))
    .map((home) => ({ home: realpathSync(home), release: readFileSync(join(home, 'release'), 'utf8') }));
  return JAVA_MAJORS.flatMap((major) =>
    jdks.filter(({ release }) => new RegExp(`^JAVA_VERSION="${major}\\b`, 'm').test(release)),
  )[0];
}

/** The folder with Postgres's server programs. Existing data needs the `major` that wrote it. */
export function findPostgres(major?: number): string | undefined {
  return [
    ...folderOnPath('initdb'),
    ...installedUnder('/usr/lib/postgresql', '', 'bin'),
    ...installedUnder('/usr', 'pgsql-', 'bin'),
    ...['/opt/homebrew/opt', '/usr/local/opt'].flatMap((parent) =>
      installedUnder(parent, 'postgresql', 'bin'),
    ),
  ].find((bin) => {
    if (!existsSync(join(bin, 'initdb'))) return false;
    const { stdout } = spawnSync(join(bin, 'postgres'), ['--version'], { encoding: 'utf8' });
    const found = Number(/\) (\d+)/.exec(stdout ?? '')?.[1]);
    return major === undefined ? found >= OLDEST_POSTGRES_MAJOR : found === major;
  });
}

/** The interpreter itself, so that no job pays for a version manager's shim. */
export function findPython(): string | undefined {
  const { status, stdout } = spawnSync(
    process.env.PYSPARK_PYTHON || 'python3',
    ['-c', 'import sys; assert sys.version_info >= (3, 9); print(sys.executable)'],
    { encoding: 'utf8' },
  );
  return status === 0 ? stdout.trim() : undefined;
}

export function hasPip(): boolean {
  return spawnSync('python3', ['-c', 'import pip']).status === 0;
}

export function isDebianAfter12(): boolean {
  const file = '/etc/debian_version';
  // Ubuntu's file has a code name and no number.
  return existsSync(file) && parseInt(readFileSync(file, 'utf8')) > 12;
}
