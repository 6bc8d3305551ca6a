import { z } from 'zod';
import { endpoint, instant, name, params, upTo } from '../endpoint';
import { fix } from './runs';

/** The most pressing first. */
export const TROUBLES = ['unknown', 'gated', 'failed', 'late', 'stale'] as const;
export type Trouble = (typeof TROUBLES)[number];

const item = z.object({
  runId: z.uuid(),
  pipeline: name,
  params,
  job: name.nullable(),
  /** The number of the attempt that is unknown or gated. */
  attempt: z.int().optional(),
  checkRound: z.int().optional(),
  /** Its run has been cancelled, so no new attempt can start. */
  cancelling: z.boolean().optional(),
  /** One sentence, whose subject is the run. */
  reason: z.string(),
  since: instant,
  fix: fix.nullable(),
});
export type AttentionItem = z.infer<typeof item>;

const group = z.object({
  key: z.string(),
  trouble: z.enum(TROUBLES),
  count: z.int(),
  pipelines: z.array(name),
  /** Runs and partitions that wait for those of the group. */
  waiters: z.int(),
  /** The newest first. */
  items: z.array(item),
});
export type AttentionGroup = z.infer<typeof group>;

const attention = z.object({
  counts: z.record(z.enum(TROUBLES), z.int()),
  groups: z.array(group),
  groupCount: z.int(),
  /** Why nothing is launched after a restore, and what to do. */
  held: z.string().nullable(),
});
export type Attention = z.infer<typeof attention>;

export const listAttention = endpoint({
  method: 'get',
  path: '/v1/attention',
  summary: 'The unknown, gated, failed, late and stale work, grouped by cause',
  query: z.object({
    /** A part of a pipeline's name or owner. */
    search: z
      .string()
      .trim()
      .pipe(name.or(z.literal('')))
      .optional(),
    trouble: z.enum(TROUBLES).optional(),
    /** Leave out runs that failed longer ago. */
    failedWithinHours: upTo(100_000).optional(),
    /** Only the group with this key, with up to 1,000 of its items in place of 4. */
    group: name.optional(),
  }),
  response: attention,
});
