// Livy's REST API, addressed by name because ids are reused. Nothing is retried here. "Not found" is
// believed only in Livy's own words for that name, and says nothing of a POST that is still on its way.
import type { z } from 'zod';
import { DEFAULT_PAGE_SIZE, type ClusterConfig } from './config';
import { LivyError } from './errors';
import { type Fitted, Fitter } from './fitting';
import { listAll } from './list-all';
import { postOnce, readReply, type NotAccepted } from './post-once';
import { Probe } from './probe';
import {
  deletedReply,
  entryReply,
  livyMessage,
  logReply,
  nameProblem,
  pageReply,
  statementReply,
} from './protocol';
import type { Batch, BatchRequest, Session, SessionRequest, Statement, StatementRequest } from './protocol';
import { type Mask, Transport, type Reply } from './transport';

export type SubmitResult = { kind: 'accepted'; batch: Batch } | NotAccepted;
export type CreateSessionResult = { kind: 'accepted'; session: Session } | NotAccepted;
export type PostStatementResult =
  | { kind: 'accepted'; statement: Statement }
  /** Livy knows no such session, so nothing ran. */
  | { kind: 'missing'; reason: string }
  | NotAccepted;

type Collection = '/batches' | '/sessions';

const MAX_LISTED = 200_000;

export class LivyClient {
  readonly #transport: Transport;
  readonly #pageSize: number;
  readonly #fitter: Fitter;

  constructor(config: ClusterConfig, transport = new Transport(config)) {
    this.#transport = transport;
    this.#pageSize = config.pageSize ?? DEFAULT_PAGE_SIZE;
    this.#fitter = new Fitter(new Probe(this), (predicate) => transport.sentence(predicate));
  }

  /** Comes before `submitBatch`. It may take seconds, and starts nothing of the job. */
  fitBatch(request: BatchRequest): Promise<Fitted<BatchRequest>> {
    return this.#fitter.fitBatch(request);
  }

  /** Never throws, and never posts twice. */
  submitBatch(request: BatchRequest, mask?: Mask): Promise<SubmitResult> {
    return this.#create('/batches', request, mask);
  }

  getBatch(name: string): Promise<Batch | undefined> {
    return this.#get('/batches', name);
  }

  /** Every named batch, oldest first. Livy lists without a lock, so confirm an absence with `getBatch`. */
  async listBatches(): Promise<Batch[]> {
    const entries = await listAll(async (from, size) => {
      const reply = await this.#transport.send('GET', `/batches?from=${from}&size=${size}`);
      const page = this.#read(reply, pageReply);
      if (page.total <= MAX_LISTED) return page;
      const advice = `lists over ${MAX_LISTED} entries; shorten livy.server.session.state-retain.sec`;
      throw new LivyError(this.#transport.sentence(advice));
    }, this.#pageSize);
    return entries.filter(({ name }) => name !== '');
  }

  /** All the lines that Livy still holds. */
  getBatchLog(name: string): Promise<string[] | undefined> {
    return this.#log('/batches', name);
  }

  /** Livy says `deleted` even when its kill failed. */
  deleteBatch(name: string): Promise<'deleted' | 'missing'> {
    return this.#delete('/batches', name);
  }

  /** Never throws. Looks the name up first, since Livy spawns a driver before it notices a duplicate. */
  async createSession(request: SessionRequest): Promise<CreateSessionResult> {
    const problem = nameProblem(request.name);
    if (problem) return { kind: 'rejected', reason: problem };
    const fitted = await this.#fitter.fitSession(request);
    if (fitted.kind !== 'fitted') return fitted;
    try {
      if (await this.getSession(request.name)) {
        return {
          kind: 'uncertain',
          reason: this.#transport.sentence(`already has a session ${request.name}`),
        };
      }
    } catch (error) {
      if (!(error instanceof LivyError)) throw error;
      return { kind: 'refused', reason: error.message };
    }
    const result = await this.#create('/sessions', request);
    return result.kind === 'accepted' ? { kind: 'accepted', session: result.batch } : result;
  }

  /** Also renews the session's heartbeat, which listing does not. */
  getSession(name: string): Promise<Session | undefined> {
    return this.#get('/sessions', name);
  }

  getSessionLog(name: string): Promise<string[] | undefined> {
    return this.#log('/sessions', name);
  }

  deleteSession(name: string): Promise<'deleted' | 'missing'> {
    return this.#delete('/sessions', name);
  }

  /** Never throws, and never posts twice. Livy does not deduplicate statements. */
  async postStatement(session: string, request: StatementRequest): Promise<PostStatementResult> {
    const problem = nameProblem(session);
    if (problem) return { kind: 'rejected', reason: problem };
    const path = `${pathOf('/sessions', session)}/statements`;
    const posted = await postOnce(this.#transport, path, request, statementReply);
    if (posted.kind === 'accepted') return { kind: 'accepted', statement: posted.value };
    const isMissing = posted.reply && saysNotFound(posted.reply, session);
    return isMissing ? { kind: 'missing', reason: posted.result.reason } : posted.result;
  }

  /** Undefined when the session is gone, or has dropped the statement. */
  async getStatement(session: string, id: number): Promise<Statement | undefined> {
    const reply = await this.#transport.send('GET', `${pathOf('/sessions', session)}/statements/${id}`);
    if (saysNotFound(reply, session) || notFoundMessage(reply) === 'Statement not found') return undefined;
    return this.#read(reply, statementReply);
  }

  async #create(
    collection: Collection,
    request: BatchRequest | SessionRequest,
    mask?: Mask,
  ): Promise<SubmitResult> {
    const problem = nameProblem(request.name);
    if (problem) return { kind: 'rejected', reason: problem };
    const posted = await postOnce(this.#transport, collection, request, entryReply, mask);
    if (posted.kind === 'failed') return posted.result;
    if (posted.value.name === request.name) return { kind: 'accepted', batch: posted.value };
    return { kind: 'uncertain', reason: this.#wrongName(request.name) };
  }

  async #get(collection: Collection, name: string): Promise<Batch | undefined> {
    const reply = await this.#transport.send('GET', pathOf(collection, name));
    if (saysNotFound(reply, name)) return undefined;
    const entry = this.#read(reply, entryReply);
    if (entry.name !== name) throw new LivyError(this.#wrongName(name));
    return entry;
  }

  async #log(collection: Collection, name: string): Promise<string[] | undefined> {
    const reply = await this.#transport.send('GET', `${pathOf(collection, name)}/log?from=0&size=-1`);
    return saysNotFound(reply, name) ? undefined : this.#read(reply, logReply).log;
  }

  async #delete(collection: Collection, name: string): Promise<'deleted' | 'missing'> {
    const reply = await this.#transport.send('DELETE', pathOf(collection, name));
    const lostRace = /^Session \d+ already stopped\.$/.test(notFoundMessage(reply) ?? '');
    return lostRace || saysNotFound(reply, name) ? 'missing' : this.#read(reply, deletedReply).msg;
  }

  #read<T>(reply: Reply, schema: z.ZodType<T>): T {
    const value = readReply(reply, schema);
    if (value === undefined) throw new LivyError(this.#transport.explain(reply), reply.status);
    return value;
  }

  #wrongName(name: string): string {
    return this.#transport.sentence(`answered with another name than ${name}`);
  }
}

function pathOf(collection: Collection, name: string): string {
  const problem = nameProblem(name);
  if (problem) throw new LivyError(problem);
  return `${collection}/${encodeURIComponent(name)}`;
}

function notFoundMessage({ status, body }: Reply): string | undefined {
  return status === 404 ? livyMessage(body) : undefined;
}

function saysNotFound(reply: Reply, name: string): boolean {
  return notFoundMessage(reply) === `Session '${name}' not found.`;
}
