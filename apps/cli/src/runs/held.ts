/** Rows that a job holds back until its checks pass. */
import { type ApiClient, fateOfHeld, getRun, type HeldView, type RunSummary } from '@flintwheel/api';
import type { Cli } from '../cli';
import { BadInput } from '../failure';
import { oneLine } from '../text';

type Action = 'cancel' | 'rerun';
type Seen = Pick<RunSummary, 'id'> & Partial<RunSummary>;

async function findFates(
  api: ApiClient,
  action: Action,
  { id, startedAt, endedAt }: Seen,
): Promise<string[]> {
  if (startedAt === null || endedAt) return [];
  return fateOfHeld(action, (await api.call(getRun, { params: { id } })).jobs);
}

export function tellFates(cli: Cli, fates: string[]): void {
  for (const fate of fates) cli.note(oneLine(fate));
}

/** Looks first, since a run that has ended no longer shows what it held. */
export async function tellingFates<Result>(
  cli: Cli,
  api: ApiClient,
  action: Action,
  run: Seen,
  act: () => Promise<Result>,
): Promise<Result> {
  const fates = await findFates(api, action, run);
  const result = await act();
  tellFates(cli, fates);
  return result;
}

export async function previewFates(
  cli: Cli,
  api: ApiClient,
  action: Action,
  runs: RunSummary[],
): Promise<void> {
  for (const run of runs)
    tellFates(
      cli,
      (await findFates(api, action, run)).map((fate) => `${run.id}: ${fate}`),
    );
}

export async function findHeld(api: ApiClient, [id, name, ...rest]: string[]): Promise<HeldView> {
  if (id === undefined || name === undefined || rest.length > 0)
    throw new BadInput('Write `--held RUN JOB`.');
  const job = (await api.call(getRun, { params: { id } })).jobs.find((candidate) => candidate.name === name);
  if (job?.held) return job.held;
  const cause = job
    ? `The job ${name} holds no rows. Only one with \`publish: afterChecks\` does, from its first write to its end.`
    : `The run has no job ${name}.`;
  throw new BadInput(`${cause} See \`flintwheel status ${id}\`.`);
}
