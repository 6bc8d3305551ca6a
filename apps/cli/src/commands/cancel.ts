import { cancelRun, dismissFailure } from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { reasonOption } from '../options';
import { actOnEach, addBulkOptions, type BulkOptions, checkTarget } from '../runs/bulk';
import { reportRun } from '../runs/follow';
import { previewFates, tellingFates } from '../runs/held';
import { filterOf, findRuns, findUnfinished } from '../runs/select';

export function registerCancel(program: Command, cli: Cli): void {
  addBulkOptions(program.command('cancel').addOption(reasonOption()), cli)
    .description('cancel a run, and stop its running jobs')
    .argument('[run]', 'the id of a run')
    .action(async (id: string | undefined, options: BulkOptions & { reason?: string }) => {
      checkTarget(id, options);
      const api = connect(cli);
      const cancel = (run: { id: string }) =>
        tellingFates(cli, api, 'cancel', run, () =>
          api.call(cancelRun, { params: { id: run.id }, body: { reason: options.reason } }),
        );
      if (id !== undefined)
        return reportRun(cli, api, await cancel({ id }), { ...options, goal: 'cancelled' });
      // From the end of the queue, or each place that is freed would go to the next run to be cancelled.
      const newestFirst = (await findUnfinished(api, filterOf(options))).reverse();
      const runs = newestFirst.sort((a, b) => Number(a.startedAt !== null) - Number(b.startedAt !== null));
      if (options.dryRun) await previewFates(cli, api, 'cancel', runs);
      await actOnEach(cli, runs, { ...options, done: 'cancelled' }, cancel);
    });
}

export function registerDismiss(program: Command, cli: Cli): void {
  const command = program
    .command('dismiss')
    .description('take a failed partition off the list of what needs attention')
    .argument('[run]', 'the id of the run that failed')
    .requiredOption('--reason <text>', 'why the partition no longer matters');
  addBulkOptions(command, cli).action(
    async (id: string | undefined, options: BulkOptions & { reason: string }) => {
      checkTarget(id, options);
      const api = connect(cli);
      const dismiss = (run: { id: string }) =>
        api.call(dismissFailure, { params: { id: run.id }, body: { reason: options.reason } });
      if (id !== undefined) return reportRun(cli, api, await dismiss({ id }), {});
      const { items } = await findRuns(api, {
        ...filterOf(options),
        state: options.state ?? 'failed',
        latest: 'true',
      });
      await actOnEach(cli, items, { ...options, done: 'dismissed' }, dismiss);
    },
  );
}
