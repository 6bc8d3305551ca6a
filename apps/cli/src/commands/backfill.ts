import { createInterface } from 'node:readline/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type ApiClient,
  type BackfillRequest,
  type BackfillView,
  cancelBackfill,
  getBackfill,
  type ResponseOf,
} from '@flintwheel/api';
import { listBackfills, MAX_UNCONFIRMED_PARTITIONS, planBackfill, startBackfill } from '@flintwheel/api';
import { type Command, Option } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { BadInput } from '../failure';
import { type ParamLists, paramOption, reasonOption } from '../options';
import { waitOption } from '../runs/follow';
import { limitOption, noteMore } from '../runs/lists';
import { patiently } from '../runs/patience';
import { count, formatInstant, formatParams, oneLine, stateCell, table } from '../text';

const POLL_MS = 500;
const STUCK_LOOKS = 8;

interface Options extends Pick<BackfillRequest, 'from' | 'to' | 'order'> {
  param?: ParamLists;
  onlyMissing?: boolean;
  dryRun?: boolean;
  yes?: boolean;
  reason?: string;
  wait?: boolean;
}

const UNTIL_SETTLED = 'the backfill has ended or needs a person';

export function registerBackfill(program: Command, cli: Cli): void {
  program
    .command('backfill')
    .description('run a pipeline for a range of dates or times, at a lower priority than other runs')
    .argument('<pipeline>', 'the name of the pipeline')
    .requiredOption('--from <time>', 'the first value of the time parameter')
    .requiredOption('--to <time>', 'the last value of the time parameter, which is included')
    .addOption(paramOption('run only this value of another parameter; repeat it for several'))
    .addOption(
      new Option('--order <first>', 'which end runs first').choices(['oldest', 'newest']).default('oldest'),
    )
    .option('--only-missing', 'skip the partitions that have succeeded')
    .option('--dry-run', 'list the partitions, and start nothing')
    .option('-y, --yes', `skip the confirmation above ${count(MAX_UNCONFIRMED_PARTITIONS, 'partition')}`)
    .addOption(reasonOption())
    .addOption(waitOption(UNTIL_SETTLED).conflicts('dryRun'))
    .action(
      async (
        pipeline: string,
        { from, to, order, param, onlyMissing, dryRun, yes, reason, wait }: Options,
      ) => {
        const api = connect(cli);
        const body = { pipeline, from, to, order, onlyMissing, filter: Object.fromEntries(param ?? []) };
        const plan = await api.call(planBackfill, { body });
        cli.warn(plan.warnings);
        if (dryRun) {
          cli.print(plan, () =>
            table(
              [],
              plan.items.map((item) => [formatParams(item.params), remarkOn(item, onlyMissing)]),
            ),
          );
          noteMore(cli, plan);
          if (plan.stale.count > 0)
            cli.note(
              oneLine(
                `It makes ${count(plan.stale.count, 'partition')} stale, of ${plan.stale.pipelines.join(', ')}.`,
              ),
            );
          return cli.note(`The range has ${count(plan.total, 'partition')}. Nothing was started.`);
        }
        const confirmed = plan.total > MAX_UNCONFIRMED_PARTITIONS;
        const asks = confirmed && !yes;
        if (asks) await confirm(`The range has ${count(plan.total, 'partition')}.`);
        await report(
          cli,
          api,
          await api.call(startBackfill, {
            body: { ...body, confirmed, reason, plan: asks ? plan.plan : undefined },
          }),
          { wait },
        );
      },
    );
}

function remarkOn(
  { done, fate, because }: ResponseOf<typeof planBackfill>['items'][number],
  onlyMissing = false,
) {
  const outcome = because && !(done && onlyMissing) ? `${fate}, as ${because}` : fate;
  return done ? `succeeded before; ${outcome}` : because && outcome;
}

async function confirm(fact: string): Promise<void> {
  if (!process.stdin.isTTY) throw new BadInput(`${fact} Add --yes to run them, or --dry-run to see them.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${fact} Run them? [y/N] `).finally(() => terminal.close());
  if (!/^y(es)?$/i.test(answer.trim())) throw new BadInput('Nothing was started.');
}

export function registerBackfills(program: Command, cli: Cli): void {
  program
    .command('backfills')
    .description('list the backfills, or show or cancel one')
    .argument('[id]', 'the id of the backfill to show or cancel')
    .option('--cancel', 'start no more of its runs, and cancel the active ones')
    .addOption(reasonOption())
    .addOption(waitOption(UNTIL_SETTLED))
    .addOption(limitOption())
    .action(
      async (
        id: string | undefined,
        { cancel, reason, wait, limit }: { cancel?: boolean; reason?: string; wait?: boolean; limit: number },
      ) => {
        if (id === undefined && (cancel || wait))
          throw new BadInput('Give the id of a backfill. `flintwheel backfills` lists them.');
        const api = connect(cli);
        if (id !== undefined) {
          const backfill = cancel
            ? await api.call(cancelBackfill, { params: { id }, body: { reason } })
            : await api.call(getBackfill, { params: { id } });
          if (cancel && !backfill.cancelling && backfill.state !== 'cancelled')
            cli.note('It had already ended, so nothing was cancelled.');
          return report(cli, api, backfill, { wait, goal: cancel ? 'cancelled' : 'succeeded' });
        }
        const list = await api.call(listBackfills, { query: { limit } });
        cli.print(list, () => (list.items.length > 0 ? backfillTable(list.items) : 'No backfills.'));
      },
    );
}

function progressOf({ total, runs, passedOver, pending }: BackfillView): string {
  const { succeeded, ...others } = runs;
  const rest = Object.entries({ ...others, 'passed over': passedOver, 'not begun': pending }).filter(
    ([, amount]) => amount > 0,
  );
  return [`${succeeded} of ${total} succeeded`, ...rest.map(([state, amount]) => `${amount} ${state}`)].join(
    ', ',
  );
}

const backfillTable = (backfills: BackfillView[]) =>
  table(
    ['BACKFILL', 'PIPELINE', 'RANGE', 'STATE', 'CREATED', 'PROGRESS'],
    backfills.map((one) => [
      one.id,
      one.pipeline,
      [
        `${one.from} to ${one.to}`,
        ...Object.entries(one.filter).flatMap(([name, values]) =>
          values.map((value) => formatParams({ [name]: value })),
        ),
      ].join(' '),
      stateCell(one.state),
      formatInstant(one.createdAt),
      progressOf(one),
    ]),
  );

async function follow(
  cli: Cli,
  api: ApiClient,
  { id }: BackfillView,
  goal: BackfillView['state'],
): Promise<BackfillView> {
  cli.note(`Following the backfill ${id}. It goes on without this command.`);
  for (let told = '', stuckLooks = 0; ; await sleep(POLL_MS)) {
    const backfill = await patiently(() => api.call(getBackfill, { params: { id } }));
    const line = oneLine([progressOf(backfill), backfill.heldUp?.reason].filter(Boolean).join('; the next '));
    // Between two of its runs, a backfill may look stuck for a moment.
    stuckLooks = line === told && backfill.heldUp?.remedy && goal !== 'cancelled' ? stuckLooks + 1 : 0;
    if (line !== told) cli.note((told = line));
    if (backfill.endedAt || stuckLooks === STUCK_LOOKS) return backfill;
  }
}

async function report(
  cli: Cli,
  api: ApiClient,
  start: BackfillView,
  { wait, goal = 'succeeded' }: { wait?: boolean; goal?: BackfillView['state'] },
): Promise<void> {
  const backfill = wait ? await follow(cli, api, start, goal) : start;
  const { id, state, problem, heldUp, runs } = backfill;
  cli.print(backfill, () => backfillTable([backfill]));
  if (problem) cli.note(oneLine(`It makes no more runs. ${problem}`));
  if (heldUp?.remedy)
    cli.note(oneLine(`Its run ${heldUp.runId} is held up: ${heldUp.reason}. Next: ${heldUp.remedy}`));
  if (runs.failed > 0)
    cli.note(`To repeat the failed runs: flintwheel rerun --backfill ${id} --state failed`);
  if (wait && state !== goal) cli.markFailed();
}
