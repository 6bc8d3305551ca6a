import { delimiter, join } from 'node:path';
import { missingPackageError } from './install/packages';
import { findJdk, type Jdk } from './install/system';
import type { Program } from './process/group';

/** One compiler and no collector threads: these JVMs are short-lived or mostly idle. */
export const SMALL_JVM = ['-XX:TieredStopAtLevel=1', '-XX:+UseSerialGC', '-XX:-UsePerfData'];

/** Livy, Hadoop and Hive predate Java's modules. */
export const OPEN_MODULES = [
  'java.io',
  'java.lang',
  'java.lang.invoke',
  'java.net',
  'java.nio',
  'java.util',
  'java.util.concurrent.atomic',
  'sun.net.util',
  'sun.nio.ch',
  'sun.security.util',
].map((name) => `--add-opens=java.base/${name}=ALL-UNNAMED`);

const INHERITED =
  /^(PATH|HOME|USER|LOGNAME|TZ|TMPDIR|LD_LIBRARY_PATH|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|SSL_CERT_(FILE|DIR)|(https?|no)_proxy)$/i;

export function jdk(): Jdk {
  const found = findJdk();
  if (!found) throw missingPackageError('jdk');
  return found;
}

export function jdkTool(name: 'java' | 'javac' | 'jar'): string {
  return join(jdk().home, 'bin', name);
}

/** The JVM of a server. `main` is its class, and that class's arguments. */
export function javaProgram(cwd: string, flags: string[], classpath: string[], main: string[]): Program {
  const args = [...SMALL_JVM, '-Xmx512m', ...flags, '-cp', classpath.join(delimiter), ...main];
  return { command: jdkTool('java'), args, env: serverEnvironment(), cwd };
}

/** Jobs inherit Livy's environment, so it is built from a list that no credential is on. */
export function serverEnvironment(): NodeJS.ProcessEnv {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    JAVA_HOME: jdk().home,
    // Java decodes arguments and file names by the locale.
    LC_ALL: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
  };
}
