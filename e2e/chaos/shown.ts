/**
 * What the promise Fair is judged by: every state that a job was shown in, in the order of the commits.
 * Kafka keeps that order only within a run, so a trigger copies the events as they enter the outbox.
 */
import type { JobStateEvent } from '@flintwheel/events';
import type { Entry } from '@flintwheel/testing/history';
import { runKey } from './plan';
import type { World } from './world';

type Silence = Extract<Entry, { cluster: string }>;

export async function copyShownStates(world: World): Promise<void> {
  await world.query(`
    CREATE SCHEMA chaos;
    CREATE TABLE chaos.shown (position bigserial PRIMARY KEY, replica text NOT NULL, entry json NOT NULL);
    CREATE FUNCTION chaos.copy() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      INSERT INTO chaos.shown (replica, entry) VALUES (current_setting('application_name'), NEW.payload::json);
      RETURN NULL;
    END $$;
    CREATE TRIGGER copy AFTER INSERT ON outbox FOR EACH ROW WHEN (NEW.topic = 'job-states')
      EXECUTE FUNCTION chaos.copy()`);
}

export async function recordSilence(world: World, silence: Silence): Promise<void> {
  const sql = "INSERT INTO chaos.shown (replica, entry) VALUES ('', $1)";
  await world.persist(() => world.query(sql, [JSON.stringify(silence)]));
}

export async function readShownStates(world: World): Promise<Entry[]> {
  const rows = await world.query<{ replica: string; entry: JobStateEvent | Silence }>(
    'SELECT replica, entry FROM chaos.shown ORDER BY position',
  );
  return rows.flatMap(({ replica, entry }): Entry[] => {
    if ('cluster' in entry) return [entry];
    if (entry.type !== 'flintwheel.job.state-changed') return [];
    const { pipeline, params, job, state } = entry.data;
    return [{ type: 'shown', run: runKey(pipeline, params.n ?? ''), job, state, by: replica }];
  });
}
