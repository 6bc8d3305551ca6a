/** For lists that show only their beginning. */
import { Option } from 'commander';
import type { Cli } from '../cli';
import { wholeNumber } from '../options';

export const limitOption = (): Option =>
  new Option('--limit <number>', 'show at most this many').argParser(wholeNumber(1, 1000)).default(100);

export const someOf = (some: string[], total: number): string =>
  some.join('; ') +
  (total > some.length ? `; and ${(total - some.length).toLocaleString('en-US')} more` : '');

export function noteMore(cli: Cli, { items, total }: { items: unknown[]; total: number }): void {
  if (total > items.length)
    cli.note(`These are the first ${items.length} of ${total.toLocaleString('en-US')}.`);
}
