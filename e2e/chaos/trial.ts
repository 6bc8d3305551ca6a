/** One storm on one deployment, with or without the job kit: set up, strike, settle, judge. */
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { JobStateEvent } from '@flintwheel/events';
import { describeError, SERVICE_NAMES, type ServiceName } from '@flintwheel/service';
import { readTopic } from '../harness/topics';
import { Client } from './client';
import { dealFaults } from './deck';
import type { Servers } from './inflict';
import { Person } from './person';
import { seeded } from './random';
import { outagesOf, recoveriesOf, type Span, watchAttempts } from './recovery';
import { summarize, type TrialReport } from './report';
import { copyShownStates, readShownStates } from './shown';
import { setStage } from './stage';
import { Storm } from './storm';
import {
  type Finding,
  findLostEvents,
  findNeedlessDoubts,
  findUnsettled,
  readAttempts,
  historyOf,
  judge,
  readRuns,
  recordVerdicts,
} from './verdict';
import { realWorkload, scriptedWorkload } from './workloads';
import type { World } from './world';

/** With nothing new in the journal for so long, the product is taken to be stuck. */
const STALL_MS = 180_000;
const PROGRESS_MS = 20_000;
const SETTLE_LOOK_MS = 1000;

/** Scripted jobs have no checks and no sessions, so the services for those are struck less often. */
const BUSIEST = Array<ServiceName[]>(2).fill(['job-scheduler', 'state-reconciler']).flat();
const FORMS = {
  scripted: {
    workload: scriptedWorkload,
    launchGraceMs: 10_000,
    meanGapMs: 1000,
    victims: [...SERVICE_NAMES, ...BUSIEST],
  },
  real: { workload: realWorkload, launchGraceMs: 20_000, meanGapMs: 6000, victims: [...SERVICE_NAMES] },
};

export interface TrialOptions {
  seed: string;
  jobs: number;
  faults: number;
  kit: boolean;
  real: boolean;
  /** For the servers' data, the logs and the history. */
  dir: string;
  interrupted: AbortSignal;
  progress(text: string): void;
}

export async function runTrial(options: TrialOptions): Promise<TrialReport> {
  const steps: (() => Promise<unknown>)[] = [];
  try {
    const { launchGraceMs } = FORMS[options.real ? 'real' : 'scripted'];
    const { world, servers } = await setStage({ ...options, launchGraceMs }, (step) => steps.push(step));
    steps.push(() => saveLogs(world, options.dir));
    await copyShownStates(world);
    await world.start();
    return await strikeAndJudge(world, servers, options);
  } finally {
    for (const step of steps.reverse())
      await step().catch((error: unknown) => options.progress(`tidying up failed: ${describeError(error)}`));
  }
}

async function strikeAndJudge(world: World, servers: Servers, options: TrialOptions): Promise<TrialReport> {
  const { seed, jobs, faults: count, kit, real, dir, progress } = options;
  const form = FORMS[real ? 'real' : 'scripted'];
  const { journal } = world;
  const client = new Client(world, form.workload(seed));
  const storm = new Storm(world, servers, client);
  const person = new Person(world, client.runs, () => storm.mayPostsBeHeld());
  const shown = new Map<string, Span>();
  await client.define();
  person.work().catch(world.note);
  watchAttempts(world, shown).catch(world.note);

  const startMs = Date.now();
  let unsettled: Finding[] = [{ promise: 'settled', detail: 'the trial did not get to its last fault' }];
  const settle = async () => {
    await storm.rage(dealFaults(seeded(seed, `faults ${kit}`), { ...form, count, real, kit }), jobs);
    while ((unsettled = await world.persist(() => findUnsettled(world, client))).length > 0)
      await world.sleep(SETTLE_LOOK_MS);
  };
  const say = () =>
    progress(`${journal.jobsStarted} of ${jobs} jobs, ${storm.strikes.length} of ${count} faults`);
  const saying = setInterval(say, PROGRESS_MS);
  await Promise.race([settle(), stalled(world, startMs, options.interrupted)]).finally(() =>
    clearInterval(saying),
  );
  const endMs = Date.now();
  await writeFile(join(dir, 'faults.json'), JSON.stringify(storm.strikes));
  await writeFile(join(dir, 'journal.json'), JSON.stringify(journal.entries));
  options.interrupted.throwIfAborted();

  const stored = await readRuns(world);
  await recordVerdicts(world, client.runs);
  let events: JobStateEvent[] = [];
  const hasAll = (read: JobStateEvent[]) => findLostEvents(stored, (events = read)).length === 0;
  // If it gives up, the events that it lacks are named below.
  await readTopic(world.product, 'job-states', hasAll).catch(() => undefined);
  const attempts = await readAttempts(world);
  const states = await readShownStates(world);
  const violations = [
    ...unsettled,
    ...(await judge(world, client, stored, states)),
    ...findLostEvents(stored, events),
    ...findNeedlessDoubts(attempts, journal, storm.strikes, form.launchGraceMs),
  ];

  const outages = outagesOf(storm.strikes);
  const recoveries = recoveriesOf(shown, journal, outages);
  const evidence = { history: historyOf(world, client, stored, states), attempts, recoveries };
  for (const [name, content] of Object.entries(evidence))
    await writeFile(join(dir, `${name}.json`), JSON.stringify(content));

  const { strikes } = storm;
  return summarize({
    kit,
    world,
    stored,
    attempts,
    events,
    strikes,
    outages,
    recoveries,
    acts: person.acts,
    startMs,
    endMs,
    violations,
  });
}

async function stalled(world: World, startMs: number, interrupted: AbortSignal): Promise<void> {
  const lastNewsMs = () => world.journal.entries.at(-1)?.atMs ?? startMs;
  while (Date.now() - lastNewsMs() < STALL_MS && !interrupted.aborted) await world.sleep(SETTLE_LOOK_MS);
}

async function saveLogs({ replicas }: World, dir: string): Promise<void> {
  await mkdir(join(dir, 'logs'), { recursive: true });
  for (const { name, process } of replicas)
    await writeFile(join(dir, 'logs', `${name}.log`), process.output.join('\n'));
}
