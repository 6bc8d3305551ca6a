import { Command, CommanderError } from 'commander';
import { Cli } from './cli';
import { COMMANDS } from './command-list';
import { BadInput, describeFailure } from './failure';
import { plain, style } from './text';

/** Runs one command line and sets the exit code: 0 done, 1 the work failed, 2 bad input. */
export async function runCli(args: string[]): Promise<void> {
  const cli = new Cli();
  const program = new Command('flintwheel')
    .description('Runs pipelines of Spark jobs through Apache Livy.')
    .option('--json', 'print the result, or the error, as one JSON document')
    .option(
      '--data-dir <folder>',
      'where `flintwheel dev` keeps its data and settings (default: .flintwheel)',
    )
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined })
    .exitOverride()
    .on('option:json', () => (cli.json = true))
    .on('option:data-dir', (folder: string) => (cli.dataDir = folder));
  try {
    await addCommands(program, cli, args);
    await program.parseAsync(args, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return;
    const failure = describeFailure(error instanceof CommanderError ? usageError(error, program) : error);
    process.exitCode = failure.exitCode;
    if (cli.json) cli.print({ error: failure }, () => '');
    cli.note(`${style.red('error:')} ${plain(failure.message)}`);
  }
}

async function addCommands(program: Command, cli: Cli, args: string[]): Promise<void> {
  const all = Object.entries(COMMANDS).flatMap(([heading, entries]) =>
    entries.map(([name, load]) => ({ heading, name, load })),
  );
  const asked = all.filter(({ name }) => name === args[0]);
  for (const { heading, load } of asked.length > 0 ? asked : all) {
    (await load())(program.commandsGroup(heading), cli);
  }
}

function usageError({ code, message }: CommanderError, program: Command): BadInput {
  const pathFrom = (parent: Command, [name, ...rest]: string[]): string[] => {
    const known = parent.commands.find((command) => command.name() === name);
    return known ? [known.name(), ...pathFrom(known, rest)] : [];
  };
  const cause = code === 'commander.help' ? 'no command was given' : message.replace(/^error: /, '');
  return new BadInput(
    `${cause}\nSee \`${['flintwheel', ...pathFrom(program, program.args)].join(' ')} --help\`.`,
  );
}
