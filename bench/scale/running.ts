import { EventEmitter, once } from 'node:events';
import { playCheckIns, type PlayedCheckIns, playKit } from '@flintwheel/testing';
import type { BenchContext, Figure } from '../bench';
import { memoryFigures } from '../figures';
import { crowdScript, play, type Rig } from '../hop/workloads';
import { checkInFigures } from './check-ins';

const JOBS_IN_A_RUN = 10;
const MAX_SERVICE_MB = 300;
const PROGRESS_EVERY_MS = 10_000;
/** Livy's list carries the last ten lines of each batch's log. */
const LOG = Array<string>(10).fill(
  '26/12/30 02:30:00 INFO Client: Application report for application_1798000000000_0001 (state: RUNNING)',
);

/** Every job is launched and claimed, all check in and are followed for a while, and then all report. */
export async function runningFigures(
  rig: Rig,
  { runningJobs: jobs, holdMs }: { runningJobs: number; holdMs: number },
  progress: BenchContext['progress'],
): Promise<Figure[]> {
  const script = crowdScript(rig);
  const done = { claimed: 0, reported: 0 };
  const gate = new EventEmitter();
  const checkingIn: PlayedCheckIns[] = [];
  const released = once(gate, 'all claimed').then(() => checkInFigures(rig, checkingIn, holdMs));
  const ticker = setInterval(() => {
    const peaks = rig.product.services.map((service) => Math.round(service.peakMemoryMb())).join(', ');
    progress(
      `${rig.livy.launches.length} launched, ${done.claimed} claimed, ${done.reported} reported; ${peaks} MB`,
    );
  }, PROGRESS_EVERY_MS);

  const shape = {
    name: 'wide',
    runs: jobs / JOBS_IN_A_RUN,
    jobs: JOBS_IN_A_RUN,
    chained: false,
    poolSize: jobs,
  };
  await play(rig, shape, async (batch) => {
    batch.appId = `application_1798000000000_${batch.id}`;
    batch.print(LOG);
    await script.begin(batch);
    checkingIn.push(await playCheckIns(batch, playKit(batch)));
    if (++done.claimed === jobs) gate.emit('all claimed');
    await released;
    await script.end(batch);
    done.reported++;
  }).finally(() => clearInterval(ticker));
  return [...(await released), ...memoryFigures(rig.product, MAX_SERVICE_MB)].map((figure) => ({
    ...figure,
    name: `${figure.name}, ${jobs.toLocaleString('en-US')} jobs running`,
  }));
}
