/** Writes the record of who did what. A call's row is committed before the call has any effect. */
import type { Database } from '@flintwheel/database';
import {
  type Barred,
  type Caller,
  describeError,
  type RecordedCall,
  type Runtime,
} from '@flintwheel/service';
import type { Request } from 'express';
import { factOf, resultOf, targetOf } from './facts';

/** Whoever has no valid token must not be able to fill the disk. */
const STRANGERS_CALLS_PER_MINUTE = 60;

const UNRECORDED: RecordedCall = { begin: () => Promise.resolve(), end: () => undefined };

export class Recorder {
  private readonly writing = new Set<Promise<unknown>>();
  private strangers = { minute: 0, calls: new Map<string | undefined, number>() };

  constructor(
    private readonly service: Runtime,
    private readonly db: Database,
  ) {
    service.onStop(async () => void (await Promise.all(this.writing)));
  }

  record(request: Request, params: object, who: Caller | Barred | undefined): RecordedCall {
    const { clock, log, secrets } = this.service;
    const at = clock.now();
    const role = who && 'role' in who ? who.role : undefined;
    if (!role && !this.hasRoomFor(who?.name, at)) return UNRECORDED;

    const { method, path, socket } = request;
    const call = { at, caller: who?.name, via: who?.via, role, address: socket.remoteAddress, method };
    // The body is read after the authenticator.
    const entry = () => ({
      ...call,
      path: factOf(path, secrets.scrub),
      target: targetOf(params, request.body, secrets.scrub),
    });
    let id: bigint | undefined;
    return {
      begin: async () => {
        ({ id } = await this.db.auditEntry.create({
          data: { ...entry(), result: {} },
          select: { id: true },
        }));
      },
      // The reply does not wait for this.
      end: (status, reply) => {
        const outcome = { status, result: resultOf(reply, secrets.scrub) };
        const write =
          id === undefined
            ? this.db.auditEntry.createMany({ data: { ...entry(), ...outcome } })
            : this.db.auditEntry.updateMany({ where: { id }, data: outcome });
        const written: Promise<unknown> = write
          .catch((error: unknown) =>
            log.warn('a call is not on the record', { ...entry(), ...outcome, cause: describeError(error) }),
          )
          .finally(() => this.writing.delete(written));
        this.writing.add(written);
      },
    };
  }

  private hasRoomFor(name: string | undefined, at: Date): boolean {
    const minute = Math.floor(at.getTime() / 60_000);
    if (minute !== this.strangers.minute) this.strangers = { minute, calls: new Map() };
    const calls = (this.strangers.calls.get(name) ?? 0) + 1;
    this.strangers.calls.set(name, calls);
    if (calls === STRANGERS_CALLS_PER_MINUTE + 1)
      this.service.log.warn('too many calls without a valid token; no more are recorded this minute', {
        caller: name,
      });
    return calls <= STRANGERS_CALLS_PER_MINUTE;
  }
}
