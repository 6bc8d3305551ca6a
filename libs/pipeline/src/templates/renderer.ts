import type { Scope } from '../definition';
import { list, RenderError } from '../errors';
import { Budget } from './budget';
import {
  BIND_FILTERS,
  causeOf,
  hasLiquid,
  parseTemplate,
  renderTemplate,
  type Binder,
  type Reference,
} from './liquid';
import { OutputValue } from './output-value';
import { varsOf, type Names } from './reach';

export const EMPTY_SCOPE: Scope = { params: {}, run: { id: '' }, secret: () => undefined, outputs: {} };

const LONE_TAG = /^\{\{-?((?:(?!\}\})[^])*?)-?\}\}$/;

const own = <T>(record: Record<string, T>, key: string) =>
  Object.hasOwn(record, key) ? record[key] : undefined;

/** Renders the templates of one launch. Each var is rendered at most once, and no value is rendered again. */
export class Renderer {
  private readonly rendered = new Map<string, string | OutputValue>();
  private readonly failures = new Map<string, Error>();
  private readonly budget = new Budget();

  constructor(
    private readonly names: Names,
    private readonly scope: Scope,
    /** The Kafka message, for a trigger's templates. */
    private readonly event?: unknown,
  ) {}

  /** `label` names the field in a RenderError. */
  render(label: string, source: string, bind?: Binder): string {
    try {
      return this.expand(source, bind);
    } catch (error) {
      throw new RenderError(`Cannot fill in ${label}: ${causeOf(error)}.`, { cause: error });
    }
  }

  /** Whether an error of `render` arose in a var, and not in the template itself. */
  blamesVar(error: unknown): boolean {
    return [...this.failures.values()].some((failure) => failure === (error as Error).cause);
  }

  private expand(source: string, bind?: Binder): string {
    if (!hasLiquid(source)) return source;
    const template = parseTemplate(source);
    const roots = new Set(template.references.map(({ path }) => path[0] ?? ''));
    const values = [...roots].map((root): [string, unknown] => [
      root,
      this.valueOf(root, template.references),
    ]);
    return renderTemplate(template, Object.fromEntries(values), this.budget, bind);
  }

  private valueOf(root: string, references: Reference[]): unknown {
    const members = () => references.filter(({ path }) => path[0] === root).map(({ path }) => path.slice(1));
    if (root === 'run') return { id: this.scope.run.id };
    if (root === 'event') return this.event;
    if (root === 'secrets')
      return Object.fromEntries(members().map(([name = '']) => [name, this.secret(name)]));
    if (root === 'jobs') {
      const columns = new Map<string, string[]>();
      for (const [job = '', , column = ''] of members())
        columns.set(job, [...(columns.get(job) ?? []), column]);
      return Object.fromEntries([...columns].map(([job, names]) => [job, this.output(job, names)]));
    }
    const template = varsOf(this.names).templates.get(root);
    return template === undefined ? this.param(root) : this.variable(root, template);
  }

  private variable(name: string, template: string): string | OutputValue {
    const failure = this.failures.get(name);
    if (failure) throw failure;
    try {
      const value = this.rendered.get(name) ?? this.expandVariable(name, template);
      this.rendered.set(name, value);
      return value;
    } catch (error) {
      this.failures.set(name, error as Error);
      throw error;
    }
  }

  /** A var that is one tag, and reads an output, has the type of what that tag prints. */
  private expandVariable(name: string, template: string): string | OutputValue {
    const text = this.expand(template);
    const [, expression] = LONE_TAG.exec(template) ?? [];
    if (expression === undefined || !varsOf(this.names).reach.get(name)?.jobs.size) return text;
    let sparkType = 'string';
    this.expand(`{{ ${expression} | ${BIND_FILTERS.bare} }}`, (value) => {
      if (value instanceof OutputValue) sparkType = value.sparkType;
      else if (typeof value === 'number') sparkType = Number.isInteger(value) ? 'int' : 'double';
      else if (typeof value === 'boolean') sparkType = 'boolean';
      return '';
    });
    return new OutputValue(text, sparkType);
  }

  private param(name: string): string | number {
    const value = own(this.scope.params, name);
    if (value === undefined) throw new Error(`the run has no parameter ${name}`);
    // As a number, so that `{% if shard == 1 %}` holds.
    const isInt = this.names.params.some((spec) => spec.name === name && spec.type === 'int');
    return isInt && Number.isSafeInteger(Number(value)) ? Number(value) : value;
  }

  private secret(name: string): string {
    const value = this.scope.secret(name);
    if (value === undefined) throw new Error(`the secret ${name} is not set; set FLINTWHEEL_SECRET_${name}`);
    return value;
  }

  private output(job: string, columns: string[]): { output: Record<string, OutputValue | null> } {
    const output = own(this.scope.outputs, job);
    if (!output) throw new Error(`the job ${job} has no output, which takes a result of exactly one row`);
    const types = own(this.scope.outputTypes ?? {}, job) ?? {};
    const entries = columns.map((column) => {
      const text = own(output, column);
      if (text === undefined)
        throw new Error(`the output of ${job} has no column ${column}, only ${list(Object.keys(output))}`);
      return [column, text === null ? null : new OutputValue(text, own(types, column))] as const;
    });
    return { output: Object.fromEntries(entries) };
  }
}
