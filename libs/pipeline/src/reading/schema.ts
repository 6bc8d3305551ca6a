/**
 * The fields of a definition. The reader hands over every scalar as text; numbers and booleans are
 * accepted too, because editors check files against the JSON Schema made from these. An error is a remedy.
 */
import { checksSchema } from '@flintwheel/checks';
import { DURATION_HINT, DURATION_PATTERN, parseDurationMs } from '@flintwheel/duration';
import { IANAZone } from 'luxon';
import { z } from 'zod';
import { formatCount, LIMITS } from '../limits';
import { MEMORY_PATTERN } from '../memory';
import { SHIFT_HINT, SHIFT_PATTERN } from '../time/periods';

const MAX_DURATION_MS = 3660 * 86_400_000;

const scalar = (remedy: string) => z.union([z.string(), z.number(), z.boolean()], remedy).transform(String);
const text = scalar('Write one value, not a list or a map.');
const filled = text.refine((value) => value.trim() !== '', 'Give it a value.');
/** Short enough for an index. */
const label = filled.refine((value) => value.length <= 200, 'Use at most 200 characters.');

/** Editors also let a template through, which the reader fills in before it gets here. */
const matching = (pattern: RegExp, remedy: string) =>
  scalar(remedy)
    .refine((value) => pattern.test(value), { error: remedy, abort: true })
    .meta({ pattern: `${pattern.source}|\\{[{%]` });

const number = (pattern: RegExp, min: number, max: number, kind: string) => {
  const remedy = `Write ${kind} from ${formatCount(min)} to ${formatCount(max)}.`;
  return matching(pattern, remedy)
    .transform(Number)
    .refine((value) => value >= min && value <= max, remedy);
};
const integer = (min: number, max: number) => number(/^[+-]?\d+$/, min, max, 'a whole number');

const flag = matching(/^(true|false)$/, 'Write true or false.').transform((value) => value === 'true');

const oneOf = <const Words extends readonly string[]>(...words: Words) =>
  z.enum(words, `Write one of: ${words.join(', ')}.`);

const listOf = <Item extends z.ZodType>(item: Item) => z.array(item, 'Write a list, such as [a, b].');

const oneOrMany = z
  .union([text, z.array(text)], 'Write one value, or a list of them.')
  .transform((value) => (Array.isArray(value) ? value : [value]));

const duration = matching(DURATION_PATTERN, DURATION_HINT)
  .transform((value) => parseDurationMs(value) ?? 0)
  .refine((ms) => ms <= MAX_DURATION_MS, 'Write ten years at most.');
const positiveDuration = duration.refine(
  (ms) => ms > 0,
  'Write more than zero, or leave it out for no limit.',
);

const memory = matching(MEMORY_PATTERN, 'Write a whole number and a unit, such as 512m or 4g.');
const timezone = text.refine(
  (zone) => /^(UTC|GMT|[A-Za-z]+\/.+)$/.test(zone) && IANAZone.isValidZone(zone),
  'Name a zone of the IANA database, such as UTC or Europe/Berlin.',
);

export const nameSchema = matching(
  /^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$/,
  'Use up to 100 letters, digits, _, - and ., starting with a letter or a digit.',
);
export const textSchema = text;

export const paramFields = {
  type: oneOf('date', 'minute', 'hour', 'month', 'string', 'int').describe('The default is string.'),
  values: listOf(text)
    .min(1, 'List at least one value.')
    .max(LIMITS.combinations, `List at most ${formatCount(LIMITS.combinations)} values.`)
    .describe('The only values allowed. A schedule makes a run for each.'),
  default: text,
  description: text,
};

export const scheduleFields = {
  cron: oneOrMany
    .refine((crons) => crons.length >= 1 && crons.length <= 50, 'List 1 to 50 expressions.')
    .describe('Minute, hour, day of month, month, day of week. Several count as one schedule.'),
  timezone,
  offset: matching(SHIFT_PATTERN, SHIFT_HINT).describe('The time parameter is the tick, shifted by this.'),
  start: filled.describe('No tick comes before this date or time.'),
  catchUp: oneOf('latest', 'all', 'none').describe('Which missed ticks run. The default is latest.'),
};

const offset = integer(-LIMITS.window, LIMITS.window);
export const windowFields = { from: offset, to: offset };
export const selectorValues = oneOrMany.refine((values) => values.length > 0, 'List at least one value.');
export const pathInputFields = { path: filled, timeout: positiveDuration };
export const pipelineInputFields = {
  pipeline: nameSchema,
  within: oneOf('hour', 'day', 'month').describe(
    "Needs all of the input's times in this run's hour, day or month.",
  ),
  start: filled.describe('Partitions of the input before this time are not needed.'),
  timeout: positiveDuration,
};

export const triggerFields = {
  topic: matching(/^[\w.-]{1,249}$/, 'Use up to 249 letters, digits, _, - and .'),
};
export const alertFields = { webhook: filled.describe('A URL that takes Slack-compatible messages.') };

export const commonFields = {
  when: oneOf('succeeded', 'failed', 'always').describe('How the jobs that it needs must end.'),
  retries: integer(0, 1000),
  retryDelay: duration,
  retryBackoff: number(/^\d+(\.\d+)?$/, 1, 100, 'a factor').describe(
    'Each retry waits this many times as long.',
  ),
  maxRetryDelay: duration,
  onUnknown: oneOf('hold', 'retry').describe('What happens when nobody can know how an attempt ended.'),
  timeout: positiveDuration.describe('Stops an attempt that runs longer.'),
  deadline: positiveDuration.describe('Alerts if the job has not succeeded this long after the run was due.'),
  pool: nameSchema,
  mutex: label.describe('Jobs with one mutex take turns.'),
  cluster: nameSchema,
  queue: label,
  proxyUser: label,
  conf: z.record(z.string(), text, 'Write a map, such as { spark.sql.shuffle.partitions: 8 }.'),
};

export const batchFields = {
  file: filled.describe('The script or jar. A path that starts with ./ or ../ is uploaded.'),
  className: filled,
  args: listOf(text),
  jars: listOf(filled),
  pyFiles: listOf(filled),
  files: listOf(filled),
  archives: listOf(filled),
  driverMemory: memory,
  driverCores: integer(1, 10_000),
  executorMemory: memory,
  executorCores: integer(1, 10_000),
  numExecutors: integer(0, 1_000_000),
  maxDriverMemory: memory.describe('After running out of memory, driverMemory doubles up to this.'),
  maxExecutorMemory: memory.describe('After running out of memory, executorMemory doubles up to this.'),
  concurrent: flag.describe('Without the job kit, lets the job run in several partitions at once.'),
};

export const defaultFields = { ...commonFields, ...batchFields };

export const jobFields = {
  ...defaultFields,
  description: text,
  needs: oneOrMany,
  sql: filled.describe('Runs on a warm context. :name is a parameter or a var.'),
  sqlFile: filled.describe('A file of SQL, relative to this one.'),
  checks: checksSchema,
};

export const pipelineFields = {
  name: nameSchema,
  owner: text,
  description: text,
  timezone: timezone.describe('Where its days begin. The same as the timezone of the schedule.'),
  external: flag.describe('It has no jobs: flintwheel mark records its partitions.'),
  maxActiveRuns: integer(1, 1_000_000),
};
