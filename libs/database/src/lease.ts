import { randomUUID } from 'node:crypto';
import type { Runtime } from '@flintwheel/service';
import type { Database } from './client';

const LEASE_MS = 5000;
const RENEW_AFTER_MS = LEASE_MS / 3;

/**
 * Picks one replica for a duty, by the database's clock. A leader that was paused can wake after its
 * lease has moved on, so a lease only saves work: the duty must stay correct with two leaders.
 */
export class Lease {
  private readonly holder = randomUUID();
  private heldUntilMs = 0;

  constructor(
    runtime: Runtime,
    private readonly db: Database,
    private readonly name: string,
  ) {
    runtime.onStop(async () => void (await db.lease.deleteMany({ where: { name, holder: this.holder } })));
  }

  /** Takes or renews the lease. Cheap enough to call before every round of the duty. */
  async hold(): Promise<boolean> {
    const askedAtMs = performance.now();
    if (askedAtMs < this.heldUntilMs) return true;
    const taken = await this.db.$executeRaw`
      INSERT INTO leases (name, holder, expires_at)
      VALUES (${this.name}, ${this.holder}, clock_timestamp() + ${LEASE_MS} * interval '1 millisecond')
      ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
      WHERE leases.holder = excluded.holder OR leases.expires_at < clock_timestamp()
        -- Taken before the clock was set back, or on a server whose clock was ahead.
        OR leases.expires_at > excluded.expires_at + ${LEASE_MS} * interval '1 millisecond'`;
    if (taken === 1) this.heldUntilMs = askedAtMs + RENEW_AFTER_MS;
    return taken === 1;
  }
}
