/**
 * One connection for the few statements that run all the time, without Prisma's cost for each. They are
 * prepared, and those sent in one turn of the event loop share a round trip.
 */
import { Client, DatabaseError } from 'pg';
import { SharedSessionError, startConnection } from './connection-start';
import type { Prisma } from './generated/client';
import { SERVICE_SETTINGS, serviceConfig } from './pg-config';
import { checkSchemaOnConnect, SchemaError } from './schema-check';

/** A plan outlives the table's being small, so only lookups by index will do. */
const PLAN_ONCE = { plan_cache_mode: 'force_generic_plan', enable_seqscan: 'off', enable_bitmapscan: 'off' };

export interface DirectTransaction {
  query<Row>(statement: Prisma.Sql): Promise<Row[]>;
  /** Does not wait. If the statement fails, so does the next query, and the commit. */
  send(statement: Prisma.Sql): void;
}

type Statement = Pick<Prisma.Sql, 'text' | 'values'>;

const plain = (text: string): Statement => ({ text, values: [] });

/** In the shape of Prisma's errors, so that one function tells an outage from a refusal. */
function likePrismas(error: Error): Error {
  if (error instanceof SchemaError || error instanceof SharedSessionError) return error;
  const cause = error instanceof DatabaseError ? { originalCode: error.code } : { kind: 'ConnectionClosed' };
  return new Error(error.message || 'Postgres cannot be reached.', { cause });
}

export class DirectConnection {
  readonly #url: string;
  readonly #names = new Map<string, string>();
  #client?: Promise<Client>;

  constructor(url: string) {
    this.#url = url;
  }

  /** One at a time. After an error in the commit, it may or may not have had its effect. */
  async transaction<Result>(work: (transaction: DirectTransaction) => Promise<Result>): Promise<Result> {
    const client = await this.#connected();
    let failure: Error | undefined;
    // Replies come in order, so the first failure is known before those that it causes.
    const query = <Row>(statement: Statement) =>
      this.#run<Row>(client, statement).then(
        (rows) => (failure ? Promise.reject(failure) : rows),
        (error: Error) => Promise.reject((failure ??= error)),
      );
    const send = (statement: Statement) => void query(statement).catch(() => undefined);
    try {
      send(plain('BEGIN'));
      const result = await work({ query, send });
      await query(plain('COMMIT'));
      return result;
    } catch (error) {
      await client.query('ROLLBACK').catch(() => client.connection.stream.destroy());
      throw error;
    }
  }

  async query<Row>(statement: Prisma.Sql): Promise<Row[]> {
    return this.#run(await this.#connected(), statement);
  }

  /** Throws unless the server takes writes, and its schema fits. */
  async checkSchema(): Promise<void> {
    await checkSchemaOnConnect(await this.#connected());
  }

  async close(): Promise<void> {
    const client = this.#client;
    this.#client = undefined;
    (await client?.catch(() => undefined))?.connection.stream.destroy();
  }

  #connected(): Promise<Client> {
    if (this.#client) return this.#client;
    const client = new Client({ ...serviceConfig(this.#url), pipeline: true });
    const forget = () => void (this.#client === connecting && (this.#client = undefined));
    const connecting: Promise<Client> = client
      .on('error', forget)
      .on('end', forget)
      .connect()
      .then(() => startConnection(client, { ...SERVICE_SETTINGS, ...PLAN_ONCE }))
      .then(() => checkSchemaOnConnect(client))
      .then(
        () => client,
        (error: Error) => {
          forget();
          client.connection.stream.destroy();
          throw likePrismas(error);
        },
      );
    return (this.#client = connecting);
  }

  async #run<Row>(client: Client, { text, values }: Statement): Promise<Row[]> {
    const name = this.#names.get(text) ?? `direct_${this.#names.size}`;
    this.#names.set(text, name);
    const { stream } = client.connection;
    stream.cork();
    process.nextTick(() => stream.uncork());
    try {
      return (await client.query({ name, text, values })).rows as Row[];
    } catch (error) {
      throw likePrismas(error as Error);
    }
  }
}
