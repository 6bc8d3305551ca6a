import type { Endpoint, ResponseOf } from '@flintwheel/api';
import type { Database } from '@flintwheel/database';
import { type Holdings, parseHandle, type Session, type Sessions, type Settlements } from '@flintwheel/hive';
import type { HiveKeeper } from '@flintwheel/hive/keeping';
import type { SparkSessions } from '@flintwheel/livy-sql';
import { route, type Service, type Validated } from '@flintwheel/service';
import type { keeperSettings } from './settings';

/** What each part of the keeper is given. */
export interface Keeper {
  service: Service<typeof keeperSettings>;
  db: Database;
  sessions: Sessions;
  holdings: Holdings;
  settlements: Settlements;
  /** Undefined without a metastore. */
  hive: HiveKeeper | undefined;
  spark: SparkSessions;
}

/** Serves an endpoint under `/v1/sessions/:handle`. The handler gets the live session, whose lease has been renewed. */
export function sessionRoute<E extends Endpoint>(
  { service, sessions }: Keeper,
  endpoint: E,
  handler: (input: Validated<E>, session: Session) => Promise<ResponseOf<E>>,
): void {
  route(service.api, endpoint, async (input, request) =>
    handler(input, await sessions.renew(parseHandle(String(request.params.handle)))),
  );
}
