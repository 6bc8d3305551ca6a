import { drainContext, listContexts } from '@flintwheel/api';
import { readOverview } from '@flintwheel/hive';
import { drain } from '@flintwheel/livy-sql/keeping';
import { Refusal, route } from '@flintwheel/service';
import type { Keeper } from './keeper';

export function serveContexts({ service, db }: Keeper): void {
  route(service.api, listContexts, async () => ({ items: (await readOverview(db)).contexts }));

  route(service.api, drainContext, async ({ params: { id } }) => {
    if ((await db.context.count({ where: { id } })) === 0)
      throw new Refusal('not-found', `There is no context ${id}. \`flintwheel contexts\` lists them.`);
    await drain(db, id, 'It was drained by hand.');
    return { id, seats: await db.seat.count({ where: { contextId: id, releasedAt: null } }) };
  });
}
