/** What has not run: partitions that lack inputs, and ticks that were skipped. */
import { type AwaitedPartition, listAwaited, listSkippedTicks } from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { limitOption, noteMore, someOf } from '../runs/lists';
import { partitionOf } from '../runs/describe';
import { formatInstant, formatParams, oneLine, table } from '../text';

const lacksOf = ({ lacks, lackCount, paused }: AwaitedPartition) =>
  lackCount === 0
    ? `nothing; ${paused ? 'its pipeline is paused' : 'it is about to start'}`
    : someOf(lacks.map(partitionOf), lackCount);

export function registerWaiting(program: Command, cli: Cli): void {
  program
    .command('waiting')
    .description('list the partitions that have no run yet because an input is missing')
    .argument('[pipeline]', "only this pipeline's partitions")
    .addOption(limitOption())
    .action(async (pipeline: string | undefined, { limit }: { limit: number }) => {
      const list = await connect(cli).call(listAwaited, { query: { pipeline, limit } });
      const rows = list.items.map((item) => [partitionOf(item), formatInstant(item.since), lacksOf(item)]);
      cli.print(list, () =>
        rows.length > 0 ? table(['PARTITION', 'SINCE', 'LACKS'], rows) : 'No partition waits for a run.',
      );
      noteMore(cli, list);
    });
}

export function registerSkipped(program: Command, cli: Cli): void {
  program
    .command('skipped')
    .description('list the scheduled times that started no run, and the requests that are held back')
    .argument('<pipeline>', 'the name of the pipeline')
    .addOption(limitOption())
    .action(async (name: string, { limit }: { limit: number }) => {
      const list = await connect(cli).call(listSkippedTicks, { params: { name }, query: { limit } });
      const held = list.held.map(({ dueAt, params, trigger }) => [
        formatInstant(dueAt),
        '',
        1,
        formatParams(params),
        trigger === 'kafka'
          ? "held until the pipeline is resumed, or the partition's active run ends"
          : "held until the partition's active run ends",
      ]);
      const skipped = list.items.map(({ firstAt, lastAt, count, params, reason }) => [
        formatInstant(firstAt),
        lastAt === firstAt ? '' : formatInstant(lastAt),
        count ?? 'many',
        params ? formatParams(params) : 'all',
        reason,
      ]);
      const rows = [...held, ...skipped];
      cli.print(list, () =>
        rows.length > 0
          ? table(['FROM', 'TO', 'TICKS', 'PARTITIONS', 'REASON'], rows)
          : 'No tick was skipped.',
      );
      const remedy = list.items.find((item) => item.remedy)?.remedy;
      if (remedy) cli.note(`To run the latest of these: ${oneLine(remedy)}`);
      if (list.next) cli.note('There are more. Raise --limit to see them.');
    });
}
