/**
 * The one place that decides who may call a service's API. It fails closed: an endpoint needs its role,
 * any other GET needs a viewer, and no other request gets through.
 */
import { type Endpoint, hasRole, leastRole, type Role } from '@flintwheel/api/endpoint';
import type { Request, RequestHandler, Response } from 'express';
import type { Catalog, Match } from './catalog';
import { jsonReader } from './json-body';
import { Refusal } from './refusal';
import { sameSecret } from './tokens';

export interface Caller {
  name: string;
  via: 'setting' | 'token' | 'oidc';
  role: Role;
}

/** A token that is known, and opens nothing. */
export interface Barred extends Omit<Caller, 'role'> {
  refusal: Refusal;
}

/** A changing call, on its way to the record. */
export interface RecordedCall {
  /** Before the call has any effect. If this throws, the call is not made. */
  begin(): Promise<void>;
  end(status: number, reply?: unknown): void;
}

/** What takes a database. Without one, only FLINTWHEEL_TOKEN opens the authenticator. */
export interface Guard {
  opensAttempt(token: string, attemptId: string, endpoint: Endpoint): Promise<boolean>;
  /** Undefined for an unknown token. `least` is the role that the call takes. */
  identify(token: string, least: Role): Promise<Caller | Barred | undefined>;
  record(request: Request, params: Match['params'], who: Caller | Barred | undefined): RecordedCall;
}

const ADMIN: Caller = { name: 'FLINTWHEEL_TOKEN', via: 'setting', role: 'admin' };

const CALLERS = new WeakMap<Request, Caller>();
const RECORDED = new WeakMap<Request, RecordedCall>();

/** Enough of a refused body to tell what it was aimed at. */
const readRefusedBody = jsonReader(2 ** 16);

/** For an endpoint that no attempt may call. */
export function callerOf(request: Request): Caller {
  const caller = CALLERS.get(request);
  if (caller) return caller;
  throw new Error('This request came with no token of a person or a program.');
}

export const recordOf = (request: Request): RecordedCall | undefined => RECORDED.get(request);

/** A POST that a viewer may make only asks. */
const changes = (endpoint: Endpoint) => endpoint.method !== 'get' && leastRole(endpoint) !== 'viewer';

export const noSuchRoute = ({ method, path }: Request): Refusal =>
  new Refusal('not-found', `There is no route ${method} ${path}. /openapi.json lists those that there are.`);

export class Authenticator {
  guard?: Guard;
  readonly #adminToken: string;

  constructor(
    adminToken: string,
    private readonly catalog: Catalog,
  ) {
    this.#adminToken = adminToken;
  }

  readonly admit: RequestHandler = async (request, response, next) => {
    const method = request.method === 'HEAD' ? 'get' : request.method.toLowerCase();
    const { match, allowed } = this.catalog.find(request, method);
    const token = /^Bearer +(\S+)$/i.exec(request.get('authorization') ?? '')?.[1];
    if (token && match && (await this.isAttemptsOwn(token, match))) return next();

    const least = match ? leastRole(match.endpoint) : 'viewer';
    let who: Caller | Barred | undefined;
    try {
      if (token) who = sameSecret(token, this.#adminToken) ? ADMIN : await this.guard?.identify(token, least);
    } finally {
      if (this.guard && match && changes(match.endpoint))
        RECORDED.set(request, this.guard.record(request, match.params, who));
    }
    if (!who) throw unknownToken(token, match?.endpoint);
    if ('refusal' in who || !hasRole(who.role, least)) {
      if (match?.endpoint.body) await new Promise((read) => readRefusedBody(request, response, read));
      throw 'refusal' in who ? who.refusal : tooLow(who, least);
    }
    if (!match && allowed.length > 0) throw wrongMethod(request, response, allowed);
    if (!match && method !== 'get') throw noSuchRoute(request);
    CALLERS.set(request, who);
    next();
  };

  private async isAttemptsOwn(token: string, { endpoint, params }: Match): Promise<boolean> {
    const { attempt } = endpoint;
    if (attempt === undefined || !this.guard) return false;
    return this.guard.opensAttempt(token, String(params[attempt]).toLowerCase(), endpoint);
  }
}

function unknownToken(token: string | undefined, endpoint: Endpoint | undefined): Refusal {
  if (!token) return new Refusal('unauthorized', 'Send the header `Authorization: Bearer <token>`.');
  const remedy = endpoint?.attempt
    ? "A job's spark.flintwheel.token opens its own attempt and session only."
    : "Use one from `flintwheel tokens create`, or the service's FLINTWHEEL_TOKEN.";
  return new Refusal('unauthorized', `The token is wrong. ${remedy}`);
}

const tooLow = ({ name, role }: Caller, least: Role) =>
  new Refusal('forbidden', `This takes the role ${least}, and ${name} has the role ${role}. Ask an admin.`);

export function wrongMethod({ method, path }: Request, response: Response, methods: string[]): Refusal {
  const allowed = methods.join(', ').toUpperCase();
  response.set('Allow', allowed);
  return new Refusal('wrong-method', `${path} takes ${allowed}, not ${method}.`);
}
