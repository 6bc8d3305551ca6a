// What a restart of Postgres costs beyond the restart itself.
import fs from 'node:fs';
import { captureInserts, createDatabase, isDatabaseOutage } from '@flintwheel/database';
import { createLogger, createRuntime } from '@flintwheel/service';
import { createTestDatabase, startPostgres } from '@flintwheel/testing';
import { eventually } from '@flintwheel/testing/product';

let postgres;
beforeAll(async () => (postgres = await startPostgres()));
afterAll(() => postgres?.dispose());
afterEach(() => jest.restoreAllMocks());

// A Postgres that is stopping serves nobody, and waits until each replication client has answered it.
it('answers a stopping Postgres at once, not with the next regular confirmation', async () => {
  const runtime = createRuntime(createLogger('test', 'silent'));
  const { url } = await createTestDatabase(postgres.url);
  // With no regular confirmation, a server that gets no answer runs out of its grace and is killed.
  const timers = jest.spyOn(globalThis, 'setInterval').mockReturnValue(undefined);
  let isStreaming = false;
  captureInserts(runtime, url, 'flintwheel_outbox', {
    wake: () => undefined,
    streaming: (is) => (isStreaming = is),
  });
  try {
    await eventually('the stream', () => isStreaming);
    expect(timers).toHaveBeenCalled();
    await postgres.stop();
    expect(await postgres.exited).toEqual({ code: 0, signal: null });
  } finally {
    await runtime.stop();
  }
});

// In a bundle that file is megabytes long, and an outage fails hundreds of queries at once.
it('fails a query without reading the file that made it', async () => {
  await postgres.stop();
  const db = createDatabase(postgres.url);
  const reads = jest.spyOn(fs, 'readFileSync');
  expect(await db.lease.count().catch(isDatabaseOutage)).toBe(true);
  expect(reads.mock.calls.map(([path]) => path)).not.toContain(__filename);
  await db.$disconnect();
});
