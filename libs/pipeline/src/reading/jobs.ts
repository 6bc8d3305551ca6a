/** Reads `defaults` and `jobs`. */
import { dirname, join } from 'node:path';
import type { BatchJob, CommonJob, Job, SqlJob } from '../definition';
import { quote } from '../errors';
import { formatCount, LIMITS } from '../limits';
import { FILE_LISTS, isLocalPath, withoutAlias } from '../local-files';
import { memoryKib } from '../memory';
import { withoutUndefined } from '../render';
import { canHoldSecret } from '../secrets';
import { hasLiquid } from '../templates/liquid';
import { isGiven, keysAt, readFields, type Fields } from './fields';
import { batchFields, defaultFields, jobFields, nameSchema } from './schema';
import { cleanText, misencodedAt, NOT_UTF8, type Path, type Source } from './source';
import type { Verdict } from './template-rules';
import type { Templates } from './templates';

export interface LocalAccess {
  /** The text of a `sqlFile`; throws if there is none. */
  readFile?: (localPath: string) => string;
  /** If given, a local file that is missing is a problem, with its line. */
  fileExists?: (localPath: string) => boolean;
}

type JobFields = Fields<typeof jobFields>;

const DEFAULT_RETRY_DELAY_MS = 30_000;
const DEFAULT_MAX_RETRY_DELAY_MS = 3_600_000;
const FILLED_AT_LAUNCH = ['file', 'className', 'args', ...FILE_LISTS, 'conf', 'sql', 'checks', 'description'];

/** The settings that a session can change. The others are fixed when its context starts. */
const SESSION_SETTING =
  /^spark\.sql\.(?!extensions$|warehouse\.dir$|catalogImplementation$|hive\.metastore\.|queryExecutionListeners$)/;

const HINTS = new Map([
  [
    'name',
    "A job's name is its key, and Flintwheel names each Livy batch itself so that it starts once. Remove it.",
  ],
  ...['dependsOn', 'depends_on', 'after', 'upstream'].map((key) => [key, 'Did you mean "needs"?'] as const),
  ['class', 'Did you mean "className"?'],
  ['mainClass', 'Did you mean "className"?'],
  ['env', 'Set it in conf, as spark.executorEnv.NAME or spark.yarn.appMasterEnv.NAME.'],
]);

/** One job while it is read. A problem with a field is reported where that field came from. */
class JobReader {
  private readonly path: Path;
  private readonly own: JobFields;
  private readonly fields: JobFields;
  private readonly outputs = new Set<string>();

  constructor(
    private readonly source: Source,
    private readonly templates: Templates,
    private readonly access: LocalAccess,
    private readonly defaults: JobFields,
    private readonly name: string,
  ) {
    this.path = ['jobs', name];
    const prepare = templates.fillAllBut(...FILLED_AT_LAUNCH);
    this.own = readFields(source, this.path, jobFields, { hints: HINTS, prepare });
    this.fields = { ...defaults, ...this.own };
  }

  read(): Job {
    const { fields } = this;
    const isSql = this.has('sql') || this.has('sqlFile');
    const retryDelayMs = fields.retryDelay ?? DEFAULT_RETRY_DELAY_MS;
    const particular = isSql ? this.sqlPart() : this.batchPart();
    const common: CommonJob = {
      name: this.name,
      description: fields.description,
      needs: [...new Set(fields.needs)],
      when: fields.when ?? 'succeeded',
      retries: fields.retries ?? 0,
      retryDelayMs,
      retryBackoff: fields.retryBackoff ?? 2,
      maxRetryDelayMs: fields.maxRetryDelay ?? Math.max(retryDelayMs, DEFAULT_MAX_RETRY_DELAY_MS),
      onUnknown: fields.onUnknown ?? 'hold',
      timeoutMs: fields.timeout,
      deadlineMs: fields.deadline,
      pool: fields.pool ?? 'default',
      mutex: fields.mutex,
      cluster: fields.cluster ?? 'default',
      queue: fields.queue,
      proxyUser: fields.proxyUser,
      conf: this.conf(isSql),
      checks: this.templates.checkChecks([...this.path, 'checks'], fields.checks ?? [], this.outputs),
      readsOutputOf: [...this.outputs].sort(),
    };
    if (common.when === 'failed' && !this.has('needs')) {
      const message = `${quote(this.name)} would never run: it needs no job that could fail.`;
      this.source.report(this.at('when'), { message, remedy: 'Add "needs".' });
    }
    return withoutUndefined({ ...common, ...particular });
  }

  private has(field: string): boolean {
    return isGiven(this.source, [...this.path, field]);
  }

  private at(field: keyof JobFields): Path {
    return field in this.own ? [...this.path, field] : ['defaults', field];
  }

  private use({ template, jobs }: Verdict): string {
    for (const job of jobs) this.outputs.add(job);
    return template;
  }

  private conf(isSql: boolean): Record<string, string> {
    const inherited = Object.entries(this.defaults.conf ?? {}).filter(
      ([key]) => !isSql || SESSION_SETTING.test(key),
    );
    const conf = { ...Object.fromEntries(inherited), ...this.own.conf };
    for (const [key, value] of Object.entries(conf)) {
      const path = [...(Object.hasOwn(this.own.conf ?? {}, key) ? this.path : ['defaults']), 'conf', key];
      const refuse = (message: string, remedy: string) => this.source.reportKey(path, { message, remedy });
      if (/^spark\.flintwheel(\.|$)/i.test(key)) {
        refuse('Flintwheel sets spark.flintwheel.* itself.', 'Use another prefix.');
      } else if (!/^[^\s={}]+$/.test(key)) {
        refuse(
          `${quote(key)} is not the name of a setting.`,
          'Write name: value, with no template in the name.',
        );
      } else if (isSql && /^spark\.(executor|driver|yarn|dynamicAllocation|kubernetes|jars)\b/.test(key)) {
        refuse(
          `A SQL job shares a running context, so it cannot set ${key}.`,
          'Remove it, or use a batch job.',
        );
      }
      this.use(this.templates.check(path, value, canHoldSecret(key, isSql) ? 'conf' : 'job'));
    }
    return conf;
  }

  /** A local path is stored with its vars filled in, as the file is uploaded with the version. */
  private filePath(path: Path, text: string): string {
    const template = this.use(this.templates.check(path, text, 'job'));
    const constant = this.templates.constantText(path, text);
    if (constant !== undefined && isLocalPath(constant) && !hasLiquid(constant)) {
      if (this.access.fileExists?.(withoutAlias(constant)) === false) {
        const remedy = 'Check the path, which is relative to this file.';
        this.source.report(path, { message: `There is no file ${quote(withoutAlias(constant))}.`, remedy });
      }
      return constant;
    }
    if (isLocalPath(this.beginningOf(text)) && this.templates.judge(text, 'job').findings.length === 0) {
      const message = 'A local file is uploaded before any run, so its path cannot depend on one.';
      this.source.report(path, {
        message,
        remedy: 'Use only plain vars in it, or put the files on the cluster.',
      });
    }
    return template;
  }

  /** Looks through the vars with which a template begins. */
  private beginningOf(text: string): string {
    let beginning = text;
    for (let depth = 0; depth < LIMITS.nesting; depth++) {
      const [tag, name] = /^\{\{-?\s*(\w+)\s*-?\}\}/.exec(beginning) ?? [];
      const found = this.templates.names.vars.find((candidate) => candidate.name === name);
      if (!tag || !found) break;
      beginning = found.template + beginning.slice(tag.length, tag.length + 100);
    }
    return beginning;
  }

  private checkMemoryCap(
    field: 'driverMemory' | 'executorMemory',
    cap: 'maxDriverMemory' | 'maxExecutorMemory',
  ) {
    const [size, max] = [this.fields[field], this.fields[cap]];
    // A job that asks for more than an inherited cap keeps what it asks for.
    if (max === undefined || (size !== undefined && memoryKib(size) <= memoryKib(max))) return max;
    if (size !== undefined && field in this.own && !(cap in this.own)) return undefined;
    if (size === undefined && field in this.fields) return undefined;
    this.source.report(this.at(cap), {
      message: size ? `${cap} is below ${field} (${size}).` : `${cap} needs a size to start from.`,
      remedy: size ? 'Raise it.' : `Add ${field}.`,
    });
    return undefined;
  }

  private batchPart(): Omit<BatchJob, keyof CommonJob> {
    const { fields, templates } = this;
    if (!isGiven(this.source, this.at('file'))) {
      const message = `The job ${quote(this.name)} has nothing to run.`;
      this.source.reportKey(this.path, { message, remedy: 'Give it file, sql or sqlFile.' });
    }
    const text = (path: Path, value: string) => this.use(templates.check(path, value, 'job'));
    const paths = (field: (typeof FILE_LISTS)[number]) =>
      (fields[field] ?? []).map((item, index) => this.filePath([...this.at(field), index], item));
    return {
      kind: 'batch',
      file: this.filePath(this.at('file'), fields.file ?? ''),
      className: fields.className && text(this.at('className'), fields.className),
      args: (fields.args ?? []).map((arg, index) => text([...this.at('args'), index], arg)),
      jars: paths('jars'),
      pyFiles: paths('pyFiles'),
      files: paths('files'),
      archives: paths('archives'),
      driverMemory: fields.driverMemory,
      driverCores: fields.driverCores,
      executorMemory: fields.executorMemory,
      executorCores: fields.executorCores,
      numExecutors: fields.numExecutors,
      maxDriverMemory: this.checkMemoryCap('driverMemory', 'maxDriverMemory'),
      maxExecutorMemory: this.checkMemoryCap('executorMemory', 'maxExecutorMemory'),
      concurrent: fields.concurrent || undefined,
    };
  }

  private sqlPart(): Omit<SqlJob, keyof CommonJob> {
    const { sql, sqlFile } = this.own;
    const misplaced = [...Object.keys(batchFields), ...(this.has('sql') ? ['sqlFile'] : [])];
    for (const field of misplaced.filter((name) => this.has(name))) {
      const remedy = field === 'jars' ? 'Use ADD JAR in the SQL.' : 'Remove it, or make it a job of its own.';
      const message = `${quote(field)} has no place in a job that already has SQL to run.`;
      this.source.reportKey([...this.path, field], { message, remedy });
    }
    if (sql === undefined) return { kind: 'sql', sql: sqlFile === undefined ? '' : this.inlineSql(sqlFile) };
    const verdict = this.judgeSql(sql);
    this.templates.report(this.at('sql'), sql, verdict.findings);
    return { kind: 'sql', sql: this.use(verdict) };
  }

  private judgeSql(text: string): Verdict {
    const inherited = Object.keys(this.defaults.conf ?? {}).filter((key) => SESSION_SETTING.test(key));
    return this.templates.judgeScript(text, [...inherited, ...Object.keys(this.own.conf ?? {})]);
  }

  private inlineSql(localPath: string): string {
    const refuse = (message: string, remedy: string) => {
      this.source.report(this.at('sqlFile'), { message, remedy });
      return '';
    };
    if (!this.access.readFile)
      return refuse('A sqlFile is read by flintwheel apply.', 'Use that, or send "sql".');
    let text: string;
    try {
      text = cleanText(this.access.readFile(localPath));
    } catch (error) {
      const cause = (error as NodeJS.ErrnoException).code ?? (error as Error).message;
      return refuse(
        `Cannot read ${quote(localPath)} (${cause}).`,
        'Check the path, which is relative to this file.',
      );
    }
    if (text.trim() === '') return refuse(`${quote(localPath)} is empty.`, 'Put the SQL in it.');
    if (text.length > LIMITS.fileCharacters) return refuse(`${quote(localPath)} is too long.`, 'Split it.');

    const verdict = this.judgeSql(text);
    const misencoded = misencodedAt(text);
    for (const { offset, ...complaint } of misencoded < 0
      ? verdict.findings
      : [{ ...NOT_UTF8, offset: misencoded }]) {
      const lines = text.slice(0, offset).split('\n');
      const file = join(dirname(this.source.file), localPath);
      this.source.add({ file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1, ...complaint });
    }
    return this.use(verdict);
  }
}

export function readJobs(source: Source, templates: Templates, access: LocalAccess): Job[] {
  const prepare = templates.fillAllBut(...FILLED_AT_LAUNCH);
  const defaults = readFields(source, ['defaults'], defaultFields, { hints: HINTS, prepare });
  const names = keysAt(source, ['jobs'], LIMITS.jobs);
  if (names.length === 0 && source.at(['jobs'])?.value instanceof Map) {
    source.reportKey(['jobs'], { message: 'The pipeline has no job.', remedy: 'Add one.' });
  }
  let characters = 0;
  return names.map((name) => {
    const [issue] = nameSchema.safeParse(name).error?.issues ?? [];
    if (issue)
      source.reportKey(['jobs', name], {
        message: `A job cannot be named ${quote(name)}.`,
        remedy: issue.message,
      });
    const job = new JobReader(source, templates, access, defaults, name).read();
    characters += JSON.stringify(job).length;
    if (characters > LIMITS.expandedCharacters) {
      const message = `With defaults and SQL files filled in, the jobs pass ${formatCount(LIMITS.expandedCharacters)} characters.`;
      source.reportKey(['jobs', name], { message, remedy: 'Split the pipeline.' });
      source.throwIfProblems();
    }
    return job;
  });
}
