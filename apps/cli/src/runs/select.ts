/** How commands choose runs: one by its id, or many by a filter. */
import { type ApiClient, listRuns, RUN_STATES, type RunFilter, type RunSummary } from '@flintwheel/api';
import { parseDurationMs } from '@flintwheel/duration';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { z } from 'zod';
import type { Cli } from '../cli';
import { BadInput } from '../failure';

const PAGE_SIZE = 1000;

export type Filter = Pick<RunFilter, 'pipeline' | 'state' | 'since' | 'backfill'>;

export const RUN_OR_PIPELINE = 'the id of a run, or the name of a pipeline for its newest run';

export async function runIdOf(api: ApiClient, idOrPipeline: string): Promise<string> {
  if (z.guid().safeParse(idOrPipeline).success) return idOrPipeline;
  const [newest] = (await findRuns(api, { pipeline: notEmpty(idOrPipeline) }, 1)).items;
  if (newest) return newest.id;
  throw new BadInput(
    `"${idOrPipeline}" is neither the id of a run nor a pipeline that has run. \`flintwheel runs\` lists them.`,
  );
}

export const addFilterOptions = (command: Command, cli: Cli): Command =>
  command
    .addOption(new Option('--state <state>', 'only runs in this state').choices(RUN_STATES))
    .option('--since <when>', 'only runs created or ended since: 12h (ago), or 2026-12-30 (UTC)', (text) =>
      parseSince(text, cli.now()),
    )
    .option('--pipeline <name>', 'only runs of this pipeline', notEmpty)
    .option('--backfill <id>', 'only runs of this backfill', notEmpty);

export const filterOf = ({ pipeline, state, since, backfill }: Filter): Filter => ({
  pipeline,
  state,
  since,
  backfill,
});

/** The API takes an empty filter as none, so a script's unset variable would choose every run. */
export function notEmpty(text: string): string {
  if (text.trim() === '') throw new BadInput('A name or id is empty. Check the variable that gives it.');
  return text;
}

export function parseSince(text: string, now: Date): string {
  const agoMs = parseDurationMs(text);
  if (agoMs !== undefined) return new Date(Math.max(0, now.getTime() - agoMs)).toISOString();
  const moment = z.union([z.iso.date(), z.iso.datetime({ offset: true }), z.iso.datetime({ precision: -1 })]);
  if (moment.safeParse(text).success) return new Date(text).toISOString();
  throw new InvalidArgumentError(
    'Write a duration such as 12h, a date, or a time such as 2026-12-30T14:00Z.',
  );
}

/** Newest first. `next` is set if there are more than `limit`. */
export async function findRuns(
  api: ApiClient,
  filter: Filter & { latest?: 'true' },
  limit = Infinity,
): Promise<{ items: RunSummary[]; next: string | null }> {
  const items: RunSummary[] = [];
  let next: string | null = null;
  do {
    const query = { ...filter, limit: Math.min(PAGE_SIZE, limit - items.length), after: next ?? undefined };
    const page: { items: RunSummary[]; next: string | null } = await api.call(listRuns, { query });
    items.push(...page.items);
    next = page.next;
  } while (next !== null && items.length < limit);
  return { items, next };
}

/** Without a state, those that have not ended. Oldest first. */
export async function findUnfinished(api: ApiClient, filter: Filter): Promise<RunSummary[]> {
  const byId = new Map<string, RunSummary>();
  for (const state of filter.state ? [filter.state] : (['waiting', 'running', 'blocked'] as const)) {
    for (const run of (await findRuns(api, { ...filter, state })).items) byId.set(run.id, run);
  }
  return [...byId.values()].sort(
    (a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt) || a.id.localeCompare(b.id),
  );
}
