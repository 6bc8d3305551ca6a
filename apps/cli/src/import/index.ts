/** Makes a pipeline of spark-submit commands or of a Livy body. Nothing in them is ever run. */
import { posix, resolve } from 'node:path';
import { Document, visit } from 'yaml';
import { isFile } from '../definitions/files';
import { BadInput } from '../failure';
import { plain } from '../text';
import { scheduleOf } from './crontab';
import { Draft, MARK, MARK_CHARACTERS, type Submission, uniqueName } from './draft';
import { JobWriter } from './job';
import { readLivyBody } from './livy-body';
import type { Folders } from './paths';
import { problemsOf } from './problems';
import { readScript } from './script';
import { type Command, readCommands, type Word } from './shell-syntax';

const MAX_JOBS = 500;
const MAX_SETTINGS = 5000;

export interface ImportOptions {
  /** What messages call the input. */
  source: string;
  folders: Folders;
  pipeline?: string;
}

export interface Imported {
  definition: object;
  yaml: string;
  /** Whatever was not carried over as it was. */
  notes: { line: number; message: string }[];
}

/** `input` is a text, or the words of one command as a shell has split them. */
export function importPipeline(input: string | string[], options: ImportOptions): Imported {
  const draft = new Draft(options.source);
  const submissions = readSubmissions(input, draft);
  const [first] = submissions;
  if (!first) {
    const remedy =
      draft.missedSubmit ?? 'Give a command line, a script, or the JSON that you POST to /batches.';
    throw new BadInput(`${options.source} has no spark-submit command and no Livy batch. ${remedy}`);
  }
  if (
    submissions.length > MAX_JOBS ||
    submissions.reduce((sum, { conf }) => sum + conf.size, 0) > MAX_SETTINGS
  )
    throw new BadInput(
      `${options.source} has over ${MAX_JOBS} jobs or ${MAX_SETTINGS} settings. Import it in parts.`,
    );

  const writer = new JobWriter(draft, options.folders);
  const taken = new Set<string>();
  let previous: string | undefined;
  const jobs = submissions.map((submission): [string, object] => {
    const name = uniqueName(nameOf(submission), taken);
    const order = previous && { needs: [previous], ...(submission.isFallback && { when: 'failed' }) };
    if (previous && !submission.isFallback)
      draft.note(
        submission.line,
        'Each job starts only if the one before it succeeded. To go on after a failure, add `when: always`.',
      );
    if (!submission.isFallback) previous = name;
    return [name, { ...order, ...writer.write(submission) }];
  });
  const { params } = writer.templates;
  const schedule = scheduleOf(submissions, params, draft);
  const definition = {
    name: options.pipeline ?? nameOf(first),
    ...(Object.keys(params).length > 0 && { params }),
    ...(schedule && { schedule }),
    jobs: Object.fromEntries(jobs),
  };
  const yaml = toYaml(definition);
  const fileExists = (path: string) => isFile(resolve(options.folders.output, path));
  const causes = problemsOf(yaml, { file: options.source, fileExists }).slice(0, 5).join(' ');
  if (causes) throw new BadInput(`${options.source} gives no valid pipeline. ${causes}`);
  return { definition, yaml, notes: draft.notes() };
}

function readSubmissions(input: string | string[], draft: Draft): Submission[] {
  const whole = [input].flat().join(' ');
  const strange = whole.search(new RegExp(`[\\0\uFFFD]|${MARK_CHARACTERS.source}`, 'i'));
  if (strange >= 0)
    throw draft.refusal(
      whole.slice(0, strange).split('\n').length,
      'This is not text in UTF-8. Save it as UTF-8.',
    );
  if (typeof input !== 'string') return readScript([asCommand(input)], draft);

  // The fences of a block that was copied from a page would read as substitutions.
  const text = input
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .replace(/^```\w*[ \t]*$/gm, '');
  const isJson = /^\s*(\{\s*["'}]|\[\s*\{)/.test(text);
  return isJson ? [readLivyBody(text, 1, draft)] : readScript(readCommands(text, draft), draft);
}

function asCommand(args: string[]): Command {
  const start = args.findIndex((arg) => !/^\w+=/.test(arg));
  const words = args.map((text, index): Word => [{ kind: 'text', text, quoted: index >= start }]);
  return { line: 1, words, redirects: false, end: '\n' };
}

function nameOf({ name, conf, fields, file }: Submission): string {
  const candidates = [
    name,
    conf.get('spark.app.name'),
    fields.className?.split('.').at(-1),
    posix.basename(file.replace(/[?#].*/s, '')).replace(/\.\w+$/, ''),
  ];
  const slugs = candidates.map((text = '') =>
    text
      .replace(MARK, '')
      .normalize('NFKD')
      .replace(/\p{M}/gu, '')
      .replace(/[^\w.-]+/g, '-')
      .slice(0, 90)
      .replace(/^[._-]+|[._-]+$/g, ''),
  );
  return slugs.find((slug) => slug !== '') ?? 'job';
}

function toYaml(definition: object): string {
  const document = new Document(definition, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      // In double quotes, the escapes that `plain` writes for a terminal mean the same characters.
      if (/[\p{C}\u2028\u2029]/u.test(String(node.value))) node.type = 'QUOTE_DOUBLE';
    },
  });
  return plain(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }));
}
