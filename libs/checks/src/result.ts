import { z } from 'zod';

const outcomeSchema = z.enum(['pass', 'warn', 'fail', 'error', 'no-data']);
export type Outcome = z.infer<typeof outcomeSchema>;

const ruleResultSchema = z.object({
  name: z.string(),
  /** The table or path. */
  table: z.string(),
  outcome: outcomeSchema,
  /** Whether this result closes the gate. */
  blocking: z.boolean(),
  /** A clause that follows the name, such as "failed on 12 of 500 rows". */
  message: z.string(),
  evaluated: z.number().nullable(),
  failed: z.number().nullable(),
  /** Rows left out of both counts because they are NULL. */
  skipped: z.number().nullable(),
  /** What was measured: a count, an aggregate, an age in seconds, a ratio or the percentage that failed. */
  value: z.string().nullable(),
  /** Of a rule with `min` or `max`, with their templates filled in. */
  bounds: z.object({ min: z.string().optional(), max: z.string().optional() }).optional(),
  /** The median that a change was measured against. */
  baseline: z.string().optional(),
  samples: z
    .object({ columns: z.array(z.string()), rows: z.array(z.array(z.string().nullable())) })
    .optional(),
  samplesError: z.string().optional(),
});
export type RuleResult = z.infer<typeof ruleResultSchema>;

/** Where a rule stands in a list of checks, counted from 0. */
export interface RulePlace {
  check: number;
  rule: number;
}

export const verdictSchema = z.object({
  outcome: outcomeSchema,
  /** Whether the gate opens. */
  passed: z.boolean(),
  /** A clause that follows "whose". It quotes no row, so it may go to Kafka and into alerts. */
  summary: z.string(),
  /** In the order of the definition. */
  rules: z.array(ruleResultSchema),
});

export interface Verdict extends z.infer<typeof verdictSchema> {
  /** What the `change` rules measured, for their history. */
  measurements: { place: RulePlace; value: string }[];
}
