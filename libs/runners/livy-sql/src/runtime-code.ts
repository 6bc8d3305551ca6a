// The Python that goes to Livy. Data travels as base64, so nothing in it is ever read as code.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '@flintwheel/service';

const asPythonText = (json: string) => `"${Buffer.from(json).toString('base64')}"`;

// `%json` gives the value alone, whatever other threads have printed.
const replying = (expression: string) => `_flintwheel_reply = ${expression}\n%json _flintwheel_reply`;

export interface RuntimeInstaller {
  /** Gives `{bootId, appId}` as JSON text. A second run finds the first one's runtime. */
  code: string;
  version: string;
}

function readKit(): string {
  const jar = join(projectRoot(), 'dist', 'job-kit', 'flintwheel-job.jar');
  if (!existsSync(jar)) throw new Error(`Contexts need the job kit's ${jar}. Run \`npm run build\`.`);
  return readFileSync(jar, 'base64');
}

export function readInstaller(jarStore: string | undefined): RuntimeInstaller {
  const folder = join(projectRoot(), 'libs', 'runners', 'livy-sql', 'runtime');
  const read = (...path: string[]) => readFileSync(join(folder, ...path), 'utf8');
  const names = readdirSync(join(folder, 'flintwheel_runtime')).filter((name) => name.endsWith('.py'));
  const sources = Object.fromEntries(names.sort().map((name) => [name, read('flintwheel_runtime', name)]));
  const code = [
    read('install.py'),
    'if "_flintwheel" not in globals():',
    `    _flintwheel = install_flintwheel(sc, ${asPythonText(JSON.stringify({ sources, kit: readKit(), jarStore }))})`,
    replying('json.dumps({"bootId": _flintwheel.boot_id, "appId": sc.applicationId})'),
  ].join('\n');
  return { code, version: createHash('sha256').update(code).digest('hex').slice(0, 16) };
}

/** Gives the answers as JSON text, or `null` if the runtime of that boot is not there. */
export function exchangeCode(bootId: string, messagesAsJson: string[]): string {
  const request = `{"bootId":${JSON.stringify(bootId)},"messages":[${messagesAsJson.join(',')}]}`;
  return replying(`_flintwheel.exchange(${asPythonText(request)}) if "_flintwheel" in globals() else "null"`);
}
