/** An alert is committed with the change that it tells of. Whoever delivers it says here how that went. */
import type { Database } from '@flintwheel/database';

export const markDelivered = (db: Database, ids: bigint[]): Promise<unknown> =>
  db.alert.deleteMany({ where: { id: { in: ids } } });

export const postponeAlerts = (db: Database, ids: bigint[], retryAt: Date): Promise<unknown> =>
  db.alert.updateMany({ where: { id: { in: ids } }, data: { tries: { increment: 1 }, retryAt } });
