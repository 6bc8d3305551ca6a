import { z } from 'zod';
import { readOidcSettings } from './oidc-settings';
import { combinedSetting, durationSetting, httpUrlSetting, wholeNumberSetting } from './settings';

export const commonSettings = {
  PORT: wholeNumberSetting(0, 65_535)
    .optional()
    .describe('The port to listen on. By default each service has its own.'),
  FLINTWHEEL_HOST: z
    .union([z.ipv6(), z.hostname()], 'must be an address or a host name, without a port.')
    .optional()
    .describe('The address to listen on. By default it depends on `FLINTWHEEL_URL`.'),
  FLINTWHEEL_URL: httpUrlSetting.optional().describe("The scheduler's URL, which the CLI calls."),
  FLINTWHEEL_TOKEN: z
    .string()
    .regex(/^[!-~]+$/, 'must be printable ASCII without spaces.')
    .describe('The admin token that the services accept.'),
  FLINTWHEEL_LOG_LEVEL: z
    .enum(['silent', 'error', 'warn', 'info', 'debug'], 'must be silent, error, warn, info or debug.')
    .default('info')
    .describe('How much is logged: `silent`, `error`, `warn`, `info` or `debug`.'),
  FLINTWHEEL_HEALTH_TIMEOUT: durationSetting('10s').describe(
    'How long a server may keep a health probe waiting before it counts as down.',
  ),
  oidc: combinedSetting(readOidcSettings),
};
