/** The engine's transactions, each of which sees for itself whether the database can be trusted, at no round trip. */
import type { Database } from '@flintwheel/database';
import { type EngineEvent, postgresStore, type Store, type Transact } from '@flintwheel/engine';
import type { Definitions } from '@flintwheel/runs';
import type { Runtime } from '@flintwheel/service';
import type { RestoreGuard } from './guard';
import { BEING_RESTORED, type State, stateQuery } from './state';

/** Rolls back a transaction on a server that has not been looked at. */
class Unvouched extends Error {}

/** These change no run that Kafka may know more of. */
const passesHold = (event: EngineEvent): boolean =>
  event.type === 'nudge' || (event.type === 'request' && event.trigger === 'manual');

export function guardedTransactions(
  runtime: Runtime,
  db: Database,
  definitions: Definitions,
  guard: RestoreGuard,
): Transact {
  const connection = db.openDirect();
  runtime.onStop(() => connection.close());

  async function transact<Result>(work: (store: Store) => Promise<Result>, passes: boolean): Promise<Result> {
    const { writer, count } = guard.counter.last;
    let counting: ReturnType<RestoreGuard['counter']['next']> | undefined;
    const result = await connection.transaction(async (tx) => {
      const store = postgresStore(tx, definitions);
      let reading: Promise<State[]> = Promise.resolve([]);
      let hasChanged = false;
      /** Throws if the transaction must not be committed. */
      async function mayLaunch(): Promise<boolean> {
        const [state] = await reading;
        if (!state) throw guard.refusal(BEING_RESTORED);
        if (!guard.isVouchedFor(state, count)) throw new Unvouched();
        if (state.hold !== null && !passes) throw guard.refusal(state.hold);
        return state.hold === null;
      }
      const decided = await work({
        ...store,
        lock(wanted) {
          store.lock(wanted);
          reading = tx.query(stateQuery(writer));
          // Its failure is also that of the next statement.
          reading.catch(() => undefined);
        },
        write(changes) {
          hasChanged ||= changes.runs.size + changes.attempts.size + changes.inbox.length > 0;
          store.write(changes);
        },
        async findStartable(...wanted) {
          const [isOpen, queues] = await Promise.all([mayLaunch(), store.findStartable(...wanted)]);
          return isOpen ? queues : [];
        },
      });
      await mayLaunch();
      if (hasChanged) tx.send((counting = guard.counter.next()).statement);
      return decided;
    });
    counting?.committed();
    if (counting) guard.counted();
    return result;
  }

  return async (work, events = []) => {
    const passes = events.every(passesHold);
    for (;;) {
      if (guard.hold !== null && !passes) throw guard.refusal(guard.hold);
      try {
        return await transact(work, passes);
      } catch (error) {
        if (!(error instanceof Unvouched)) throw error;
        await guard.look();
      }
    }
  };
}
