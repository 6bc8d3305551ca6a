import type { Action, Queryable } from '@flintwheel/database';
import type { Author } from '@flintwheel/engine';

type Deed = Pick<Action, 'at' | 'kind' | 'pipeline'> & Partial<Pick<Action, 'backfillId' | 'detail'>>;

/** For what is done to a pipeline, in the transaction that does it. The engine notes what is done to a run. */
export async function noteAction(tx: Queryable, author: Author, deed: Deed): Promise<void> {
  await tx.action.createMany({ data: { ...author, ...deed } });
}
