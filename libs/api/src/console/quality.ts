import { verdictSchema } from '@flintwheel/checks/result';
import { z } from 'zod';
import { byName, endpoint, instant, name, params, upTo } from '../endpoint';
import { pinnedParams } from './pipelines';

const { outcome } = verdictSchema.shape;

const checkedPipeline = z.object({
  name,
  rules: z.int(),
  /** The outcomes of its last verdicts, the newest last. */
  recent: z.array(outcome),
  /** Of the newest of them that did not pass and still stands, or else of the newest. */
  notable: z.object({ runId: z.uuid(), summary: z.string(), at: instant }).nullable(),
});

export const listQuality = endpoint({
  method: 'get',
  path: '/v1/quality',
  summary: 'The pipelines that have checks, with their last verdicts',
  response: z.object({ items: z.array(checkedPipeline) }),
});

const point = z.object({
  /** An index into `runs`. */
  run: z.int(),
  outcome,
  message: z.string(),
  /** Rounded to a double, for drawing. The message has the exact number. */
  value: z.number().nullable(),
  /** The bounds that it was judged by. */
  min: z.number().nullable(),
  max: z.number().nullable(),
  /** The same in words, exactly, with those that a `range` has for each row. */
  bounds: z.string(),
  /** A later run of its partition has a result. */
  superseded: z.boolean(),
  waived: z.boolean(),
});

const ruleHistory = z.object({
  job: name,
  table: z.string(),
  name: z.string(),
  unit: z.enum(['rows', 'failing rows', '% failing', 'value', 'seconds old', 'times the usual', 'problems']),
  /** As the latest version writes them. Null if that has no such rule. */
  bounds: z.string().nullable(),
  points: z.array(point),
});
export type RuleHistory = z.infer<typeof ruleHistory>;

const qualityHistory = z.object({
  /** The oldest first. */
  runs: z.array(z.object({ id: z.uuid(), params, createdAt: instant })),
  rules: z.array(ruleHistory),
});
export type QualityHistory = z.infer<typeof qualityHistory>;

export const getQualityHistory = endpoint({
  method: 'get',
  path: '/v1/pipelines/:name/quality',
  summary: "What each rule measured in a pipeline's last runs, with its bounds",
  params: byName,
  query: z.object({
    where: pinnedParams,
    runs: upTo(1000).default(100),
  }),
  response: qualityHistory,
});
