import { createRequire } from 'node:module';
import type { SparkServerName } from '@flintwheel/local-stack';
import { SERVICE_NAMES, type ServiceName } from '@flintwheel/service';
import { Argument, type Command } from 'commander';
import type { Cli } from '../cli';
import type { SparkFlags } from '../dev/serve-spark';
import { BadInput } from '../failure';

export function registerServe(program: Command, cli: Cli): void {
  program
    .command('serve')
    .description('run a service, Livy or the metastore on PORT, or all four services on PORT and up')
    .addArgument(
      new Argument('<service>', 'what to run').choices([...SERVICE_NAMES, 'all', 'livy', 'metastore']),
    )
    .option('--all-interfaces', 'let other machines reach livy or metastore, without any credentials')
    .option('--install-only', 'download what livy or metastore needs, and start nothing')
    .action(async (service: ServiceName | 'all' | SparkServerName, flags: SparkFlags) => {
      if (service === 'livy' || service === 'metastore')
        return (await import('../dev/serve-spark')).serveSpark(cli, service, flags);
      if (flags.allInterfaces || flags.installOnly)
        throw new BadInput('--all-interfaces and --install-only are for livy and metastore only.');
      process.env.FLINTWHEEL_DATA_DIR = cli.dataDir;
      if (service === 'all') return (await import('../dev/serve-all')).serveAll(cli);
      // The service's bundle, which lies beside the CLI's, takes this process over. Every signal and
      // the exit code are then its own.
      createRequire(__filename)(`../${service}/main.cjs`);
    });
}
