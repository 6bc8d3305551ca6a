/** What a cluster has of this installation's batches, beyond what the database has. */
import type { Database } from '@flintwheel/database';
import type { LivyClient } from '@flintwheel/livy';
import { attemptIdOf } from './ids';

export interface LostBatch {
  attemptId: string;
  name: string;
  state: string;
  appId: string | null;
}

export async function listLostBatches(
  db: Database,
  livy: LivyClient,
  isOurs: (attemptId: string) => boolean,
): Promise<LostBatch[]> {
  const batches = (await livy.listBatches()).flatMap(({ name, state, appId }) => {
    const attemptId = attemptIdOf(name ?? '');
    return name && attemptId && isOurs(attemptId) ? { attemptId, name, state, appId } : [];
  });
  if (batches.length === 0) return [];
  // Asked after the list, and an attempt is committed before it is posted.
  const rows = await db.$queryRaw<{ id: string }[]>`
    SELECT id FROM attempts WHERE id = ANY(${batches.map(({ attemptId }) => attemptId)}::uuid[])`;
  const known = new Set(rows.map(({ id }) => id));
  return batches.filter(({ attemptId }) => !known.has(attemptId));
}
