import { checkNow, type ResponseOf } from '@flintwheel/api';
import type { TableCheck } from '@flintwheel/checks';
import { readChecksFile } from '@flintwheel/pipeline';
import type { SqlValue } from '@flintwheel/sql';
import type { Command } from 'commander';
import type { Cli } from '../cli';
import { connect } from '../connect';
import { readText } from '../definitions/files';
import { besideFile } from '../definitions/load';
import { type ParamLists, paramOption, singleParams } from '../options';
import { describeRules } from '../runs/describe';
import { oneLine, paintState } from '../text';

interface Options {
  param?: ParamLists;
  cluster?: string;
  queue?: string;
  proxyUser?: string;
}

export function registerCheck(program: Command, cli: Cli): void {
  program
    .command('check')
    .description('run a file of data-quality checks now, and exit with 1 if they would block a run')
    .argument('<file>', 'a YAML file with "checks", and optionally "params" and "vars"')
    .addOption(paramOption('set a parameter or var; repeat it for each'))
    .option('--cluster <name>', 'the cluster to run on (default: "default")')
    .option('--queue <name>', 'the YARN queue to run in')
    .option('--proxy-user <name>', 'the user to run as')
    .action(async (file: string, { param, ...target }: Options) => {
      const { checks, values } = readChecksFile(readText(file), { file, vars: singleParams(param) });
      const body = {
        checks: checks.map((check) => withWholePaths(file, check)),
        // A file of checks reads no job's output.
        values: values as Record<string, SqlValue>,
        ...target,
      };
      const verdict = await connect(cli, 'FLINTWHEEL_QUALITY_URL').call(checkNow, { body }, { timeoutMs: 0 });
      cli.print(verdict, () => describeVerdict(verdict));
      if (!verdict.passed) cli.markFailed();
    });
}

/** Data is not uploaded, so such a path works where Spark shares this machine's disk. */
function withWholePaths(file: string, check: TableCheck): TableCheck {
  const located = <Source extends object>(source: Source): Source =>
    'path' in source && typeof source.path === 'string' && /^\.\.?\//.test(source.path)
      ? { ...source, path: `file:${besideFile(file, source.path)}` }
      : source;
  return { ...located(check), rules: check.rules.map(located) };
}

function describeVerdict({ outcome, summary, rules }: ResponseOf<typeof checkNow>): string {
  return [describeRules(rules), `${paintState(outcome)}: ${oneLine(summary)}`].filter(Boolean).join('\n\n');
}
