import {
  deletePipeline,
  getPipeline,
  listHistory,
  listPipelines,
  pausePipeline,
  type PipelineSummary,
  resumePipeline,
} from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { BadInput } from '../failure';
import { ordinal, reasonOption } from '../options';
import { limitOption } from '../runs/lists';
import { formatInstant, formatParams, oneLine, plain, stateCell, table } from '../text';

export function registerPipelines(program: Command, cli: Cli): void {
  program
    .command('pipelines')
    .description('list the pipelines, or print the definition of one')
    .argument('[pipeline]', 'the pipeline whose definition to print')
    .option('--version <number>', 'print this version (default: the latest)', ordinal)
    .action(async (name: string | undefined, { version }: { version?: number }) => {
      if (name !== undefined) {
        const pipeline = await connect(cli).call(getPipeline, { params: { name }, query: { version } });
        cli.print(pipeline, () => plain(pipeline.source).trimEnd());
        if (!cli.json && Object.keys(pipeline.vars).length > 0)
          cli.note(oneLine(`Its vars, as applied: ${formatParams(pipeline.vars)}`));
        return;
      }
      if (version !== undefined) throw new BadInput('--version needs the name of a pipeline.');
      const list = await connect(cli).call(listPipelines, {});
      cli.print(list, () =>
        list.items.length > 0
          ? pipelineTable(list.items)
          : 'No pipelines. Add one with `flintwheel apply FILE`.',
      );
    });
}

const registerSwitch =
  (verb: string, description: string, endpoint: typeof pausePipeline) => (program: Command, cli: Cli) => {
    program
      .command(verb)
      .description(description)
      .argument('<pipeline>', 'the name of the pipeline')
      .addOption(reasonOption())
      .action(async (name: string, { reason }: { reason?: string }) => {
        const pipeline = await connect(cli).call(endpoint, { params: { name }, body: { reason } });
        cli.print(pipeline, () => pipelineTable([pipeline]));
      });
  };

export const registerPause = registerSwitch(
  'pause',
  'stop schedules, inputs and Kafka messages from starting runs of a pipeline',
  pausePipeline,
);
export const registerResume = registerSwitch('resume', 'undo the pause of a pipeline', resumePipeline);

export function registerHistory(program: Command, cli: Cli): void {
  program
    .command('history')
    .description('list who did what to a pipeline and its runs, newest first')
    .argument('<pipeline>', 'the name of the pipeline')
    .addOption(limitOption())
    .action(async (name: string, { limit }: { limit: number }) => {
      const list = await connect(cli).call(listHistory, { params: { name }, query: { limit } });
      const rows = list.items.map(({ at, caller, deed, run, reason }) => [
        formatInstant(at),
        caller,
        deed,
        run?.id,
        reason,
      ]);
      cli.print(list, () =>
        rows.length > 0 ? table(['WHEN', 'WHO', 'WHAT', 'RUN', 'WHY'], rows) : 'No history.',
      );
      if (list.next) cli.note('There is more. Raise --limit to see it.');
    });
}

export function registerDelete(program: Command, cli: Cli): void {
  program
    .command('delete')
    .description('delete a pipeline that has no active run, and that no other pipeline waits for')
    .argument('<pipeline>', 'the name of the pipeline')
    .action(async (name: string) => {
      const deleted = await connect(cli).call(deletePipeline, { params: { name } });
      cli.print(deleted, () => `Deleted ${oneLine(deleted.name)}.`);
    });
}

const pipelineTable = (pipelines: PipelineSummary[]) =>
  table(
    ['PIPELINE', 'VERSION', 'STATE', 'JOBS', 'PARAMS', 'SCHEDULE', 'WAITS FOR', 'OWNER'],
    pipelines.map(({ name, version, paused, jobs, params, schedule, inputs, owner }) => [
      name,
      version,
      stateCell(paused ? 'paused' : 'active'),
      jobs,
      params.join(', '),
      schedule,
      inputs.join(', '),
      owner,
    ]),
  );
