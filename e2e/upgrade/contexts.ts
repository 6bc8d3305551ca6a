import { clustersOf, LivyClient } from '@flintwheel/livy';
import { contextName } from '@flintwheel/livy-sql';
import { testSettings } from '@flintwheel/testing';
import { Client } from 'pg';

/** A keeper that stops leaves a context with a live session to the next keeper, and here none comes. */
export async function endContexts(databaseUrl: string): Promise<void> {
  const db = new Client(databaseUrl);
  await db.connect();
  const { rows } = await db.query('SELECT id FROM contexts WHERE deleted_at IS NULL').finally(() => db.end());
  const livy = new LivyClient(clustersOf({ LIVY_URL: testSettings().LIVY_URL }).get('default')!);
  for (const { id } of rows) await livy.deleteSession(contextName(id));
}
