import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { ordinal } from '../options';
import { runTable } from '../runs/describe';
import { addFilterOptions, type Filter, filterOf, findRuns } from '../runs/select';

export function registerRuns(program: Command, cli: Cli): void {
  addFilterOptions(program.command('runs'), cli)
    .description('list runs, newest first')
    .argument('[pipeline]', 'the same as --pipeline')
    .option('-n, --limit <count>', 'show at most this many runs', ordinal, 50)
    .action(async (pipeline: string | undefined, options: Filter & { limit: number }) => {
      const list = await findRuns(connect(cli), filterOf({ pipeline, ...options }), options.limit);
      cli.print(list, () => (list.items.length > 0 ? runTable(list.items, cli.now()) : 'No runs.'));
      if (list.next !== null) cli.note(`These are the newest ${options.limit}. Raise --limit for more.`);
    });
}
