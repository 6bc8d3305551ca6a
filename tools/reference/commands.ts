/** The sections of docs/reference/commands.md, from what `--help` prints. */
import { Argument, Command, type Option } from 'commander';
import { Cli } from '../../apps/cli/src/cli';
import { COMMANDS } from '../../apps/cli/src/command-list';
import { anyOf, code, paragraphs, table } from './markdown';

/** Help texts are written as commander's own are, with no capital and no full stop. */
const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);

function row(input: Argument | Option): string[] {
  const isArgument = input instanceof Argument;
  const name = isArgument ? input.name() : input.flags;
  if (!input.description) throw new Error(`"${name}" of a command has no description. Give it one.`);
  const notes = [
    !isArgument && input.mandatory && 'required',
    input.argChoices && anyOf(input.argChoices.map(code)),
    input.defaultValue !== undefined && `default: ${code(String(input.defaultValue))}`,
  ].filter(Boolean);
  return [code(name), capitalized(input.description) + (notes.length > 0 ? ` (${notes.join('; ')})` : '')];
}

/** A command that has subcommands does nothing itself. */
function sections(command: Command, parents: string[] = []): string[] {
  const words = [...parents, command.name()];
  if (command.commands.length > 0) return command.commands.flatMap((child) => sections(child, words));
  const rows = [...command.registeredArguments, ...command.options].map(row);
  const usage = ['flintwheel', ...words, command.usage()].join(' ');
  return [
    `### ${words.join(' ')}`,
    `${capitalized(command.description())}.`,
    code(command.options.length > 0 ? usage : usage.replace(' [options]', '')),
    rows.length > 0 ? table(['Argument or option', 'Meaning'], rows) : '',
  ];
}

export async function commandsReference(): Promise<string> {
  const parts: string[] = [];
  for (const [heading, entries] of Object.entries(COMMANDS)) {
    const group = new Command();
    for (const [, load] of entries) (await load())(group, new Cli());
    parts.push(`## ${heading.replace(/:$/, '')}`, ...group.commands.flatMap((command) => sections(command)));
  }
  return paragraphs(parts);
}
