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

export const heldBranchOf = (attemptId: string): string => `flintwheel_${attemptId.replaceAll('-', '')}`;
export const heldFolderOf = (attemptId: string): string => `.flintwheel-held-${attemptId}`;

export const heldView = z.object({
  /** In the order in which they were first written. */
  tables: z.array(
    heldTable.extend({
      /** Of an Iceberg table. */
      branch: z.string().nullable(),
      /** Of a Hive table: hidden, in the table's own folder. */
      folder: z.string().nullable(),
      /** Readers see these rows already, as the job's publication has got past this table. */
      published: z.boolean(),
    }),
  ),
  /** Its checks have passed or were waived. If the job is blocked, its publication has failed. */
  publishing: z.boolean(),
  /** Makes a session on that cluster read the held rows. */
  statement: z.string(),
  cluster: z.string(),
  queue: z.string().nullable(),
  proxyUser: z.string().nullable(),
});
export type HeldView = z.infer<typeof heldView>;
