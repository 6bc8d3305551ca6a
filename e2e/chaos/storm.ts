/** Strikes with the planned faults, several at a time, and feeds the work in step with them. */
import type { Client } from './client';
import type { PlannedFault } from './deck';
import { FAULTS } from './faults';
import type { Servers } from './inflict';
import type { World } from './world';

/** While what a fault needs is taken, one of the next few goes first. */
const LOOK_AHEAD = 6;
/** How far the jobs may fall behind the faults, as a share of all. */
const MAX_LAG = 0.1;
/** Faults make each run slow, so only more at once keep up: so many more jobs for each that is late. */
const CATCH_UP = 3;
/** Time for a POST that was held back to arrive. */
const POST_ARRIVAL_MS = 2000;
const TICK_MS = 50;
const TOP_UP_MS = 1000;

export interface Strike {
  kind: string;
  /** Replicas and servers. */
  out: string[];
  holdsPosts: boolean;
  jobsRunning: number;
  struckAtMs: number;
  healedAtMs?: number;
}

export class Storm {
  readonly strikes: Strike[] = [];
  readonly #taken = new Set<string>();
  #isOver = false;

  constructor(
    private readonly world: World,
    private readonly servers: Servers,
    private readonly client: Client,
  ) {}

  mayPostsBeHeld(): boolean {
    const sinceMs = Date.now() - POST_ARRIVAL_MS;
    return this.strikes.some(({ holdsPosts, healedAtMs = Infinity }) => holdsPosts && healedAtMs > sinceMs);
  }

  /** Resolves when every fault has been undone. */
  async rage(planned: PlannedFault[], jobs: number): Promise<void> {
    const { world, client } = this;
    const { journal } = world;
    const waiting = [...planned];
    const inflicted: Promise<void>[] = [];
    this.#keepBusy().catch(world.note);

    for (const [done, { gapMs }] of planned.entries()) {
      const share = (jobs * (done + 1)) / planned.length;
      client.requestUpTo(Math.min(jobs, share + CATCH_UP * Math.max(0, share - journal.jobsStarted)));
      await world.sleep(gapMs);
      const dueJobs = jobs * (done / planned.length - MAX_LAG);
      let next: PlannedFault | undefined;
      for (; !next; await world.sleep(TICK_MS)) {
        if (journal.running.size === 0 || journal.jobsStarted < dueJobs) continue;
        next = waiting.slice(0, LOOK_AHEAD).find((fault) => this.#isFree(fault));
        if (!next) continue;
        waiting.splice(waiting.indexOf(next), 1);
        inflicted.push(this.#inflict(next).catch(world.note));
      }
    }
    await Promise.all(inflicted);
    this.#isOver = true;
    client.requestUpTo(jobs);
  }

  /** Where the planned work runs out before the faults do, there is more. */
  async #keepBusy(): Promise<void> {
    const { world, client } = this;
    for (let idleLooks = 0; !this.#isOver; await world.sleep(TOP_UP_MS)) {
      const open = await world.query('SELECT FROM runs WHERE ended_at IS NULL LIMIT 1').catch(() => [{}]);
      idleLooks = open.length === 0 ? idleLooks + 1 : 0;
      if (idleLooks < 2 || this.#isOver) continue;
      client.requestNext();
      idleLooks = 0;
    }
  }

  #takenBy({ kind, victim }: PlannedFault): string[] {
    const schedulers = this.world.replicasOf('job-scheduler').map(({ name }) => name);
    return FAULTS[kind].takes.flatMap((part) =>
      part === 'schedulers' ? schedulers : part === 'victim' ? victim : part,
    );
  }

  #isFree(planned: PlannedFault): boolean {
    return this.#takenBy(planned).every((part) => !this.#taken.has(part));
  }

  async #inflict(planned: PlannedFault): Promise<void> {
    const { world, servers } = this;
    const fault = FAULTS[planned.kind];
    const victim = world.replicas.find(({ name }) => name === planned.victim);
    if (!victim) throw new Error(`There is no replica ${planned.victim}.`);
    const out = this.#takenBy(planned);
    const holdsPosts = Boolean(fault.holdsPosts) && out.some((part) => /^(livy|job-scheduler)/.test(part));
    let strike: Strike | undefined;
    const struck = (kind: string = planned.kind) => {
      strike = { kind, out, holdsPosts, jobsRunning: world.journal.running.size, struckAtMs: Date.now() };
      this.strikes.push(strike);
    };

    for (const part of out) this.#taken.add(part);
    try {
      if (!fault.waits) struck();
      await fault.inflict({ world, servers, victim, lastsMs: planned.lastsMs, struck });
    } finally {
      for (const part of out) this.#taken.delete(part);
      if (strike) strike.healedAtMs = Date.now();
    }
  }
}
