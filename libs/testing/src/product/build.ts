import { execFile } from 'node:child_process';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { projectRoot } from '@flintwheel/service';

export const bundleOf = (app: string): string => join(projectRoot(), 'dist', 'apps', app, 'main.cjs');

/** Builds the apps whose source has changed, so that all files of a test run share one build. */
export async function ensureBuilt(apps: string[], { jobKit = false } = {}): Promise<void> {
  const root = projectRoot();
  const libs = readdirSync(join(root, 'libs')).filter((lib) => lib !== 'testing');
  const libsChangedAtMs = Math.max(
    modifiedAtMs(join(root, 'package-lock.json')),
    ...libs.map((lib) => newestSourceMs(join(root, 'libs', lib))),
  );
  const stale = apps.filter(
    (app) =>
      modifiedAtMs(bundleOf(app)) <=
      Math.max(libsChangedAtMs, newestSourceMs(join(root, 'apps', app, 'src'))),
  );
  // The job kit's build knows by itself whether it is up to date.
  const targets = jobKit || apps.includes('heartbeat-keeper') ? [...stale, 'job-kit'] : stale;
  if (targets.length > 0)
    await promisify(execFile)(process.execPath, [join(root, 'tools', 'build.mjs'), ...targets]);
}

const modifiedAtMs = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

function newestSourceMs(folder: string): number {
  if (modifiedAtMs(folder) === 0) return 0;
  const sources = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) =>
    /(?<!\.test)\.ts$/.test(name),
  );
  return Math.max(0, ...sources.map((name) => modifiedAtMs(join(folder, name))));
}
