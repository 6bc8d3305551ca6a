// The operation of data-quality. Call it on an ApiClient for FLINTWHEEL_QUALITY_URL.
import { verdictSchema } from '@flintwheel/checks/result';
import { z } from 'zod';
import { endpoint, name } from './endpoint';
import { SQL_VALUES } from './sessions-statements';

export const checkNow = endpoint({
  method: 'post',
  path: '/v1/checks',
  summary: 'Run checks now. The reply comes when they have ended, and nothing is stored',
  role: 'admin',
  body: z.strictObject({
    /** As in a pipeline, with no templates. The service validates them, so that clients need not load the rules. */
    checks: z.array(z.unknown()).min(1, 'List at least one table.'),
    /** What each `:name` stands for. */
    values: z.record(z.string(), z.union(SQL_VALUES)).default({}),
    cluster: name.default('default'),
    proxyUser: name.optional(),
    queue: name.optional(),
  }),
  response: verdictSchema,
});
