import { ApiError, type RunSummary } from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { BadInput } from '../failure';
import { count, oneLine } from '../text';
import { runTable } from './describe';
import { waitOption } from './follow';
import { addFilterOptions, type Filter, filterOf } from './select';

export interface BulkOptions extends Filter {
  dryRun?: boolean;
  wait?: boolean;
}

export const addBulkOptions = (command: Command, cli: Cli): Command =>
  addFilterOptions(
    command.addOption(waitOption()).optionsGroup('Filters, to act on many runs in place of one:'),
    cli,
  ).option('--dry-run', 'list the runs that the filters choose, and change nothing');

export const hasFilter = (options: BulkOptions): boolean => Object.values(filterOf(options)).some(Boolean);

/** Refuses whatever is not clearly one run or clearly many. */
export function checkTarget(id: string | undefined, options: BulkOptions): void {
  if (id !== undefined && (hasFilter(options) || options.dryRun))
    throw new BadInput('Filters and --dry-run are for many runs. Give those or the id of a run, not both.');
  if (id === undefined && !hasFilter(options))
    throw new BadInput(
      'Give the id of a run, or choose many with --state, --since, --pipeline or --backfill.',
    );
  if (id === undefined && options.wait)
    throw new BadInput('--wait follows one run. Leave it out, and watch the runs with `flintwheel runs`.');
}

/** One run's refusal does not spare the others, and makes the exit code 1. */
export async function actOnEach<Run extends RunSummary>(
  cli: Cli,
  runs: Run[],
  { dryRun = false, done }: { dryRun?: boolean; done: string },
  act: (run: Run) => Promise<RunSummary>,
): Promise<void> {
  const items: RunSummary[] = [];
  const errors: { id: string; message: string }[] = [];
  for (const run of runs) {
    try {
      items.push(dryRun ? run : await act(run));
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      errors.push({ id: run.id, message: error.message });
    }
  }
  cli.print({ items, errors, dryRun }, () => (items.length > 0 ? runTable(items, cli.now()) : ''));
  for (const { id, message } of errors) cli.note(oneLine(`${id}: ${message}`));
  cli.note(`${count(items.length, 'run')} ${dryRun ? `would be ${done}` : done}.`);
  if (errors.length > 0) cli.markFailed();
}
