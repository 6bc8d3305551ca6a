// Every request carries a token of its own from the start, so none is sent again after a challenge.
import { execFile } from 'node:child_process';
import type { KerberosOptions } from './options';
import { withRemedy } from './remedies';
import { TokenProcess } from './token-process';

/** The least time between two logins, so that a wrong keytab does not flood the KDC. */
const LOGIN_PAUSE_MS = 3000;
const RENEWAL_INTERVAL_MS = 10 * 60_000;
const RENEWAL_TIMEOUT_MS = 30_000;

export class KerberosError extends Error {
  override readonly name = 'KerberosError';
}

export class Kerberos {
  #process?: TokenProcess;
  #renewal?: NodeJS.Timeout;

  constructor(readonly options: KerberosOptions) {}

  /** Throws KerberosError. */
  async authorizationHeader(): Promise<string> {
    try {
      const used = this.#usableProcess();
      const token = await used.token().catch((cause: unknown) => {
        // Old tickets hide the cause, if there still is one: a new login either works or names it.
        if (used.hasWorked) return this.#usableProcess().token();
        throw cause;
      });
      return `Negotiate ${token}`;
    } catch (cause) {
      throw new KerberosError(withRemedy((cause as Error).message, this.options));
    }
  }

  /** After Livy has refused a ticket, which may be for a key that it no longer has. */
  discardTickets(): void {
    const used = this.#process;
    if (used && performance.now() - used.startedAtMs > LOGIN_PAUSE_MS) used.retire();
  }

  /** A cached ticket cannot be renewed once it has expired, so this goes on while nothing is asked of Livy. */
  keepRenewed(): void {
    if (this.options.keytab || this.#renewal) return;
    // A cache that something else keeps fresh may not be renewable. An expiry is reported when it matters.
    const renew = () =>
      execFile('kinit', ['-R'], { env: this.#environment(), timeout: RENEWAL_TIMEOUT_MS }, () => undefined);
    this.#renewal = setInterval(renew, RENEWAL_INTERVAL_MS).unref();
    renew();
  }

  #usableProcess(): TokenProcess {
    const last = this.#process;
    if (last && !last.end) return last;
    if (last?.end && !last.hasWorked && performance.now() - last.end.atMs < LOGIN_PAUSE_MS) return last;
    const { service, principal } = this.options;
    return (this.#process = new TokenProcess(
      [service, ...(principal ? [principal] : [])],
      this.#environment(),
    ));
  }

  #environment(): NodeJS.ProcessEnv {
    const { keytab, ticketCache, configFile } = this.options;
    return {
      ...process.env,
      // The remedies go by the library's English.
      LC_ALL: 'C',
      ...(configFile && { KRB5_CONFIG: configFile }),
      ...(ticketCache && { KRB5CCNAME: ticketCache }),
      ...(keytab && { KRB5_CLIENT_KTNAME: `FILE:${keytab}`, KRB5CCNAME: 'MEMORY:flintwheel' }),
    };
  }
}
