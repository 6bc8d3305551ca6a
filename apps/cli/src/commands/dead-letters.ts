import { setTimeout as sleep } from 'node:timers/promises';
import {
  type DeadLetterView,
  dropDeadLetter,
  getDeadLetter,
  listDeadLetters,
  replayDeadLetter,
} from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { wholeNumber } from '../options';
import { count, formatInstant, plain, stateCell, table } from '../text';

const POLL_MS = 250;
const REPLAY_POLLS = 120;

export function registerDeadLetters(program: Command, cli: Cli): void {
  const letters = program
    .command('dead-letters')
    .description('list, show, replay or drop the Kafka messages that could not be handled');

  letters
    .command('list', { isDefault: true })
    .description('list the Kafka messages that could not be handled, newest first')
    .option('-n, --limit <count>', 'show at most this many', wholeNumber(1, 1000), 50)
    .option('--after <id>', 'show the next page: the dead letters older than this id')
    .action(async ({ limit, after }: { limit: number; after?: string }) => {
      const list = await connect(cli).call(listDeadLetters, { query: { limit, after } });
      cli.print(list, () => (list.items.length > 0 ? letterTable(list.items) : 'No dead letters.'));
      if (list.next !== null) cli.note(`There are more. Add --after ${list.next} for them.`);
    });

  letters
    .command('show')
    .description('print a dead letter with its message')
    .argument('<id>', 'the id of the dead letter')
    .action(async (id: string) => {
      const letter = await connect(cli).call(getDeadLetter, { params: { id } });
      const message = Buffer.from(letter.valueBase64 ?? '', 'base64').toString();
      cli.print(letter, () => `${letterTable([letter])}\n\n${plain(message)}`);
    });

  letters
    .command('replay')
    .description('handle a dead letter again, and exit with 1 unless that works within 30 seconds')
    .argument('<id>', 'the id of the dead letter')
    .action(async (id: string) => {
      const api = connect(cli);
      let letter = await api.call(replayDeadLetter, { params: { id } });
      for (let polls = 0; letter.state === 'replaying' && polls < REPLAY_POLLS; polls++) {
        await sleep(POLL_MS);
        letter = await api.call(getDeadLetter, { params: { id } });
      }
      cli.print(letter, () => letterTable([letter]));
      if (letter.state === 'replayed') return;
      cli.markFailed();
      cli.note(
        letter.state === 'dead'
          ? 'It still cannot be handled. Remove the cause, and replay it again.'
          : 'Its consumer has not taken it yet, and will. Check that the service is running.',
      );
    });

  letters
    .command('drop')
    .description('delete a dead letter for good, even if it waits to be replayed')
    .argument('<id>', 'the id of the dead letter')
    .action(async (id: string) => {
      const letter = await connect(cli).call(dropDeadLetter, { params: { id } });
      cli.print(letter, () => `Dropped dead letter ${letter.id}.`);
    });
}

const letterTable = (letters: DeadLetterView[]) =>
  table(
    ['ID', 'STATE', 'CREATED', 'CONSUMER', 'TOPIC/PARTITION@OFFSET', 'REASON'],
    letters.map(({ id, state, createdAt, consumer, topic, partition, offset, reason, failedReplays }) => [
      id,
      stateCell(state),
      formatInstant(createdAt),
      consumer,
      `${topic}/${partition}@${offset}`,
      failedReplays > 0 ? `${reason} (after ${count(failedReplays, 'failed replay')})` : reason,
    ]),
  );
