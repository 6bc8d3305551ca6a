import { cancelRun } from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { actOnEach, addBulkOptions, type BulkOptions, checkTarget } from '../runs/bulk';
import { reportRun } from '../runs/follow';
import { filterOf, findUnfinished } from '../runs/select';

export function registerCancel(program: Command, cli: Cli): void {
  addBulkOptions(program.command('cancel'), cli)
    .description('cancel a run, and stop its running jobs')
    .argument('[run]', 'the id of a run')
    .action(async (id: string | undefined, options: BulkOptions) => {
      checkTarget(id, options);
      const api = connect(cli);
      const cancel = (run: { id: string }) => api.call(cancelRun, { params: { id: run.id } });
      if (id !== undefined)
        return reportRun(cli, api, await cancel({ id }), { ...options, goal: 'cancelled' });
      // From the end of the queue, or each place that is freed would go to the next run to be cancelled.
      const newestFirst = (await findUnfinished(api, filterOf(options))).reverse();
      const runs = newestFirst.sort((a, b) => Number(a.startedAt !== null) - Number(b.startedAt !== null));
      await actOnEach(cli, runs, { ...options, done: 'cancelled' }, cancel);
    });
}
