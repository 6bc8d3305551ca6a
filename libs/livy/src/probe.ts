// Livy's API does not show its settings, and some of them make it drop part of a request in silence.
// They show in a batch, so one is posted that spark-submit refuses before it asks a cluster for anything.
// It is not deleted: Livy keeps it as the answer for ten minutes, and forgets it at a restart.
import { hash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { LivyError } from './errors';
import type { NotAccepted } from './post-once';
import { type Batch, type BatchRequest, isFinalState } from './protocol';

const POLL_MS = 200;
const MAX_POLLS = 75;

/** spark-submit warns of a setting that is not its own, and quotes its name. */
const ECHO_PREFIX = 'flintwheel.echo.';
const ECHO_KEY = `${ECHO_PREFIX}ü€`;
const YARN_HEADING = '\nYARN Diagnostics: ';
const STDERR_HEADING = '\nstderr: ';

interface Batches {
  submitBatch(request: BatchRequest): Promise<{ kind: 'accepted'; batch: Batch } | NotAccepted>;
  getBatch(name: string): Promise<Batch | undefined>;
  getBatchLog(name: string): Promise<string[] | undefined>;
  deleteBatch(name: string): Promise<unknown>;
}

/** What the probe does not show is taken to be in order. Each method throws LivyError. */
export class Probe {
  /** With access control, another user's probe could not be read. */
  readonly #prefix = `flintwheel-probe-${randomUUID().slice(0, 8)}`;

  constructor(private readonly livy: Batches) {}

  /** Null if Livy would run the job as itself. */
  async userFor(proxyUser: string): Promise<Batch['proxyUser']> {
    return (await this.#batch(proxyUser))?.proxyUser;
  }

  /** Livy has the headings of a log from the moment that it has started spark-submit. */
  async isOffYarn(proxyUser: string | undefined): Promise<boolean> {
    const log = await this.#log(proxyUser, () => true);
    return log.includes(STDERR_HEADING) && !log.includes(YARN_HEADING);
  }

  /** Java writes a command line in its locale's encoding, with "?" for whatever that lacks. */
  async garblesText(proxyUser: string | undefined): Promise<boolean> {
    const isEcho = (line: string) => line.includes(ECHO_PREFIX);
    const echo = (await this.#log(proxyUser, isEcho)).find(isEcho);
    return echo !== undefined && !echo.includes(ECHO_KEY);
  }

  /** Once it has such a line, or the batch has ended. */
  async #log(proxyUser: string | undefined, isAwaited: (line: string) => boolean): Promise<string[]> {
    const name = this.#nameFor(proxyUser);
    let log: string[] | undefined;
    for (let poll = 0; poll < MAX_POLLS; poll++) {
      const batch = await this.#batch(proxyUser);
      if (!batch) return [];
      log = await this.livy.getBatchLog(name);
      if (log && (log.some(isAwaited) || isFinalState(batch.state))) return log;
      await sleep(POLL_MS);
    }
    // It is a ghost, which would never end.
    if (log?.length === 0) await this.livy.deleteBatch(name);
    throw new LivyError(`Livy has not yet run the batch ${name}, which shows how it is set up.`);
  }

  /** Undefined if Livy rejects it. The job's own launch then says whether that matters. */
  async #batch(proxyUser: string | undefined): Promise<Batch | undefined> {
    const name = this.#nameFor(proxyUser);
    const known = await this.livy.getBatch(name);
    if (known) return known;
    const posted = await this.livy.submitBatch({
      name,
      proxyUser,
      file: 'local:/flintwheel-probe.jar',
      className: 'flintwheel.Probe',
      executorMemory: '0',
      conf: { [ECHO_KEY]: '' },
    });
    if (posted.kind === 'accepted') return posted.batch;
    if (posted.kind === 'rejected') return void (await this.livy.deleteBatch(name));
    // Another launch may have posted it meanwhile.
    const found = await this.livy.getBatch(name);
    if (!found) throw new LivyError(posted.reason);
    return found;
  }

  #nameFor(proxyUser: string | undefined): string {
    return proxyUser === undefined
      ? this.#prefix
      : `${this.#prefix}-${hash('sha256', proxyUser).slice(0, 12)}`;
  }
}
