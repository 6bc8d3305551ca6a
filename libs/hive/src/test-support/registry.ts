import { randomUUID } from 'node:crypto';
import { createDatabase } from '@flintwheel/database';
import { createTestDatabase } from '@flintwheel/testing';
import { Holdings, Sessions, Settlements } from '..';

export const HOUR_MS = 3_600_000;
export const ago = (ms) => new Date(Date.now() - ms);

export async function openRegistry() {
  const database = await createTestDatabase();
  const db = createDatabase(database.url);
  const sessions = new Sessions(db, HOUR_MS);
  let lastId = 2n ** 62n;
  return {
    db,
    sessions,
    holdings: new Holdings(db),
    settlements: new Settlements(db),
    txn: (handle) => ({ handle, kind: 'txn' as const, id: ++lastId }),
    lease: async () => (await sessions.open({ ttlMs: HOUR_MS, cluster: 'default' })).handle,

    /** The rows that the engine writes for a running attempt. */
    async attempt() {
      const [id, runId, now] = [randomUUID(), randomUUID(), new Date()];
      const attempt = {
        id,
        job: 'merge',
        number: 1,
        cluster: 'default',
        pool: 'default',
        kit: true,
        postedAt: now,
      };
      await db.run.create({
        data: {
          ...{ id: runId, pipeline: 'sales', version: 1, partitionKey: runId, params: {}, trigger: 'manual' },
          ...{ cancelRequested: false, openJobs: 1, failedJobs: 0, blockedJobs: 0, sequence: 0, launches: 1 },
          ...{ state: 'running', lane: 'live', dueAt: now, createdAt: now },
          attempts: { create: { ...attempt, kind: 'batch', state: 'running' } },
        },
      });
      return id;
    },
    moveAttempt: (id, data) => db.attempt.update({ where: { id }, data }),

    async close() {
      await db.$disconnect();
      await database.drop();
    },
  };
}

export type Registry = Awaited<ReturnType<typeof openRegistry>>;
