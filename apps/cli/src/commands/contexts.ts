import { type ContextView, drainContext, listContexts } from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { count, formatInstant, table } from '../text';

export function registerContexts(program: Command, cli: Cli): void {
  const keeper = () => connect(cli, 'FLINTWHEEL_KEEPER_URL');
  const contexts = program.command('contexts').description('list the shared Spark contexts, or replace one');
  contexts
    .command('list', { isDefault: true })
    .description('list the Spark contexts that run SQL and checks, and those that ended in the last hour')
    .action(async () => {
      const list = await keeper().call(listContexts, {});
      cli.print(list, () => contextTable(list.items));
    });
  contexts
    .command('drain')
    .description('replace a context: it takes no new sessions, and stops when its last one has left')
    .argument('<id>', "the context's id, or its name in Livy")
    .action(async (given: string) => {
      const id = given.replace(/^flintwheel-context-/, '');
      const drained = await keeper().call(drainContext, { params: { id } });
      const rest =
        drained.seats > 0
          ? `It ends after its ${count(drained.seats, 'session')}.`
          : 'It has none, and so ends.';
      cli.print(drained, () => `Context ${id} takes no new session. ${rest}`);
    });
}

function contextTable(contexts: ContextView[]): string {
  if (contexts.length === 0) return 'No context is running. One starts when SQL or a check needs it.';
  return table(
    [
      'CONTEXT',
      'STATE',
      'CLUSTER',
      'USER',
      'QUEUE',
      'SESSIONS',
      'JARS',
      'REQUESTED',
      'APPLICATION',
      'REASON',
    ],
    contexts.map(({ id, state, cluster, proxyUser, queue, seats, jars, requestedAt, appId, reason }) => [
      ...[id, state, cluster, proxyUser, queue],
      ...[seats, jars.length, formatInstant(requestedAt), appId, reason],
    ]),
  );
}
