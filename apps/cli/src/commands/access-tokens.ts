import {
  createToken,
  getMe,
  listTokens,
  revokeToken,
  type Role,
  ROLES,
  type TokenView,
} from '@flintwheel/api';
import { type Command, Option } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { notEmpty } from '../runs/select';
import { formatInstant, oneLine, table } from '../text';

export function registerWhoami(program: Command, cli: Cli): void {
  program
    .command('whoami')
    .description('show the name and the role of your token')
    .action(async () => {
      const me = await connect(cli).call(getMe, {});
      cli.print(me, () => `${oneLine(me.name)} (${oneLine(me.role)})`);
    });
}

export function registerTokens(program: Command, cli: Cli): void {
  const tokens = program.command('tokens').description('list, create or revoke named tokens');

  tokens
    .command('list', { isDefault: true })
    .description('list the named tokens')
    .action(async () => {
      const list = await connect(cli).call(listTokens, {});
      cli.print(list, () => (list.items.length > 0 ? tokenTable(list.items) : 'No named tokens.'));
    });

  tokens
    .command('create')
    .description('create a token and print it; it cannot be shown again')
    .argument('<name>', 'a name for the person or system that will use the token')
    .addOption(new Option('--role <role>', 'what the token may do').choices(ROLES).default('viewer'))
    .option('--expires-in <duration>', 'how long the token is valid, such as 90d (default: for ever)')
    .action(async (name: string, { role, expiresIn }: { role: Role; expiresIn?: string }) => {
      const made = await connect(cli).call(createToken, { body: { name, role, expiresIn } });
      cli.print(made, () => oneLine(made.token));
      const end = made.expiresAt ? `expires at ${formatInstant(made.expiresAt)}` : 'never expires';
      cli.note(`The token ${name} has the role ${role}, and ${end}. Keep it now: it cannot be shown again.`);
    });

  tokens
    .command('revoke')
    .description('revoke a token, at once and on every service')
    .argument('<name>', "the token's name, as `flintwheel tokens` shows it", notEmpty)
    .action(async (name: string) => {
      const token = await connect(cli).call(revokeToken, { params: { name } });
      cli.print(token, () => tokenTable([token]));
    });
}

const tokenTable = (tokens: TokenView[]) =>
  table(
    ['NAME', 'ROLE', 'STATE', 'CREATED', 'BY', 'EXPIRES', 'LAST USED'],
    tokens.map(({ name, role, state, createdAt, createdBy, expiresAt, lastUsedAt }) => [
      name,
      role,
      state,
      formatInstant(createdAt),
      createdBy,
      expiresAt ? formatInstant(expiresAt) : 'never',
      lastUsedAt ? formatInstant(lastUsedAt) : 'never',
    ]),
  );
