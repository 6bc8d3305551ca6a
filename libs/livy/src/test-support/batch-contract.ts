// What Flintwheel relies on in Livy's batch API. The scripted Livy and the real one must both pass.
import { randomUUID } from 'node:crypto';
import axios from 'axios';
import { isFinalState, LivyClient, type BatchRequest, type ClusterConfig } from '..';
import { until } from './until';

// It makes no SparkContext, which is most of a job's cost. Livy kills only the JVM, so it watches that.
export const OBEY_PY = `
import os, sys, time
line, action = sys.argv[1:]
print(line, flush=True)
jvm, deadline = os.getppid(), time.time() + 240
while action == "wait" and os.getppid() == jvm and time.time() < deadline:
    time.sleep(0.1)
sys.exit(0 if action == "succeed" else 3)
`;

export interface ContractTarget {
  config: ClusterConfig;
  /** A Livy with impersonation runs a batch as whoever has logged in. */
  proxyUser?: string;
  /** A job that prints its first argument and then obeys its second: `succeed`, `fail` or `wait`. */
  job: Omit<BatchRequest, 'name'>;
}

export function batchContract(target: () => ContractTarget) {
  const names: string[] = [];
  const newName = (suffix = '') => {
    names.push(`contract-${randomUUID()}${suffix}`);
    return names.at(-1)!;
  };
  const request = (name: string, action: string) => ({
    ...target().job,
    name,
    args: [`from ${action}`, action],
  });
  const raw = async (
    method: string,
    path: string,
    data?: unknown,
    headers: object = { 'X-Requested-By': 'test' },
  ) => {
    const { url, credentials, kerberos } = target().config;
    const all = { ...headers, Authorization: await (kerberos ?? credentials)?.authorizationHeader() };
    return axios({ method, url: url + path, data, headers: all, proxy: false, validateStatus: null });
  };
  const ended = (name: string) =>
    until(
      () => livy.getBatch(name),
      (batch) => isFinalState(batch!.state),
    );
  // A relative path is refused after the name is registered, so this costs no JVM.
  const makeGhost = (name: string) => livy.submitBatch({ name, file: 'relative.py' });
  let livy: LivyClient;

  beforeAll(() => {
    livy = new LivyClient(target().config);
  });

  afterEach(async () => {
    for (const name of names.splice(0)) await livy.deleteBatch(name);
  });

  test('runs a batch, keeps its log, and holds its name until it is deleted', async () => {
    const name = newName();
    const submitted = await livy.submitBatch(request(name, 'succeed'));
    expect(submitted).toEqual({
      kind: 'accepted',
      batch: {
        id: expect.any(Number),
        name,
        state: expect.stringMatching(/^(starting|running)$/),
        appId: null,
        sparkUiUrl: null,
        proxyUser: target().proxyUser ?? null,
      },
    });
    const batch = await ended(name);
    expect(batch).toMatchObject({ name, state: 'success' });
    expect(await livy.listBatches()).toContainEqual(batch);

    const log = await until(
      () => livy.getBatchLog(name),
      (lines) => lines!.includes('from succeed'),
    );
    expect([log![0], log!.at(-1)]).toEqual(['stdout: ', '\nstderr: ']);
    expect((await raw('GET', `/batches/${name}/log?size=1`)).data.log).toEqual(['\nstderr: ']);
    expect((await raw('GET', `/batches/${batch!.id}/state`)).data).toEqual({
      id: batch!.id,
      state: 'success',
    });

    expect(await livy.submitBatch(request(name, 'fail'))).toEqual({
      kind: 'uncertain',
      reason: expect.stringContaining('Duplicate session name'),
    });
    expect(await livy.getBatch(name)).toEqual(batch);

    expect(await livy.deleteBatch(name)).toBe('deleted');
    expect(await livy.getBatch(name)).toBeUndefined();
  });

  test('shows its master and its locale in a batch that spark-submit refuses', async () => {
    const archives = ['hdfs:///env.tgz#env'];
    const fitted = await livy.fitBatch({ name: 'unsent', file: 'hdfs:///a.py', args: ['Zürich'], archives });
    expect(fitted).toMatchObject({ request: { archives, conf: { 'spark.archives': archives[0] } } });
    const probe = (await livy.listBatches()).findLast(({ name }) => name.startsWith('flintwheel-probe-'))!;
    names.push(probe.name);
    expect(await ended(probe.name)).toMatchObject({ state: 'dead' });
    const log = (await livy.getBatchLog(probe.name))!.join('\n');
    expect(log).toMatch(/flintwheel\.echo\.ü€.*Executor memory must be a positive number/is);
  });

  test('calls a job that exits non-zero dead', async () => {
    const name = newName();
    await livy.submitBatch(request(name, 'fail'));
    expect(await ended(name)).toMatchObject({ state: 'dead' });
  });

  test('deletes a live batch', async () => {
    const name = newName();
    await livy.submitBatch(request(name, 'wait'));
    await until(
      () => livy.getBatch(name),
      (batch) => batch!.state === 'running',
    );
    expect(await livy.deleteBatch(name)).toBe('deleted');
    expect(await livy.deleteBatch(name)).toBe('missing');
  });

  test('leaves a ghost after a bad path, which holds the name until it is deleted', async () => {
    const name = newName();
    const rejection = { kind: 'rejected', reason: expect.stringContaining("'relative.py' is not absolute") };
    expect(await makeGhost(name)).toEqual(rejection);
    const ghost = await livy.getBatch(name);
    expect(ghost).toMatchObject({ state: 'starting', appId: null });
    expect(await livy.getBatchLog(name)).toEqual([]);
    expect(await makeGhost(name)).toMatchObject({ kind: 'uncertain' });

    expect(await livy.deleteBatch(name)).toBe('deleted');
    expect(await makeGhost(name)).toEqual(rejection);
    // The duplicate burnt an id.
    expect((await livy.getBatch(name))!.id).toBeGreaterThan(ghost!.id + 1);
  });

  test('rejects an unknown field and leaves no ghost', async () => {
    const name = newName();
    expect(await livy.submitBatch({ ...request(name, 'succeed'), colour: 'red' } as BatchRequest)).toEqual({
      kind: 'rejected',
      reason: expect.stringContaining('Unrecognized field "colour"'),
    });
    expect(await livy.getBatch(name)).toBeUndefined();
  });

  test.each(['.json', '.a_b:c=d,e', ' two words+', '-blåbær', "'s"])(
    'finds a name that ends in %j',
    async (end) => {
      const name = newName(end);
      expect(await livy.getBatch(name)).toBeUndefined();
      expect(await livy.getBatchLog(name)).toBeUndefined();
      expect(await livy.deleteBatch(name)).toBe('missing');
      await makeGhost(name);
      expect(await livy.getBatch(name)).toMatchObject({ name });
      expect(await livy.deleteBatch(name)).toBe('deleted');
    },
  );

  test('lists oldest first, across pages', async () => {
    const mine = Array.from({ length: 5 }, () => newName());
    for (const name of mine) await makeGhost(name);
    const listed = await new LivyClient({ ...target().config, pageSize: 2 }).listBatches();
    expect(listed.map(({ name }) => name).filter((name) => mine.includes(name))).toEqual(mine);
    expect((await raw('GET', '/batches?from=1&size=2')).data).toMatchObject({ from: 1, sessions: [{}, {}] });
  });

  test('takes no name of digits', async () => {
    expect((await raw('POST', '/batches', { name: '123', file: 'relative.py' })).data.msg).toMatch(
      /Invalid session name/,
    );
  });

  test('wants the CSRF header', async () => {
    const reply = await raw('POST', '/batches', { name: newName(), file: 'relative.py' }, {});
    expect([reply.status, reply.data]).toEqual([400, expect.stringContaining('CSRF')]);
  });

  test('does not pass off a wrong path prefix as a missing batch', async () => {
    const astray = new LivyClient({ ...target().config, url: `${target().config.url}/wrong` });
    await expect(astray.getBatch(newName())).rejects.toThrow(/answered 404/);
    await expect(astray.deleteBatch(newName())).rejects.toThrow(/answered 40[45]/);
    expect(await astray.submitBatch(request(newName(), 'succeed'))).toMatchObject({ kind: 'refused' });
  });
}
