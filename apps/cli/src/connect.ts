import { ApiClient } from '@flintwheel/api';
import type { Cli } from './cli';
import { BadInput } from './failure';

/** A client for job-scheduler, or for the service that another variable names. */
export function connect(cli: Cli, urlVariable = 'FLINTWHEEL_URL'): ApiClient {
  const url = requireSetting(cli, urlVariable);
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new BadInput(`${urlVariable} must be an http:// or https:// URL.`);
  const token = requireSetting(cli, 'FLINTWHEEL_TOKEN');
  if (!/^[!-~]+$/.test(token)) throw new BadInput('FLINTWHEEL_TOKEN must be printable ASCII without spaces.');
  return new ApiClient(url, token);
}

export function requireSetting(cli: Cli, name: string): string {
  const value = cli.environment()[name];
  if (value !== undefined) return value;
  throw new BadInput(
    `${name} is not set in the environment or in ${cli.dataDir}/env. Set it, start \`flintwheel dev\` in this folder, or name that command's data folder with --data-dir.`,
  );
}
