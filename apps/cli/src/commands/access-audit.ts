import { type AuditEntryView, type AuditFilter, listAudit } from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { wholeNumber } from '../options';
import { notEmpty, parseSince } from '../runs/select';
import { formatInstant, formatParams, style, table } from '../text';

export function registerAudit(program: Command, cli: Cli): void {
  program
    .command('audit')
    .description('show the audit log of who did what, newest first')
    .option('--caller <name>', 'only calls by this token or person', notEmpty)
    .option('--about <name>', 'only calls about this pipeline, run id, pool, session or token', notEmpty)
    .option('--since <when>', 'only calls since this time: 12h (ago), or 2026-12-30 (UTC)', (text) =>
      parseSince(text, cli.now()),
    )
    .option('--refused', 'only calls that were refused or failed')
    .option('-n, --limit <count>', 'show at most this many calls', wholeNumber(1, 1000), 50)
    .option('--after <id>', 'show the next page: the calls older than this id')
    .action(async ({ refused, ...filter }: AuditFilter) => {
      const query = { ...filter, refused: refused ? 'true' : undefined };
      const list = await connect(cli).call(listAudit, { query });
      cli.print(list, () => (list.items.length > 0 ? entryTable(list.items) : 'No such calls.'));
      if (list.next !== null) cli.note(`There are more. Add --after ${list.next} for them.`);
    });
}

const entryTable = (entries: AuditEntryView[]) =>
  table(
    ['ID', 'AT', 'CALLER', 'STATUS', 'CALL', 'ABOUT'],
    entries.map(({ id, at, caller, via, status, method, path, target, result }) => {
      const steps = path.split(method === 'KAFKA' ? /[/@]/ : '/');
      const facts = Object.entries({ ...target, ...result }).filter(
        ([name, value]) => name.includes('.') || !steps.includes(value),
      );
      return [
        id,
        formatInstant(at),
        // The issuer chooses these names, so one could be the same as a token's.
        via === 'oidc' ? `oidc:${caller}` : (caller ?? '-'),
        { text: String(status ?? '?'), paint: status !== null && status < 400 ? style.green : style.red },
        `${method} ${path}`,
        formatParams(Object.fromEntries(facts)),
      ];
    }),
  );
