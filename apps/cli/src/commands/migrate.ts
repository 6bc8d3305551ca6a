import { databaseSettings, migrate } from '@flintwheel/database';
import { describeError, readSettings } from '@flintwheel/service';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { requireSetting } from '../connect';

export function registerMigrate(program: Command, cli: Cli): void {
  program
    .command('migrate')
    .description("create or upgrade Flintwheel's tables in the database at DATABASE_URL")
    .action(async () => {
      const given = { DATABASE_URL: requireSetting(cli, 'DATABASE_URL') };
      const { DATABASE_URL: url } = readSettings(databaseSettings, given);
      const applied = await migrate(url).catch((error: unknown) => {
        throw new Error(`Cannot migrate the Postgres database at DATABASE_URL: ${describeError(error)}`);
      });
      cli.print(
        { applied },
        () => applied.map((name) => `Applied ${name}`).join('\n') || 'The database is up to date.',
      );
    });
}
