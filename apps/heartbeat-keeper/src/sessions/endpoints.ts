import type { Endpoint, ResponseOf } from '@flintwheel/api';
import { parseHandle, type Session, type Sessions } from '@flintwheel/hive';
import { route, type Validated } from '@flintwheel/service';
import type { Router } from 'express';

type Handler<E extends Endpoint, Subject> = (input: Validated<E>, subject: Subject) => Promise<ResponseOf<E>>;

/** Serves the endpoints under `/v1/sessions/:handle`. */
export class Routes {
  constructor(
    private readonly api: Router,
    private readonly sessions: Sessions,
  ) {}

  /** The handler gets the live session, whose lease has been renewed. */
  session<E extends Endpoint>(endpoint: E, handle: Handler<E, Session>): void {
    this.handle(endpoint, async (input, given) => handle(input, await this.sessions.renew(given)));
  }

  /** The handler gets the handle, whether or not that session is live. */
  handle<E extends Endpoint>(endpoint: E, handle: Handler<E, string>): void {
    route(this.api, endpoint, (input, request) => handle(input, parseHandle(String(request.params.handle))));
  }
}
