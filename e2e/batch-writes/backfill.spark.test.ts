import { expectWholeBackfill, startForBackfills } from './backfill';

test('a backfill in which one job throws and one driver is killed leaves exactly the right rows', async () => {
  await expectWholeBackfill(await startForBackfills(), 'save', 3);
}, 600_000);
