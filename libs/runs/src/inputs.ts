import { Prisma, type Queryable } from '@flintwheel/database';
import {
  type Definition,
  JoinError,
  type Params,
  partitionKey,
  requiredPartitions,
} from '@flintwheel/pipeline';
import type { Definitions } from './definitions';

/** The key of a placeholder, which is never ready. Its `params.problem` says why it stands there. */
export const UNRESOLVED_INPUT = '?';

export interface RequiredInput {
  pipeline: string;
  partitionKey: string;
  params: Params;
  readRunId: string | null;
}

/** The partitions that one run needs. An input that is not applied, or does not fit, gets a placeholder. */
export async function requiredInputs(
  definitions: Pick<Definitions, 'findLatest'>,
  definition: Definition,
  params: Params,
  db?: Queryable,
): Promise<RequiredInput[]> {
  const required = new Map<string, RequiredInput>();
  const add = (pipeline: string, key: string, values: Params) =>
    required.set(`${pipeline} ${key}`, { pipeline, partitionKey: key, params: values, readRunId: null });
  for (const input of definition.waitsFor) {
    if (input.kind !== 'pipeline') continue;
    const { pipeline } = input;
    const producer =
      pipeline === definition.name ? definition : (await definitions.findLatest(pipeline, db))?.definition;
    if (!producer) {
      add(pipeline, UNRESOLVED_INPUT, { problem: 'is not applied' });
      continue;
    }
    try {
      for (const values of requiredPartitions(definition, params, input, producer)) {
        add(pipeline, partitionKey(values), values);
      }
    } catch (error) {
      if (!(error instanceof JoinError)) throw error;
      add(pipeline, UNRESOLVED_INPUT, { problem: `no longer fits: ${error.message}` });
    }
  }
  return [...required.values()];
}

/** For a row `i` with a pipeline and a partition_key: its latest run is not a finished success. */
const isLacking = Prisma.sql`NOT EXISTS (
  SELECT FROM partitions WHERE pipeline = i.pipeline AND key = i.partition_key AND intact AND NOT active OFFSET 0)`;

/** A subquery: the rows of run_inputs that a run cannot read now. */
export const lackingInputsOf = (runId: Prisma.Sql): Prisma.Sql =>
  Prisma.sql`SELECT i.pipeline, i.partition_key, i.params FROM run_inputs i WHERE i.run_id = ${runId} AND ${isLacking}`;

/** The same, for a partition that has no run. */
export const lackingAmong = (inputs: RequiredInput[]): Prisma.Sql => Prisma.sql`
  SELECT * FROM json_to_recordset(${JSON.stringify(inputs.map((input) => ({ ...input, partition_key: input.partitionKey })))}::json)
    AS i(pipeline text, partition_key text, params jsonb)
  WHERE ${isLacking}`;
