import { planRecovery, recover, type Recovery } from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { count, formatInstant, formatParams, oneLine, stateCell, table } from '../text';

/** It reads all that Kafka has had since the backup. */
const PATIENCE_MS = 3_600_000;

export function registerRecover(program: Command, cli: Cli): void {
  program
    .command('recover')
    .description('after restoring the database, put back the runs since the backup, and resume work')
    .option('--dry-run', 'list those runs, and change nothing')
    .action(async ({ dryRun = false }: { dryRun?: boolean }) => {
      const recovery = await connect(cli).call(
        dryRun ? planRecovery : recover,
        {},
        { timeoutMs: PATIENCE_MS },
      );
      cli.print(recovery, () => describe(recovery));
      cli.warn(recovery.warnings);
      if (recovery.held !== null && !recovery.released)
        cli.note('Nothing was changed. `flintwheel recover` does this, and lets the work go on.');
    });
}

function describe({ held, released, wholeUntil, runCount, runs, strayBatches, triggers }: Recovery): string {
  if (held === null) return 'The database is not known to be behind, and no work is held.';
  const lines = runs.flatMap(({ id, pipeline, params, state, jobs, problem }) => [
    [id, `${pipeline} ${formatParams(params)}`, '', stateCell(state), problem && `not put back: ${problem}`],
    ...jobs.map((job) => ['', '', job.name, stateCell(job.state), [job.attemptId, job.appId].join(' ')]),
  ]);
  const will = released ? '' : 'to be ';
  const since = wholeUntil ? ` since ${formatInstant(wholeUntil)}` : '';
  return [
    `The work ${released ? 'was' : 'is'} held, because ${oneLine(held)}.`,
    `${count(runCount, 'run')} changed${since}, ${will}put back${runCount > runs.length ? `. The first ${runs.length}` : ''}${runs.length > 0 ? ':' : '.'}`,
    runs.length > 0 && table(['RUN', 'PARTITION', 'JOB', 'STATE', 'ATTEMPT'], lines),
    strayBatches.length > 0 && `Batches of no run that can be put back, ${will}stopped and deleted:`,
    strayBatches.length > 0 &&
      table(
        ['CLUSTER', 'BATCH', 'STATE', 'APPLICATION'],
        strayBatches.map(({ cluster, name, state, appId }) => [cluster, name, state, appId]),
      ),
    `${count(triggers, 'Kafka trigger')} ${will}read again. Each gets a run, unless one has answered it.`,
    released && 'The work goes on.',
  ]
    .filter(Boolean)
    .join('\n');
}
