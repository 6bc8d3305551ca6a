// What holds a job after its code has succeeded: its checks, and then the publishing of the rows that it
// has held back. Held rows that can no longer be published, or have been, are discarded.
import type { Database } from '@flintwheel/database';
import type { Runtime } from '@flintwheel/service';
import { forgetFinished } from './assignments';
import { CHECKS, DISCARD, PUBLISH } from './duties';
import { discard } from './held/discard';
import { tendPublications } from './held/publications';
import { publish } from './held/publish';
import { HeldSessions } from './held/sessions';
import { settleHistory } from './history';
import { Judge } from './judge';
import { Launches } from './launches';
import { logFieldsOf, type RoundOptions, Rounds } from './rounds';
import type { Spark } from './run-on-spark';
import { storeVerdict } from './store-verdict';

const TIDY_INTERVAL_MS = 10_000;
/** Nobody waits for a discard, so a cancelled backfill must not crowd a cluster with them. */
const DISCARDS_PER_CLUSTER = 4;

export interface GateOptions extends RoundOptions {
  /** Where contexts fetch a job's local jars. */
  publicUrl?: string;
}

export class Gate {
  readonly checks: Rounds;
  readonly publications: Rounds;

  constructor(runtime: Runtime, db: Database, spark: Spark, options: GateOptions) {
    const launches = new Launches(db, options.publicUrl);
    const judge = new Judge(runtime, db, spark, launches);
    this.checks = new Rounds(runtime, db, CHECKS, options, async (round, signal) => {
      const judged = await judge.judge(round, signal);
      if (await storeVerdict(runtime, db, round, judged))
        runtime.log.info('judged', { ...logFieldsOf(round), outcome: judged.verdict.outcome });
    });

    const held = { runtime, db, sessions: new HeldSessions(runtime, db, spark, launches) };
    this.publications = new Rounds(runtime, db, PUBLISH, options, (round, signal) =>
      publish(held, round, signal),
    );
    new Rounds(
      runtime,
      db,
      DISCARD,
      { ...options, roundsPerCluster: DISCARDS_PER_CLUSTER },
      (round, signal) => discard(held, round, signal),
    );
    tendPublications(runtime, db, options.sweepIntervalMs);
    runtime.loop('tidying after checks', TIDY_INTERVAL_MS, async () => {
      await settleHistory(db);
      await forgetFinished(db);
    });
  }
}
