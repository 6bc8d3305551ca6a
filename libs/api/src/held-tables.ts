/** What a job with `publish: afterChecks` has written, and where those rows wait. */
import { z } from 'zod';

/** For one attempt. */
export const MAX_HELD_TABLES = 100;
export const MAX_HELD_NAME = 1000;

/** A session with this setting reads every table as if the rows of the attempt that it names were published. */
export const HELD_SETTING = 'spark.flintwheel.held';

export const heldTable = z.object({
  name: z
    .string()
    .regex(new RegExp(`^[^\\0]{1,${MAX_HELD_NAME}}$`), `must have 1 to ${MAX_HELD_NAME} characters`)
    .describe('In full, and quoted where SQL needs that'),
  format: z.enum(['iceberg', 'hive']),
});
export type HeldTable = z.infer<typeof heldTable>;
