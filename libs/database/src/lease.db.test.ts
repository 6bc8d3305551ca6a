import { createLogger, createRuntime } from '@flintwheel/service';
import { createTestDatabase } from '@flintwheel/testing';
import { createDatabase } from './client';
import { Lease } from './lease';

it('has one holder, until that one stops or lets it lapse', async () => {
  const database = await createTestDatabase();
  const db = createDatabase(database.url);
  const replicas = [1, 2, 3].map(() => {
    const runtime = createRuntime(createLogger('test', 'silent'));
    return { runtime, lease: new Lease(runtime, db, 'duty') };
  });
  try {
    const held = await Promise.all(replicas.map(({ lease }) => lease.hold()));
    expect(held.filter(Boolean)).toHaveLength(1);
    const [second, third] = replicas.filter((_, index) => !held[index]);

    await replicas[held.indexOf(true)].runtime.stop();
    expect([await second.lease.hold(), await third.lease.hold()]).toEqual([true, false]);
    await db.lease.updateMany({ data: { expiresAt: new Date(0) } });
    expect(await third.lease.hold()).toBe(true);

    const beforeTheClockWentBack = {
      name: 'other',
      holder: 'dead',
      expiresAt: new Date(Date.now() + 3_600_000),
    };
    await db.lease.create({ data: beforeTheClockWentBack });
    expect(await new Lease(third.runtime, db, 'other').hold()).toBe(true);
  } finally {
    await db.$disconnect();
    await database.drop();
  }
});
