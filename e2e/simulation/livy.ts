/** Livy and the network to it, under the real client. */
import { LivyClient } from '@flintwheel/livy';
import { NoReplyError, type Reply, Transport } from '../../libs/livy/src/transport';
import { Driver } from './driver';
import { type Life, POLL } from './life';
import { LATEST_MS, LIMITS, sleep, type World } from './world';

const rejected = (msg: string): Reply => ({ status: 400, body: { msg } });

export class Livy {
  /** The names of all POSTs that ever arrived. */
  readonly posted = new Set<string>();
  private readonly batches = new Map<string, { id: number; driver: Driver }>();
  /** Those that a lookup showed with no application. Only they may be stopped for that. */
  private readonly seenUnstarted = new Set<string>();
  private nextId = 0;
  private downUntilMs = 0;
  /** While it hangs: the requests that it will carry out afterwards, for callers who have left. */
  private backlog?: (() => void)[];

  constructor(
    private readonly world: World,
    readonly cluster: string,
    private readonly jobOf: (batchName: string) => Driver['job'],
  ) {}

  clientOf(life: Life): LivyClient {
    const config = { name: this.cluster, url: 'http://livy.invalid' };
    const transport = new Transport(config);
    transport.send = (method, path, body) => this.exchange(life, method, path, body);
    return new LivyClient(config, transport);
  }

  /** It forgets every batch and counts ids from 0 again. Their drivers run on. */
  restart(): void {
    for (const name of this.batches.keys()) this.forget(name, true);
    this.nextId = 0;
    this.downUntilMs = Date.now() + this.world.random.between(0, 3000);
  }

  /** It takes connections, and answers none. */
  hang(): void {
    const { world, cluster } = this;
    if (this.backlog) return;
    const backlog = (this.backlog = []);
    world.record({ type: 'cluster-silent', cluster });
    world.inBackground(async () => {
      await sleep(world.random.between(2000, LATEST_MS));
      world.record({ type: 'cluster-back', cluster });
      this.backlog = undefined;
      for (const carryOut of backlog) if (world.random.chance(0.5)) carryOut();
    });
  }

  private forget(name: string, leavesDoubt: boolean): void {
    if (leavesDoubt) this.world.record({ type: 'doubt', ...this.jobOf(name) });
    this.batches.get(name).driver.isListed = false;
    this.batches.delete(name);
  }

  private async exchange(life: Life, method: string, path: string, body?: object): Promise<Reply> {
    const { world } = this;
    const what = `${method} ${path}`;
    const weight = method === 'GET' ? POLL : 1;
    const strikes = (fault) => world.strikes(fault, what, Math.sqrt(weight));
    const answer = () =>
      this.backlog || Date.now() < this.downUntilMs ? undefined : this.answer(method, path, body);
    await life.step(`before ${what}`, weight);
    if (Date.now() < this.downUntilMs || strikes('connection refused'))
      throw new NoReplyError('refused', false);

    let reply: Reply | undefined;
    if (this.backlog) {
      if (method !== 'GET') this.backlog.push(answer);
      await sleep(LIMITS.requestTimeoutMs);
    } else if (strikes('request late'))
      world.inBackground(() => sleep(world.random.between(1, LATEST_MS)).then(answer));
    else if (!strikes('request lost')) reply = answer();
    await life.step(`after ${what}`, weight);
    if (strikes('gateway error')) return { status: 502, body: undefined };
    if (!reply || strikes('reply lost')) throw new NoReplyError('reset', true);
    return reply;
  }

  private answer(method: string, path: string, body): Reply {
    if (method === 'POST') return this.submit(body);
    const [, , name, part] = path.split(/[/?]/);
    if (path.startsWith('/batches?')) {
      const sessions = [...this.batches.keys()].map((listed) => this.view(listed));
      const from = Number(/from=(\d+)/.exec(path)[1]);
      return { status: 200, body: { total: sessions.length, sessions: sessions.slice(from) } };
    }
    const driver = this.batches.get(name)?.driver;
    if (!driver) return { status: 404, body: { msg: `Session '${name}' not found.` } };
    if (method === 'GET' && !part && !driver.appId) this.seenUnstarted.add(name);
    if (method === 'GET')
      return { status: 200, body: part === 'log' ? { log: [...driver.log] } : this.view(name) };

    // A stop whose reply is lost leaves a batch missing. Tidying up after a known end must leave no doubt.
    this.world.trace?.(`Livy deletes ${name}`);
    const { stop = null } = this.world.tables.attempts.get(name.split('.').at(-1)) ?? {};
    this.forget(name, stop !== null);
    // A timeout can strike between the end of the code and the end of its driver.
    if (stop === 'timeout' || this.seenUnstarted.has(name))
      this.world.record({ type: 'setback', ...driver.job });
    driver.kill();
    return { status: 200, body: { msg: 'deleted' } };
  }

  private submit(request): Reply {
    const { world } = this;
    const { name } = request;
    if (world.strikes('Livy full', name)) return rejected('Rejected, too many sessions are being created!');
    if (this.batches.has(name)) return rejected(`Rejected, Reason: Duplicate session name: Some(${name})`);
    world.trace?.(`Livy takes ${name}`);
    this.posted.add(name);
    const driver = new Driver(world, request, this.jobOf(name));
    this.batches.set(name, { id: this.nextId++, driver });
    if (world.strikes('batch rejected', name)) {
      world.record({ type: 'setback', ...driver.job });
      return rejected('Rejected, Reason: requirement failed: its ghost keeps the name');
    }
    driver.start();
    return { status: 201, body: this.view(name) };
  }

  hasApplication = (name: string): boolean => Boolean(this.batches.get(name)?.driver.appId);

  private view(name: string) {
    const { id, driver } = this.batches.get(name);
    return { id, name, state: driver.falseState ?? driver.state, appId: driver.appId };
  }
}
