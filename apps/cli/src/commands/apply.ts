import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { loadDefinitions } from '../definitions/load';
import { storeDefinitions } from '../definitions/store';
import { reasonOption, varsOption } from '../options';
import { table } from '../text';

export function registerApply(program: Command, cli: Cli): void {
  program
    .command('apply')
    .description('upload pipeline definitions, and store a new version of each that has changed')
    .argument('<path...>', 'YAML files, or folders of them')
    .addOption(varsOption())
    .addOption(reasonOption())
    .action(async (paths: string[], options: { vars?: string; reason?: string }) => {
      const set = loadDefinitions(paths, options.vars);
      const items = await storeDefinitions(cli, connect(cli), set, options.reason);
      cli.print({ items }, () =>
        table(
          [],
          items.map(({ name, version, changed }) => [
            name,
            `version ${version}`,
            changed ? 'stored' : 'unchanged',
          ]),
        ),
      );
    });
}
