import { rerun, type RunSummary } from '@flintwheel/api';
import { type Command, Option } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { BadInput } from '../failure';
import { reasonOption } from '../options';
import { actOnEach, addBulkOptions, type BulkOptions, checkTarget } from '../runs/bulk';
import { describeRun, partitionOf, runTable } from '../runs/describe';
import { explainFailure, followRun } from '../runs/follow';
import { previewFates, tellingFates } from '../runs/held';
import { filterOf, findRuns } from '../runs/select';
import { oneLine } from '../text';

interface Options extends BulkOptions {
  from?: string;
  onlyFailed?: boolean;
  downstream?: boolean;
  reason?: string;
}

export function registerRerun(program: Command, cli: Cli): void {
  const command = program
    .command('rerun')
    .description("start a new run with the same parameters, on the pipeline's latest version")
    .argument('[run]', 'the id of a run')
    .option('--from <job>', 'run only this job and those after it')
    .addOption(new Option('--only-failed', 'run only the failed jobs and those after them').conflicts('from'))
    .option('--downstream', 'also run again, in order, every partition that read this one')
    .addOption(reasonOption());
  addBulkOptions(command, cli).action(async (id: string | undefined, options: Options) => {
    checkTarget(id, options);
    if (id === undefined && options.state === undefined)
      throw new BadInput('Say which runs to repeat with --state, as in --state failed --since 12h.');
    const api = connect(cli);
    const { from, onlyFailed, downstream, reason, wait } = options;
    async function repeat(run: { id: string }) {
      const started = await tellingFates(cli, api, 'rerun', run, () =>
        api.call(rerun, {
          params: { id: run.id },
          body: { from, onlyFailed, downstream, reason, ifLatest: id === undefined },
        }),
      );
      for (const reader of started.leftOut)
        cli.note(oneLine(`${partitionOf(reader)} was not re-run. ${reader.problem}`));
      if (started.leftOut.length > 0) cli.markFailed();
      return started;
    }

    if (id === undefined) {
      // A partition that has run again since then has been dealt with.
      const { items } = await findRuns(api, { ...filterOf(options), latest: 'true' });
      if (options.dryRun) await previewFates(cli, api, 'rerun', items);
      return actOnEach(cli, items.reverse(), { ...options, done: 'started again' }, repeat);
    }

    const started = await repeat({ id });
    const run = wait ? await followRun(cli, api, started) : started;
    const readers: RunSummary[] = [];
    let failed = wait && run.state !== 'succeeded' ? (run as RunSummary) : undefined;
    for (const reader of started.downstream) {
      // After a failure the rest may wait for ever for their input.
      const ended = wait && !failed ? await followRun(cli, api, reader) : undefined;
      if (ended && ended.state !== 'succeeded') failed = ended;
      readers.push(ended ?? reader);
    }
    cli.print({ ...run, downstream: readers, leftOut: started.leftOut }, () => {
      const below = readers.length > 0 ? `\n\nDownstream\n${runTable(readers, cli.now())}` : '';
      return describeRun(run, cli.now()) + below;
    });
    if (failed) await explainFailure(cli, api, failed);
  });
}
