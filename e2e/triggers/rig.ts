// What the tests of triggers share.
import { pausePipeline, resumePipeline } from '@flintwheel/api';
import { eventually, type World } from '../harness/world';

export const DAILY = { params: { date: { type: 'date' }, country: { values: ['DE', 'FR'] } } };

export const external = (name: string, rest: object = DAILY) => ({ name, external: true, ...rest });

export const pause = ({ api }: World, name: string) => api.call(pausePipeline, { params: { name } });
export const resume = ({ api }: World, name: string) => api.call(resumePipeline, { params: { name } });

/** Oldest first. */
export const runsOf = ({ db }: World, pipeline: string) =>
  db.run.findMany({ where: { pipeline }, orderBy: { id: 'asc' } });

/** Waits until the pipeline has at least so many runs, in the state if one is given. */
export const untilRuns = (world: World, pipeline: string, count: number, state?: string) =>
  eventually(`${count} ${state ?? ''} runs of ${pipeline}`, async () => {
    const runs = await runsOf(world, pipeline);
    return runs.filter((run) => run.state === (state ?? run.state)).length >= count && runs;
  });

/** Every job succeeds at once, until the function that this gives is called. */
export function finishJobs({ livy }: World) {
  for (const batch of livy.launches) batch.finish();
  return livy.onLaunch((batch) => batch.finish());
}

/** Waits until every timer that is due has fired, and every awaited partition has been looked at. */
export const untilQuiet = ({ db, clock }: World) =>
  eventually('the triggers to rest', async () => {
    const [{ busy }] = await db.$queryRaw<[{ busy: boolean }]>`
      SELECT EXISTS (SELECT FROM timers WHERE due_at <= ${clock.now()}) OR EXISTS (
        SELECT FROM awaited_partitions a JOIN pipelines ON name = a.pipeline
        WHERE NOT paused AND (versions = 0 OR EXISTS (
          SELECT FROM partitions WHERE pipeline = lack_pipeline AND key = lack_key AND intact AND NOT active))
      ) AS busy`;
    return !busy;
  });
