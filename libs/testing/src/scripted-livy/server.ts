// A stand-in for Livy's batch API on loopback, for faults, load and benchmarks. It runs nothing: a batch
// is `running` until the test ends it. The contract suite holds it to the real server's behaviour.
import { EventEmitter, once, setMaxListeners } from 'node:events';
import { createServer, STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { freePort } from '@flintwheel/local-stack';
import type { LivySetup, ScriptedBatch } from './batch';
import { BatchTable, FULL, type Answer } from './batch-table';
import { Faults, type Fault, type FaultHandle, type FaultOptions, type Route, type Strike } from './faults';

export interface ScriptedLivyOptions extends LivySetup {
  /** How many batches may be live at once. Unlimited by default; Livy's own default is 100. */
  capacity?: number;
  /** Caps a page of the list, as some hosted services do. */
  maxPageSize?: number;
  /** Such as `/gateway/default/livy/v1`. */
  pathPrefix?: string;
  auth?: { user: string; password: string } | { token: string };
  onLaunch?: BatchListener;
  onKill?: BatchListener;
}

type BatchListener = (batch: ScriptedBatch) => void;

interface Call {
  route: Route;
  name: string;
  query: URLSearchParams;
  body?: unknown;
}

const ROUTES: Record<string, Route> = {
  'POST /batches': 'submit',
  'GET /batches': 'list',
  'GET /batches/*': 'get',
  'GET /batches/*/state': 'state',
  'GET /batches/*/log': 'log',
  'DELETE /batches/*': 'delete',
};

const SERVER_ERROR: Answer = { status: 500, json: 'java.io.IOException: the state store cannot be written' };

export class ScriptedLivy {
  /** Every job that was started, in order, across restarts. Ghosts are not launches. */
  readonly launches: ScriptedBatch[] = [];
  /** Requests that passed the authentication and CSRF filters, faulty or not. */
  readonly requests: Record<Route, number> = { submit: 0, list: 0, get: 0, state: 0, log: 0, delete: 0 };
  readonly #options: ScriptedLivyOptions;
  readonly #events = new EventEmitter<{ launch: [ScriptedBatch]; kill: [ScriptedBatch] }>().setMaxListeners(
    0,
  );
  readonly #faults = new Faults();
  readonly #closing = new AbortController();
  readonly #server = createServer({ keepAliveTimeout: 30_000 }, (request, response) => {
    void this.#serve(request, response);
  });
  #table: BatchTable;
  #port = 0;

  constructor(options: ScriptedLivyOptions) {
    this.#options = options;
    this.#table = this.#emptyTable();
    setMaxListeners(0, this.#closing.signal);
    if (options.onLaunch) this.onLaunch(options.onLaunch);
    if (options.onKill) this.onKill(options.onKill);
  }

  /** With the path prefix, without credentials. */
  get url(): string {
    return `http://127.0.0.1:${this.#port}${this.#options.pathPrefix ?? ''}`;
  }

  /** What Livy holds now, ghosts included. */
  batches(): ScriptedBatch[] {
    return this.#table.all();
  }

  batch(name: string): ScriptedBatch | undefined {
    return this.#table.find(name);
  }

  /** Called before the POST is answered. Gives a function that removes the hook. */
  onLaunch(listener: BatchListener): () => void {
    this.#events.on('launch', listener);
    return () => this.#events.off('launch', listener);
  }

  /** Called when a DELETE ends a live job. Gives a function that removes the hook. */
  onKill(listener: BatchListener): () => void {
    this.#events.on('kill', listener);
    return () => this.#events.off('kill', listener);
  }

  /** The first launch that matches, past or future. */
  waitForLaunch(
    predicate: (batch: ScriptedBatch) => boolean = () => true,
    timeoutMs = 60_000,
  ): Promise<ScriptedBatch> {
    const past = this.launches.find(predicate);
    if (past) return Promise.resolve(past);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        unhook();
        reject(new Error(`None of ${this.launches.length} launches matched within ${timeoutMs} ms.`));
      }, timeoutMs).unref();
      const unhook = this.onLaunch((batch) => {
        if (!predicate(batch)) return;
        clearTimeout(timer);
        unhook();
        resolve(batch);
      });
    });
  }

  failNext(routes: Route | Route[], fault: Fault, options: FaultOptions = {}): FaultHandle {
    return this.#faults.arm([routes].flat(), fault, options);
  }

  /** As Livy's garbage collector: the batch turns 404 and its name is free. */
  forget(name: string): void {
    const batch = this.#table.find(name);
    if (batch) this.#table.remove(batch);
  }

  /** As a crash without recovery: connections drop, names are forgotten, ids start at 0, jobs run on. */
  restart(): void {
    this.#server.closeAllConnections();
    this.#table = this.#emptyTable();
  }

  /** Refuses connections until `start`, and forgets nothing. */
  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  async start(): Promise<void> {
    if (this.#server.listening) return;
    this.#port ||= await freePort();
    await once(this.#server.listen({ port: this.#port, host: '127.0.0.1', backlog: 4096 }), 'listening');
  }

  /** Stops for good, and ends the retries of every `playKit`. */
  close(): Promise<void> {
    this.#closing.abort();
    return this.stop();
  }

  #emptyTable(): BatchTable {
    return new BatchTable({
      setup: this.#options,
      capacity: this.#options.capacity ?? Infinity,
      maxPageSize: this.#options.maxPageSize ?? Infinity,
      closed: this.#closing.signal,
      launched: (batch) => {
        this.launches.push(batch);
        this.#events.emit('launch', batch);
      },
      killed: (batch) => this.#events.emit('kill', batch),
    });
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    // A request that is held dies with the server that took it.
    const table = this.#table;
    const call = await readCall(request, this.#options);
    if ('status' in call) return send(response, call);
    this.requests[call.route]++;
    const strike = this.#faults.strike(call.route, call.name);
    const act = () => (table === this.#table ? answer(table, call, strike?.fault) : SERVER_ERROR);
    if (strike) misbehave(strike, act, response);
    else send(response, act());
  }
}

export async function startScriptedLivy(options: ScriptedLivyOptions = {}): Promise<ScriptedLivy> {
  const livy = new ScriptedLivy(options);
  await livy.start();
  return livy;
}

async function readCall(
  request: IncomingMessage,
  { auth, pathPrefix = '' }: ScriptedLivyOptions,
): Promise<Call | Answer> {
  if (auth && request.headers.authorization !== expectedAuthorization(auth)) return page(401);
  if (request.method !== 'GET' && request.headers['x-requested-by'] === undefined) {
    return page(400, 'Missing Required Header for CSRF protection.');
  }
  const { pathname, searchParams: query } = new URL(request.url ?? '', 'http://127.0.0.1');
  if (!pathname.startsWith(pathPrefix)) return page(404);
  const path = pathname.slice(pathPrefix.length);
  const route = ROUTES[`${request.method} ${path.replace(/^\/batches\/[^/]+/, '/batches/*')}`];
  if (!route) return page(404);
  try {
    if (route !== 'submit') return { route, query, name: decodeURIComponent(path.split('/')[2] ?? '') };
    const body = (await json(request)) as { name?: unknown };
    return { route, query, body, name: typeof body.name === 'string' ? body.name : '' };
  } catch (error) {
    return { status: 400, json: String(error) };
  }
}

function expectedAuthorization(auth: NonNullable<ScriptedLivyOptions['auth']>): string {
  if ('token' in auth) return `Bearer ${auth.token}`;
  return `Basic ${Buffer.from(`${auth.user}:${auth.password}`).toString('base64')}`;
}

function answer(table: BatchTable, { route, name, query, body }: Call, fault?: Fault): Answer {
  if (route === 'list') return table.list(query);
  if (route === 'submit') {
    return table.submit(body, fault === 'ghost' ? 'Local path cannot be added to user sessions.' : undefined);
  }
  const batch = table.find(name);
  if (!batch) return { status: 404, json: { msg: `Session '${name}' not found.` } };
  if (route === 'log') return table.log(batch, query);
  if (route === 'delete') return table.delete(batch, fault !== 'kill-fails');
  return { status: 200, json: route === 'get' ? batch.view() : { id: batch.id, state: batch.shownState } };
}

function misbehave(strike: Strike, act: () => Answer, response: ServerResponse): void {
  const reset = () => void response.socket?.resetAndDestroy();
  switch (strike.fault) {
    case 'ghost':
    case 'kill-fails':
      return send(response, act());
    case 'full':
      return send(response, FULL);
    case 'unauthorized':
      return send(response, page(401));
    case 'gateway-404':
      return send(response, page(404));
    case 'bad-gateway':
      return send(response, page(502));
    case 'error-before':
      return send(response, SERVER_ERROR);
    case 'error-after':
      act();
      return send(response, SERVER_ERROR);
    case 'reset-before':
      return reset();
    case 'reset-after':
      act();
      return reset();
    case 'hang-before':
      return strike.hold(() => send(response, act()));
    case 'hang-after': {
      const held = act();
      return strike.hold(() => send(response, held));
    }
    case 'late':
      reset();
      return strike.hold(act);
  }
}

function page(status: number, text = STATUS_CODES[status]): Answer {
  return { status, html: `<html><body><h2>HTTP ERROR ${status}</h2><p>${text}</p></body></html>` };
}

function send(response: ServerResponse, { status, json: body, html }: Answer): void {
  response.statusCode = status;
  response.setHeader('Content-Type', html ? 'text/html' : 'application/json');
  response.end(html ?? JSON.stringify(body));
}
