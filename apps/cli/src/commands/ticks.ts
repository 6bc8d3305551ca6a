import { type Tick, ticksAfter } from '@flintwheel/pipeline';
import { type Command, InvalidArgumentError } from 'commander';
import { DateTime } from 'luxon';
import type { Cli } from '../cli';
import { loadOne } from '../definitions/load';
import { BadInput } from '../failure';
import { varsOption, wholeNumber } from '../options';
import { count, formatInstant, formatParams, table } from '../text';

const MAX_TICKS = 10_000;
const MAX_PARTITIONS = 200_000;

function instant(text: string): Date {
  const time = DateTime.fromISO(text.replace(' ', 'T'), { zone: 'UTC' });
  if (time.isValid && /^[1-9]\d{3}-/.test(text)) return time.toJSDate();
  throw new InvalidArgumentError(
    'Write a date or a time, such as 2026-12-30T14:00Z. Without an offset it is UTC.',
  );
}

export function registerTicks(program: Command, cli: Cli): void {
  program
    .command('ticks')
    .description('show when a schedule will next fire and for which partitions, without a server')
    .argument('<file>', "the pipeline's definition file")
    .option('--after <instant>', 'start after this date or time (default: now)', instant)
    .option('--count <number>', 'show this many ticks', wholeNumber(1, MAX_TICKS), 10)
    .addOption(varsOption())
    .action((file: string, options: { after?: Date; count: number; vars?: string }) => {
      const { definition } = loadOne(file, options.vars);
      const { name, schedule } = definition;
      if (!schedule)
        throw new BadInput(`${name} has no schedule. Add one, as in schedule: { cron: "30 2 * * *" }.`);

      const ticks: Tick[] = [];
      for (const tick of ticksAfter(definition, options.after ?? cli.now())) {
        if (tick.params.length * options.count > MAX_PARTITIONS)
          throw new BadInput(
            `Each tick has ${count(tick.params.length, 'partition')}. Ask for fewer with --count.`,
          );
        if (ticks.push(tick) === options.count) break;
      }
      const local = (at: string) =>
        DateTime.fromISO(at, { zone: schedule.timezone }).setLocale('en').toFormat('ccc yyyy-MM-dd HH:mm ZZ');
      const items = ticks.flatMap(({ at, params }) =>
        params.map((one) => ({ at: at.toISOString(), params: one })),
      );
      cli.print(items, () =>
        table(
          ['TICK', `IN ${schedule.timezone}`, 'PARTITION'],
          items.map(({ at, params }) => [formatInstant(at), local(at), formatParams(params)]),
        ),
      );
    });
}
