/** One more than the three that are promised, which leaves room for a late timer and a failover. */
const BEATS_PER_TIMEOUT = 4;
const SHORTEST_INTERVAL_MS = 100;
/** Until the metastore has told its timeout, it may be a short one. */
const CAUTIOUS_TIMEOUT_MS = 4000;

/** How often to beat, from the setting and the metastore's timeout. */
export class Pace {
  txnTimeoutMs = CAUTIOUS_TIMEOUT_MS;

  constructor(private readonly configuredIntervalMs: number) {}

  get intervalMs(): number {
    return Math.min(this.configuredIntervalMs, this.deadlineMs);
  }

  /** How long a beat may wait for one server, and still leave time to ask the next. */
  get deadlineMs(): number {
    return Math.max(SHORTEST_INTERVAL_MS, Math.floor(this.txnTimeoutMs / BEATS_PER_TIMEOUT));
  }
}
