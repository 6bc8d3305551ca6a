/**
 * What the steps of an import share. A value that only the shell would have known stands in the text
 * as a mark, so that words can be split and matched as plain strings until they become templates.
 */
import { BadInput } from '../failure';

/** Unicode reserves these two for a program's own use. */
export const MARK = /\uFDD0(\d+)\uFDD1/g;
export const MARK_CHARACTERS = /[\uFDD0\uFDD1]|\\ufdd[01]/i;

export interface Unknown {
  /** What to call its parameter or secret. */
  name: string;
  /** How a note names it. Never a whole command, which may hold a password. */
  shown: string;
  fallback?: string;
  isSecret?: boolean;
  /** It stands for any number of words, as "$@" does. */
  isList?: boolean;
}

/** One job, with the names of Livy's fields. */
export interface Submission {
  line: number;
  file: string;
  name?: string;
  args: string[];
  lists: Partial<Record<'jars' | 'pyFiles' | 'files' | 'archives', string[]>>;
  fields: Partial<Record<Field, string>>;
  conf: Map<string, string>;
  /**
   * The folder that the script had changed to; null if only a shell would know. Undefined for Livy, whose
   * paths are the cluster's already.
   */
  folder?: string | null;
  /** Of its crontab line. */
  schedule?: { cron: string; timezone?: string };
  /** It ran only if the one before it failed. */
  isFallback?: boolean;
}

/** Each with the setting that means the same. */
export const FIELDS = {
  className: undefined,
  driverMemory: 'spark.driver.memory',
  driverCores: 'spark.driver.cores',
  executorMemory: 'spark.executor.memory',
  executorCores: 'spark.executor.cores',
  numExecutors: 'spark.executor.instances',
  queue: 'spark.yarn.queue',
  proxyUser: undefined,
};
export type Field = keyof typeof FIELDS;

export const hasMark = (text: string): boolean => text.includes('\uFDD0');

export class Draft {
  /** The first note on a command that may submit a job, but was left out. */
  missedSubmit?: string;
  private readonly unknowns: Unknown[] = [];
  private readonly noted = new Map<string, number>();

  /** `source` is the file's name, for messages. */
  constructor(private readonly source: string) {}

  mark(unknown: Unknown): string {
    return `\uFDD0${this.unknowns.push(unknown) - 1}\uFDD1`;
  }

  /** Undefined unless the text is one mark and nothing else. */
  unknownOf(text: string): Unknown | undefined {
    return this.unknowns[Number(/^\uFDD0(\d+)\uFDD1$/.exec(text)?.[1])];
  }

  show(text: string): string {
    const shown = text.replace(MARK, (mark) => this.unknownOf(mark)?.shown ?? '');
    return shown.length > 80 ? `${shown.slice(0, 80)}…` : shown;
  }

  /** Says once what was not carried over as it was. */
  note(line: number, message: string): void {
    if (!this.noted.has(message)) this.noted.set(message, line);
  }

  notes(): { line: number; message: string }[] {
    return [...this.noted].map(([message, line]) => ({ line, message })).sort((a, b) => a.line - b.line);
  }

  refusal(line: number, message: string): BadInput {
    return new BadInput(`${this.source}:${line}: ${message}`);
  }
}

/** Gives a name that is not yet in `taken`, and adds it. */
export function uniqueName(wanted: string, taken: Set<string>): string {
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}_${number}`;
  taken.add(name);
  return name;
}
