// `flintwheel import` as users run it, and against the options of the real spark-submit.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { testSettings } from '@flintwheel/testing';
import { OPTIONS } from '../../apps/cli/src/import/spark-submit';
import { jdk } from '../../libs/local-stack/src/java';
import { ensureBuilt, runCli } from '../harness';

const cwd = mkdtempSync(join(tmpdir(), 'flintwheel-import-'));

beforeAll(() => ensureBuilt(['cli']));
afterAll(() => rmSync(cwd, { recursive: true }));

it('knows every option of the real spark-submit', () => {
  const classpath = join(testSettings().SPARK_HOME, 'jars', '*');
  const code = execFileSync(join(jdk().home, 'bin', 'javap'), [
    '-p',
    '-c',
    '-cp',
    classpath,
    'org.apache.spark.launcher.SparkSubmitOptionParser',
  ]);
  const flags = [...String(code).matchAll(/String (--?\w[\w-]*)$/gm)].map(([, flag]) => flag);
  expect(flags).toEqual(expect.arrayContaining(['--conf', '-c', '--keytab']));
  expect(flags.filter((flag) => !OPTIONS.has(flag))).toEqual([]);
});

it('takes a file, standard input or arguments, and gives what `validate` accepts', async () => {
  const words = ['spark-submit', '--name', 'load', '--master=yarn', 'job.py', '--json'];
  writeFileSync(join(cwd, 'job.py'), '');
  writeFileSync(join(cwd, 'load.sh'), `touch ran\nX=$(touch ran)\n${words.join(' ')}`);
  const results = await Promise.all([
    runCli(['import', 'load.sh'], { cwd }),
    runCli(['import'], { cwd, stdin: words.join(' ') }),
    runCli(['import', '--', ...words], { cwd }),
  ]);
  for (const { code, stdout, stderr } of results) {
    expect([code, stdout]).toEqual([
      0,
      'name: load\njobs:\n  load:\n    file: ./job.py\n    args:\n      - --json\n',
    ]);
    expect(stderr).toContain('--master is left out');
  }
  expect(existsSync(join(cwd, 'ran'))).toBe(false);

  writeFileSync(join(cwd, 'load.yaml'), results[0].stdout);
  const [validated, unguarded, missing] = await Promise.all([
    runCli(['validate', 'load.yaml'], { cwd }),
    runCli(['import', ...words], { cwd }),
    runCli(['import', 'gone.sh'], { cwd }),
  ]);
  expect(validated.code).toBe(0);
  expect(unguarded.json().notes.at(-1).message).toMatch(/^--json was taken as Flintwheel's own/);
  expect(missing).toMatchObject({ code: 2, stderr: expect.stringContaining('no such file') });
});
