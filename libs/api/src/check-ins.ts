import { z } from 'zod';
import { endpoint } from './endpoint';

export const checkIn = endpoint({
  method: 'post',
  path: '/v1/attempts/:id/check-in',
  summary: "Say that an attempt's code still runs, and learn whether it must stop",
  role: 'admin',
  attempt: 'id',
  params: z.object({ id: z.uuid().toLowerCase() }),
  body: z.object({
    state: z.enum(['running', 'left']).describe('`left` says that the driver ends with no report'),
  }),
  response: z.object({
    stop: z.boolean().describe('The attempt has ended or is being stopped'),
    nextInMs: z.int().describe('About when to check in again'),
  }),
});
