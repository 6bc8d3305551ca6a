import { listPools, type PoolView, setPool } from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { wholeNumber } from '../options';
import { table } from '../text';

export function registerPools(program: Command, cli: Cli): void {
  const pools = program.command('pools').description('list the pools, or set the size of one');
  pools
    .command('list', { isDefault: true })
    .description('list the pools, which limit how many jobs run at once')
    .action(async () => {
      const list = await connect(cli).call(listPools, {});
      cli.print(list, () => poolTable(list.items));
    });
  pools
    .command('set')
    .description('set how many jobs of a pool may run at once')
    .argument('<name>', 'the name of the pool, which is created if it is new')
    .argument('<size>', 'the number of jobs; with 0, its jobs stay queued', wholeNumber(0, 100_000))
    .action(async (name: string, size: number) => {
      const pool = await connect(cli).call(setPool, { params: { name }, body: { size } });
      cli.print(pool, () => poolTable([pool]));
    });
}

const poolTable = (pools: PoolView[]) =>
  table(
    ['POOL', 'SIZE', 'IN USE', 'QUEUED'],
    pools.map(({ name, size, open, queued }) => [name, size, open, queued]),
  );
