import { explainPartition, explainRun, getRun } from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { type ParamLists, paramOption, singleParams } from '../options';
import { describeHeld } from '../runs/describe';
import { reportRun, waitOption } from '../runs/follow';
import { RUN_OR_PIPELINE, runIdOf } from '../runs/select';
import { indent, oneLine, paintState, stateCell, table } from '../text';

export function registerStatus(program: Command, cli: Cli): void {
  program
    .command('status')
    .description('show a run with its jobs, checks and errors')
    .argument('<run>', RUN_OR_PIPELINE)
    .addOption(waitOption())
    .action(async (target: string, options: { wait?: boolean }) => {
      const api = connect(cli);
      await reportRun(
        cli,
        api,
        await api.call(getRun, { params: { id: await runIdOf(api, target) } }),
        options,
      );
    });
}

export function registerWhy(program: Command, cli: Cli): void {
  program
    .command('why')
    .description('explain why a run is waiting or has failed, and what to do next')
    .argument('<run>', RUN_OR_PIPELINE)
    .addOption(paramOption("choose one of the pipeline's partitions, even if it has no run yet"))
    .action(async (target: string, { param }: { param?: ParamLists }) => {
      const api = connect(cli);
      const why = param
        ? await api.call(explainPartition, { body: { pipeline: target, params: singleParams(param) } })
        : await api.call(explainRun, { params: { id: await runIdOf(api, target) } });
      if ('warnings' in why) cli.warn(why.warnings);
      cli.print(why, () => {
        const jobs = why.jobs.map(({ name, state, reason }) => [name, stateCell(state), reason]);
        const held = why.jobs.map((job) => describeHeld(why.id ?? 'RUN', job));
        const next = why.remedy && `Next: ${oneLine(why.remedy)}`;
        return [`${paintState(why.state)}: ${oneLine(why.reason)}`, indent(table([], jobs)), ...held, next]
          .filter(Boolean)
          .join('\n');
      });
    });
}
