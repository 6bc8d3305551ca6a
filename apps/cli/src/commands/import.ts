import { createReadStream, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Readable } from 'node:stream';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { isFile } from '../definitions/files';
import { BadInput } from '../failure';
import { importPipeline } from '../import';

const MAX_BYTES = 128 * 2 ** 10;
const OWN_OPTIONS = /^(--json|--data-dir|--pipeline)(=|$)/;

export function registerImport(program: Command, cli: Cli): void {
  program
    .command('import')
    .description('turn a spark-submit command or a Livy batch into a pipeline, without running it')
    .usage('[options] [file | - | "command" | -- spark-submit …]')
    .argument('[input...]', 'a script, a JSON file or the command itself (default: standard input)')
    .option('--pipeline <name>', "the new pipeline's name (default: the Spark application's name)")
    .allowUnknownOption()
    .action(async (words: string[], { pipeline }: { pipeline?: string }) => {
      const { input, source, folder = '.' } = await inputOf(words);
      const imported = importPipeline(input, { source, pipeline, folders: { input: folder, output: '.' } });
      if (words.length > 1) imported.notes.push(...notesOnOwnOptions(words));
      cli.warn(imported.notes.map(({ line, message }) => `${source}:${line}: ${message}`));
      cli.print(imported, () => imported.yaml.replace(/\n$/, ''));
    });
}

async function inputOf(
  words: string[],
): Promise<{ input: string | string[]; source: string; folder?: string }> {
  if (words.length > 1) return { input: words, source: 'the command' };
  const [word = '-'] = words;
  if (word === '-') {
    if (words.length === 0 && process.stdin.isTTY)
      throw new BadInput('Give a file or a command, as in: flintwheel import -- spark-submit job.py');
    return { input: await readAll(process.stdin, 'standard input'), source: 'standard input' };
  }
  if (existsSync(word))
    return {
      input: await readAll(createReadStream(word), word),
      source: word,
      folder: isFile(word) ? dirname(word) : '.',
    };
  if (/\s|^\{/.test(word)) return { input: word, source: 'the command' };
  throw new BadInput(`Cannot read ${word}: there is no such file. Check the path.`);
}

/** As a stream, since a pipe tells no size. */
async function readAll(stream: Readable, source: string): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > MAX_BYTES) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new BadInput(
      `Cannot read ${source} (${(error as NodeJS.ErrnoException).code}). Name a file that you can read.`,
    );
  }
  if (bytes > MAX_BYTES) throw new BadInput(`${source} is over 128 KiB. Import only its spark-submit line.`);
  return Buffer.concat(chunks).toString();
}

/** Without `--` before it, a command loses the options that Flintwheel takes for its own. */
function notesOnOwnOptions(words: string[]) {
  const typed = process.argv.slice(process.argv.indexOf(words[0] ?? ''));
  const taken = typed.filter((arg) => (arg === '--' || OWN_OPTIONS.test(arg)) && !words.includes(arg));
  return taken.map((arg) => ({
    line: 1,
    message: `${arg.split('=')[0]} was taken as Flintwheel's own. If it is the job's, put -- before the whole command.`,
  }));
}
