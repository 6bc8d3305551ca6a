import { z } from 'zod';
import { readOidcSettings } from './oidc-settings';
import { combinedSetting, durationSetting, httpUrlSetting, wholeNumberSetting } from './settings';

export const commonSettings = {
  PORT: wholeNumberSetting(0, 65_535).optional(),
  FLINTWHEEL_HOST: z
    .union([z.ipv6(), z.hostname()], 'must be an address or a host name, without a port.')
    .optional(),
  FLINTWHEEL_URL: httpUrlSetting.optional(),
  FLINTWHEEL_TOKEN: z.string().regex(/^[!-~]+$/, 'must be printable ASCII without spaces.'),
  FLINTWHEEL_LOG_LEVEL: z
    .enum(['silent', 'error', 'warn', 'info', 'debug'], 'must be silent, error, warn, info or debug.')
    .default('info'),
  FLINTWHEEL_HEALTH_TIMEOUT: durationSetting('10s'),
  oidc: combinedSetting(readOidcSettings),
};
