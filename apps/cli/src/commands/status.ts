import { explainPartition, explainRun, getLog, getRun } from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { ordinal, type ParamLists, paramOption, singleParams } from '../options';
import { reportRun, waitOption } from '../runs/follow';
import { RUN_OR_PIPELINE, runIdOf } from '../runs/select';
import { indent, oneLine, paintState, plain, stateCell, table } from '../text';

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
      cli.print(why, () => {
        const jobs = why.jobs.map(({ name, state, reason }) => [name, stateCell(state), reason]);
        const next = why.remedy && `Next: ${oneLine(why.remedy)}`;
        return [`${paintState(why.state)}: ${oneLine(why.reason)}`, indent(table([], jobs)), next]
          .filter(Boolean)
          .join('\n');
      });
    });
}

export function registerLogs(program: Command, cli: Cli): void {
  program
    .command('logs')
    .description("print a job's log and traceback")
    .argument('<run>', RUN_OR_PIPELINE)
    .argument('<job>', 'the name of the job')
    .option('--attempt <number>', "print this attempt's log (default: the latest)", ordinal)
    .action(async (target: string, job: string, { attempt }: { attempt?: number }) => {
      const api = connect(cli);
      const found = await api.call(getLog, {
        params: { id: await runIdOf(api, target), job },
        query: { attempt },
      });
      const log = found.log?.trimEnd() ?? '';
      const error = found.attempt.error?.trim() ?? '';
      cli.print(found, () => plain([log, log.includes(error) ? '' : error].filter(Boolean).join('\n\n')));
      if (found.log === null)
        cli.note(
          `No log is stored for attempt ${found.attempt.number}. A log is stored once Livy reports that the batch has ended.`,
        );
    });
}
