// A real primary with a streaming standby, behind one loopback address, which fails over as often as asked.
import type { Postgres } from '@flintwheel/local-stack';
import { Client } from 'pg';
import { type FaultProxy, startFaultProxy } from './fault-proxy';
import { eventually } from './product/eventually';
import { type Private, startPostgres } from './stack';

type Server = Private<Postgres>;

const WAIT_MS = 120_000;

export interface FailOver {
  /**
   * A primary that `crashes` takes its connections with it. One that `turns-read-only` keeps them open, and
   * stays until the next failover: only new connections reach its successor.
   */
  primary?: 'crashes' | 'turns-read-only';
  /** Runs while the address leads to the standby, which is not yet promoted. */
  beforePromotion?: () => Promise<unknown>;
}

async function ask({ url }: Server, sql: string): Promise<boolean> {
  const client = new Client({ connectionString: url }).on('error', () => undefined);
  await client.connect();
  const { rowCount } = await client.query(sql).finally(() => client.end());
  return Boolean(rowCount);
}

async function configure(server: Server, ...settings: string[]): Promise<void> {
  for (const setting of settings) await ask(server, `ALTER SYSTEM SET ${setting}`);
  await ask(server, 'SELECT pg_reload_conf()');
}

/** The standby, unlike the slots of change data capture, goes by this name. */
const STANDBY = "SELECT FROM pg_stat_replication WHERE application_name = 'walreceiver'";

async function addStandby(primary: Server): Promise<Server> {
  const standby = await startPostgres({ standbyOf: primary.url });
  await eventually(
    'the standby to stream',
    () => ask(primary, `${STANDBY} AND state = 'streaming'`),
    WAIT_MS,
  );
  return standby;
}

export class ReplicatedPostgres {
  #address!: FaultProxy;
  #addressed: Server;
  #demoted?: Server;
  #isCutOff = false;

  private constructor(
    public primary: Server,
    public standby: Server,
  ) {
    this.#addressed = primary;
  }

  static async start(synchronous: boolean): Promise<ReplicatedPostgres> {
    const primary = await startPostgres();
    // Each standby inherits these, so a promoted one commits nothing until it has a standby of its own.
    const names = `synchronous_standby_names = '${synchronous ? 'walreceiver' : ''}'`;
    await configure(primary, "wal_keep_size = '256MB'", names);
    const pair = new ReplicatedPostgres(primary, await addStandby(primary));
    pair.#address = await startFaultProxy(() => ({ host: '127.0.0.1', port: pair.#addressed.port }));
    return pair;
  }

  /** Stays the same through every failover. */
  get url(): string {
    return this.#address.route(this.primary.url);
  }

  /** For a pair that is not synchronous: what is committed from now on is lost with the next failover. */
  async cutOffStandby(): Promise<void> {
    await this.#catchUp();
    await configure(this.standby, "primary_conninfo = ''");
    await eventually('the standby to leave', async () => !(await ask(this.primary, STANDBY)), WAIT_MS);
    this.#isCutOff = true;
  }

  /** Resolves once the new primary has a standby of its own. One at a time. */
  async failOver({ primary = 'crashes', beforePromotion }: FailOver = {}): Promise<void> {
    const old = this.primary;
    await this.#demoted?.dispose();
    this.#demoted = old;
    if (primary === 'crashes') {
      // Postgres's own crash: every backend ends at once, and nothing more is written or sent.
      process.kill(old.pid, 'SIGQUIT');
      await old.exited;
    } else {
      await configure(old, 'default_transaction_read_only = on');
      if (!this.#isCutOff) await this.#catchUp();
    }
    this.#addressed = this.primary = this.standby;
    await beforePromotion?.();
    await ask(this.primary, `SELECT pg_promote(true, ${WAIT_MS / 1000})`);
    this.standby = await addStandby(this.primary);
    this.#isCutOff = false;
  }

  async dispose(): Promise<void> {
    await this.#address.close();
    for (const server of new Set([this.standby, this.primary, this.#demoted])) await server?.dispose();
  }

  async #catchUp(): Promise<void> {
    const caughtUp = `${STANDBY} AND flush_lsn >= pg_current_wal_flush_lsn()`;
    await eventually('the standby to catch up', () => ask(this.primary, caughtUp), WAIT_MS);
  }
}

/** A synchronous pair loses no commit that was acknowledged. */
export const startReplicatedPostgres = ({ synchronous = true } = {}): Promise<ReplicatedPostgres> =>
  ReplicatedPostgres.start(synchronous);
