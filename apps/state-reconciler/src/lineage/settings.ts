import { httpUrlSetting } from '@flintwheel/service';
import { z } from 'zod';

/** OPENLINEAGE_NAMESPACE and OPENLINEAGE_DISABLED take any text; `lineageNamespace` reads them. */
export const lineageSettings = {
  OPENLINEAGE_URL: httpUrlSetting
    .optional()
    .describe('The receiver of lineage events. Setting it turns lineage on. The scheduler needs it too.'),
  OPENLINEAGE_ENDPOINT: z
    .string()
    .regex(/^[^\s:\\#]+$/, 'must be a path under OPENLINEAGE_URL, such as api/v1/lineage.')
    .default('api/v1/lineage')
    .describe('The path under `OPENLINEAGE_URL` that events are sent to.'),
  OPENLINEAGE_API_KEY: z
    .string()
    .regex(/^[!-~]+$/, 'must be printable ASCII without spaces.')
    .optional()
    .describe('A bearer token for the receiver of lineage events.'),
};
