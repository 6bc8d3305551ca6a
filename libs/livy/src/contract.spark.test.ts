import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { testSettings } from '@flintwheel/testing';
import { isFinalState, LivyClient, clustersOf } from '.';
import { batchContract, OBEY_PY } from './test-support/batch-contract';
import { until } from './test-support/until';
import { Transport } from './transport';

const config = () => clustersOf({ LIVY_URL: testSettings().LIVY_URL }).get('default')!;

const directory = mkdtempSync(join(tmpdir(), 'livy-contract-'));
afterAll(() => rmSync(directory, { recursive: true }));

describe('batches on the real Livy', () => {
  const file = join(directory, 'obey.py');
  beforeAll(() => writeFileSync(file, OBEY_PY));

  batchContract(() => ({ config: config(), job: { file } }));

  test('shows that it honours a proxyUser', async () => {
    const fitted = await new LivyClient(config()).fitBatch({ name: 'unsent', file, proxyUser: 'ada' });
    expect(fitted).toMatchObject({ kind: 'fitted' });
  });
});

describe('an interactive session on the real Livy', () => {
  const name = `contract-${randomUUID()}`;
  let livy: LivyClient;

  async function post(code: string) {
    const posted = await livy.postStatement(name, { code });
    if (posted.kind !== 'accepted') throw new Error(posted.reason);
    return posted.statement.id;
  }

  const settled = (id: number) =>
    until(
      () => livy.getStatement(name, id),
      (statement) => ['available', 'cancelled'].includes(statement!.state),
    );

  beforeAll(() => {
    livy = new LivyClient(config());
  });

  afterAll(() => livy.deleteSession(name));

  test('lives, runs and cancels statements, and ends, all by name', async () => {
    const created = await livy.createSession({ name, kind: 'pyspark' });
    expect(created).toMatchObject({ kind: 'accepted', session: { name, state: 'starting' } });
    expect(await livy.createSession({ name, kind: 'pyspark' })).toMatchObject({ kind: 'uncertain' });
    const session = await until(
      () => livy.getSession(name),
      (found) => found!.state === 'idle' || isFinalState(found!.state),
    );
    expect(session).toMatchObject({ state: 'idle' });
    expect(await livy.getSessionLog(name)).toContain('stdout: ');

    expect((await settled(await post('print(6 * 7)')))!.output).toEqual({
      status: 'ok',
      data: { 'text/plain': '42' },
    });
    expect(await settled(await post('1 / 0'))).toMatchObject({
      state: 'available',
      output: { status: 'error', ename: 'ZeroDivisionError' },
    });
    expect(await livy.getStatement(name, 999)).toBeUndefined();

    // Statements run one at a time, so the second is still waiting when it is cancelled.
    const gate = join(directory, 'gate');
    writeFileSync(gate, '');
    const blocker = await post(
      `import os, time\nwhile os.path.exists(${JSON.stringify(gate)}): time.sleep(0.05)`,
    );
    const queued = await post('print("never")');
    const cancel = `/sessions/${name}/statements/${queued}/cancel`;
    expect((await new Transport(config()).send('POST', cancel, {})).body).toEqual({ msg: 'canceled' });
    expect(await settled(queued)).toMatchObject({ state: 'cancelled', output: null });
    rmSync(gate);
    await settled(blocker);

    expect(await livy.deleteSession(name)).toBe('deleted');
    expect(await livy.getSession(name)).toBeUndefined();
    expect(await livy.getSessionLog(name)).toBeUndefined();
    expect(await livy.getStatement(name, queued)).toBeUndefined();
    expect(await livy.postStatement(name, { code: '1' })).toMatchObject({ kind: 'missing' });
  });
});
