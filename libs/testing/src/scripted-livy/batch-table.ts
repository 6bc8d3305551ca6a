// What one life of a Livy server remembers, and how it answers. The checks run in Livy's order:
// capacity, body, id, name, registration, paths, spawn. Messages are worded as in Livy 0.8 and later.
import type { BatchRequest } from '@flintwheel/livy';
import { z } from 'zod';
import { type LivySetup, ScriptedBatch } from './batch';

export interface Answer {
  status: number;
  json?: unknown;
  html?: string;
}

export interface TableOptions {
  setup: LivySetup;
  capacity: number;
  maxPageSize: number;
  closed: AbortSignal;
  launched(batch: ScriptedBatch): void;
  killed(batch: ScriptedBatch): void;
}

const texts = z.array(z.string());
const requestSchema = z
  .strictObject({
    name: z.string(),
    file: z.string(),
    className: z.string(),
    proxyUser: z.string(),
    queue: z.string(),
    args: texts,
    jars: texts,
    pyFiles: texts,
    files: texts,
    archives: texts,
    driverMemory: z.string(),
    executorMemory: z.string(),
    driverCores: z.int(),
    executorCores: z.int(),
    numExecutors: z.int(),
    conf: z.record(z.string(), z.string()),
  })
  .partial();

export const FULL: Answer = { status: 400, json: { msg: 'Rejected, too many sessions are being created!' } };

const rejected = (reason: string): Answer => ({ status: 400, json: { msg: `Rejected, Reason: ${reason}` } });

export class BatchTable {
  readonly #byId = new Map<number, ScriptedBatch>();
  readonly #byName = new Map<string, ScriptedBatch>();
  #nextId = 0;
  #liveCount = 0;

  constructor(private readonly options: TableOptions) {}

  all(): ScriptedBatch[] {
    return [...this.#byId.values()];
  }

  find(idOrName: string): ScriptedBatch | undefined {
    return /^\d+$/.test(idOrName) ? this.#byId.get(Number(idOrName)) : this.#byName.get(idOrName);
  }

  remove(batch: ScriptedBatch): void {
    this.#byId.delete(batch.id);
    this.#byName.delete(batch.name);
  }

  submit(body: unknown, forcedProblem?: string): Answer {
    if (this.#liveCount >= this.options.capacity) return FULL;
    const parsed = requestSchema.safeParse(body);
    if (!parsed.success) return { status: 400, json: describeBadBody(parsed.error) };
    const id = this.#nextId++;
    const { name, file = '' } = parsed.data;
    if (name !== undefined && /^\d*$/.test(name)) return rejected(`Invalid session name: ${name}`);
    if (name !== undefined && this.#byName.has(name)) {
      return rejected(`Duplicate session name: Some(${name}) for session ${id}`);
    }

    const request = { ...parsed.data, name: name ?? '', file };
    const problem = forcedProblem ?? pathProblem(request);
    const process = problem ? undefined : { onEnd: () => void this.#liveCount-- };
    const batch = new ScriptedBatch(id, request, this.options.closed, process, this.options.setup);
    this.#byId.set(id, batch);
    if (name !== undefined) this.#byName.set(name, batch);
    if (problem) return rejected(`requirement failed: ${problem}`);

    this.#liveCount++;
    batch.state = 'running';
    const json = batch.view();
    if (request.executorMemory === '0') batch.finish('dead', { log: complaintsOfSparkSubmit(request) });
    else this.options.launched(batch);
    return { status: 201, json };
  }

  list(query: URLSearchParams): Answer {
    const from = Number(query.get('from') ?? 0);
    const size = Math.min(Number(query.get('size') ?? 100), this.options.maxPageSize);
    const page = this.all().slice(from, from + size);
    return {
      status: 200,
      json: { from, total: this.#byId.size, sessions: page.map((batch) => batch.view()) },
    };
  }

  log(batch: ScriptedBatch, query: URLSearchParams): Answer {
    const lines = batch.log;
    const askedSize = Number(query.get('size') ?? 100);
    const askedFrom = Number(query.get('from') ?? -1);
    const size = askedSize < 0 ? lines.length : askedSize;
    const from = askedFrom < 0 ? Math.max(0, lines.length - size) : askedFrom;
    return {
      status: 200,
      json: { id: batch.id, from, total: lines.length, log: lines.slice(from, from + size) },
    };
  }

  delete(batch: ScriptedBatch, killWorks: boolean): Answer {
    this.remove(batch);
    if (killWorks && batch.isLive) {
      batch.killed = true;
      batch.finish('killed');
      this.options.killed(batch);
    }
    return { status: 200, json: { msg: 'deleted' } };
  }
}

function complaintsOfSparkSubmit({ conf = {} }: BatchRequest): string[] {
  const foreign = Object.keys(conf).filter((key) => !key.startsWith('spark.'));
  return [
    ...foreign.map((key) => `Warning: Ignoring non-Spark config property: ${key}`),
    'Exception in thread "main" org.apache.spark.SparkException: Executor memory must be a positive number',
  ];
}

function describeBadBody({ issues: [issue] }: z.ZodError): string {
  return issue?.code === 'unrecognized_keys'
    ? `Unrecognized field "${issue.keys[0]}" (class org.apache.livy.server.batch.CreateBatchRequest)`
    : `Cannot deserialize CreateBatchRequest["${issue?.path.join('.')}"]`;
}

/** Every local directory counts as whitelisted. */
function pathProblem({ file, jars = [], pyFiles = [], files = [], archives = [] }: BatchRequest) {
  if (!file) return 'File is required.';
  const paths = [...jars, ...pyFiles, ...files, ...archives, file];
  const relative = paths.find((path) => !/^(\/|[a-z][a-z\d+.-]*:|$)/i.test(path));
  return relative && `Path '${relative}' is not absolute.`;
}
