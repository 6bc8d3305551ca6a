import { setTimeout as sleep } from 'node:timers/promises';
import {
  type ApiClient,
  explainRun,
  getRun,
  listStale,
  type RepairResult,
  type RunView,
} from '@flintwheel/api';
import { type StalePartition, startRepair } from '@flintwheel/api';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { reasonOption } from '../options';
import { partitionOf } from '../runs/describe';
import { explainFailure, waitOption } from '../runs/follow';
import { limitOption, noteMore, someOf } from '../runs/lists';
import { patiently } from '../runs/patience';
import { count, formatInstant, oneLine, paintState, table } from '../text';

const POLL_MS = 300;
/** Between two runs, one may seem to need a person for a moment. */
const STUCK_LOOKS = 8;
const MAX_ROWS = 200;

const scopeOf = (pipeline: string | undefined, downstream = false) => ({
  pipeline,
  downstream: String(downstream),
});

const because = ({ causes, causeCount }: StalePartition) =>
  someOf(
    causes.map(
      (cause) =>
        `${partitionOf(cause)} ${cause.replacedAt ? `was replaced at ${formatInstant(cause.replacedAt)}` : 'is stale'}`,
    ),
    causeCount,
  );

export function registerStale(program: Command, cli: Cli): void {
  program
    .command('stale')
    .description('list the stale partitions: those whose input data was replaced after they read it')
    .argument('[pipeline]', "only this pipeline's partitions, and the stale ones that they read")
    .option('--downstream', 'also those of the pipelines that read it')
    .addOption(limitOption())
    .action(
      async (
        pipeline: string | undefined,
        { limit, downstream }: { limit: number; downstream?: boolean },
      ) => {
        const list = await connect(cli).call(listStale, {
          query: { ...scopeOf(pipeline, downstream), limit },
        });
        const rows = list.items.map((item) => [partitionOf(item), because(item), item.activeRunId]);
        cli.print(list, () =>
          rows.length > 0 ? table(['PARTITION', 'STALE BECAUSE', 'ACTIVE RUN'], rows) : 'Nothing is stale.',
        );
        noteMore(cli, list);
        if (list.items.some(({ activeRunId }) => !activeRunId))
          cli.note(
            oneLine(
              `Next: flintwheel repair ${pipeline ?? ''}${downstream ? ' --downstream' : ''}`.trimEnd(),
            ),
          );
      },
    );
}

export function registerRepair(program: Command, cli: Cli): void {
  program
    .command('repair')
    .description('run each stale partition again, once and in dependency order')
    .argument('[pipeline]', "only this pipeline's partitions, and the stale ones that they read")
    .option('--downstream', 'also those of the pipelines that read it')
    .option('--dry-run', 'list what would run and why, and start nothing')
    .addOption(reasonOption())
    .addOption(waitOption('all runs succeed, or one does not').conflicts('dryRun'))
    .action(
      async (
        pipeline: string | undefined,
        {
          dryRun = false,
          downstream,
          reason,
          wait,
        }: { dryRun?: boolean; downstream?: boolean; reason?: string; wait?: boolean },
      ) => {
        const api = connect(cli);
        const result = await api.call(
          startRepair,
          { body: { pipeline, downstream, dryRun, reason } },
          { timeoutMs: 0 },
        );
        const stopped = wait ? await follow(cli, api, result) : undefined;
        cli.print(result, () => describe(result));
        for (const line of summarize(result, wait && !stopped ? 'repaired' : 'being repaired'))
          cli.note(line);
        if (result.items.some(({ problem }) => problem)) cli.markFailed();
        if (stopped) await explainFailure(cli, api, stopped);
        else if (wait) await checkNothingIsLeft(cli, api, scopeOf(pipeline, downstream));
      },
    );
}

/** A run that began before the correction succeeds, and leaves its partition stale. */
async function checkNothingIsLeft(
  cli: Cli,
  api: ApiClient,
  scope: ReturnType<typeof scopeOf>,
): Promise<void> {
  const { total } = await patiently(() => api.call(listStale, { query: { ...scope, limit: 1 } }));
  if (total === 0) return;
  cli.note(`Still stale: ${count(total, 'partition')}. See \`flintwheel stale\`.`);
  cli.markFailed();
}

function describe({ items, dryRun }: RepairResult): string {
  if (items.length === 0) return '';
  const rows = items
    .slice(0, MAX_ROWS)
    .map((item) => [partitionOf(item), because(item), item.problem ?? item.runId]);
  const more = items.length > MAX_ROWS ? `\n… and ${items.length - MAX_ROWS} more; --json lists all.` : '';
  return table(['PARTITION', 'STALE BECAUSE', dryRun ? '' : 'RUN'], rows) + more;
}

function summarize(result: RepairResult, state: string): string[] {
  const { items, dryRun, activeRunIds, remaining, elsewhere, obsolete } = result;
  const active = activeRunIds.length;
  const runs = items.filter(({ problem }) => !problem).length;
  const lines = [
    runs > 0
      ? `${count(runs, 'partition')} ${dryRun ? 'would run again, in this order' : state}.`
      : items.length + active === 0 && 'Nothing to repair.',
    runs < items.length && `${count(items.length - runs, 'stale partition')} cannot run now.`,
    obsolete > 0 &&
      `Passed over, as the parameters have changed since: ${count(obsolete, 'stale partition')}.`,
    active > 0 &&
      `Left alone, with a run already active: ${count(active, 'stale partition')}. See \`flintwheel stale\`.`,
    remaining > 0 &&
      `Over the limit of one repair: ${count(remaining, 'partition')}. Repeat the command for those.`,
    elsewhere > 0 &&
      `In other pipelines: ${count(elsewhere, 'stale partition')}. \`flintwheel repair\` takes all.`,
  ];
  return lines.filter((line) => line !== false);
}

/** Gives the first run that does not succeed, or waits for a person, as those behind it may wait for it for ever. */
async function follow(
  cli: Cli,
  api: ApiClient,
  { items, activeRunIds }: RepairResult,
): Promise<RunView | undefined> {
  const ids = [...items.flatMap(({ runId }) => runId ?? []), ...activeRunIds];
  for (const [index, id] of ids.entries()) {
    for (let told = '', stuckLooks = 0; ; await sleep(POLL_MS)) {
      const run = await patiently(() => api.call(getRun, { params: { id } }));
      const line = `[${index + 1}/${ids.length}] ${partitionOf(run)}  ${paintState(run.state)}  ${oneLine(run.reason ?? '')}`;
      if (line !== told) cli.note((told = line).trimEnd());
      if (run.state === 'succeeded') break;
      if (run.state !== 'waiting' && run.state !== 'running') return run;
      const why =
        run.state === 'waiting' && (await patiently(() => api.call(explainRun, { params: { id } })));
      stuckLooks = why && why.remedy ? stuckLooks + 1 : 0;
      if (stuckLooks === STUCK_LOOKS) return run;
    }
  }
  return undefined;
}
