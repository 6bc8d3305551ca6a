export { partitionsBetween, type PartitionRange } from './backfill';
export type * from './definition';
export { DefinitionError, JoinError, ParamsError, RenderError, type Problem } from './errors';
export { graphOf, type Graph } from './graph';
export { checkInputs, type InputProblem } from './inputs/check-inputs';
export { dependentPartitions, requiredPartitions } from './inputs/partitions';
export { runsOnCluster, secretNames } from './kinds';
export * from './kinds/batch';
export * from './kinds/http';
export * from './kinds/sql';
export { LIMITS } from './limits';
export { FILE_LISTS, isLocalPath, localFiles, withoutAlias } from './local-files';
export { declaredPartitions, describePartition, parseParams, partitionKey, timeParamOf } from './params';
export { pipelineJsonSchema } from './reading/json-schema';
export { readChecksFile, readDefinition, readVars, type ReadOptions } from './reading/read';
export {
  isWebUrl,
  paramsFromMessage,
  renderChecks,
  renderPathInput,
  renderWebhook,
  type RenderedChecks,
} from './render';
export { secretKeysOf, whyNeededEarly } from './secret-settings';
export { membersOf } from './templates/output-value';
export { eitherDayWarning } from './time/cron';
export { latestTick, ticksAfter, type Tick } from './time/schedule';
